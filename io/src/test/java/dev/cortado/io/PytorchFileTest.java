package dev.cortado.io;

import static dev.cortado.io.Fixtures.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads what write_pytorch_files.py saved, and pickles that no library would write. */
class PytorchFileTest {
  /** The function, and the first argument: a storage of two floats. */
  private static final String REBUILD =
      "ctorch._utils\n_rebuild_tensor_v2\n((U\7storagectorch\nFloatStorage\nU\0010U\3cpuK\2tQ";

  private static final String TENSOR = REBUILD + "K\0K\2\u0085K\1\u0085tR";

  @ParameterizedTest
  @ValueSource(strings = {"checkpoint.pt", "checkpoint-old.pt", "checkpoint-old-5.pt"})
  void everyTypeAndViewInACheckpointMatchesPytorch(String name) {
    Map<String, NDArray> expected = ArrayFiles.read(file("checkpoint.safetensors"));
    Map<String, NDArray> actual = ArrayFiles.read(file(name));
    assertThat(actual.keySet())
        .containsExactlyInAnyOrderElementsOf(expected.keySet())
        .startsWith("state_dict.0.weight", "state_dict.0.bias");
    expected.forEach(
        (key, array) -> {
          assertThat(actual.get(key).shape()).as(key).isEqualTo(array.shape());
          assertThat(actual.get(key).dtype()).as(key).isEqualTo(array.dtype());
          assertThat(actual.get(key).toDoubleArray()).as(key).isEqualTo(array.toDoubleArray());
        });
    assertThat(ArrayFiles.metadata(file(name)))
        .isEqualTo(
            Map.of("epoch", "3", "loss", "0.25", "name", "café", "seed", "1180591620717411303424"));
  }

  @Test
  void bigEndianDeflatedZip64IsRead() {
    Map<String, NDArray> arrays = ArrayFiles.read(file("repacked.pt"));
    assertThat(arrays.get("all").toDoubleArray()).containsExactly(0, 1, 2, 3, 4, 5);
    assertThat(arrays.get("part").toDoubleArray()).containsExactly(2, 4, 3, 5);
  }

  @Test
  void aListWithoutChecksumsIsRead() {
    Map<String, NDArray> arrays = ArrayFiles.read(file("no-checksums.pt"));
    assertThat(arrays).containsOnlyKeys("arr_0", "arr_1");
    assertThat(arrays.get("arr_1").toDoubleArray()).containsExactly(2, 3);
  }

  @Test
  void pythonTwosOrderedDictIsRead() {
    byte[] file = zip("ccollections\nOrderedDict\n]](U\1w" + TENSOR + "ea\u0085R");
    assertThat(ArrayFiles.read(file).get("w").toDoubleArray()).containsExactly(1, 2);
  }

  @Test
  void whatIsNotDataIsRefusedByName() {
    assertRefused(file("module.pt"), "'torch.nn.modules.linear.Linear'", "state_dict()");
    assertRefused(file("sparse.pt"), "_rebuild_sparse_tensor", "dense");
    assertRefused(file("negated.pt"), "negated");
    assertRefused(zip("cbuiltins\nprint\nU\2hi\u0085R"), "'builtins.print'", "not allowed");
    assertRefused(zip("U\10builtinsU\5print\u0093"), "'builtins.print'", "not allowed");
    assertRefused(zip("(ibuiltins\nprint\n"), "instruction 0x69");
    assertRefused(zip("ctorch\nFloatStorage\n)R"), "torch.FloatStorage is called");
    assertRefused(
        Forged.zip(Map.of("m/data.pkl", new byte[1], "m/constants.pkl", new byte[1])),
        "TorchScript");
  }

  @Test
  void smallFilesCannotExpandWithoutBound() {
    assertRefused(file("expanded.pt"), "repeat or skip");
    assertRefused(zip("]q\0h\0a"), "depth");
    assertRefused(zip("N" + "\u0085".repeat(50_000)), "depth");
    assertRefused(zip("N" + "q\0h\0\u0086".repeat(60)), "repeats shared containers");
    assertRefused(zip(Forged.bytes("X", Integer.MAX_VALUE)), "ends early");
    assertRefused(
        zip("}U\377" + "k".repeat(255) + "q\0" + "}h\0".repeat(4) + TENSOR + "sssss"), "name is");
  }

  @Test
  void viewsStayWithinTheirStorages() {
    assertRefused(zip(REBUILD + "K\1K\2\u0085K\1\u0085tR"), "past the end");
    assertRefused(zip(REBUILD + "K\0K\2\u0085K\2\u0085tR"), "past the end");
    assertRefused(zip(REBUILD + "K\0K\2\u0085J\377\377\377\377\u0085tR"), "negative");
    assertRefused(
        zip(Forged.bytes(REBUILD + "K\0K\2\u0085\u008a\10", 1L << 62, "\u0085tR")), "past the end");
    assertRefused(zip(TENSOR.replace("cpuK\2", "cpuK\3")), "has 8 bytes; expected 12");
    assertRefused(zip(TENSOR.replace("U\0010", "U\0011")), "storage '1' is missing");
    assertRefused(zip("}(K\1" + TENSOR + "U\0011" + TENSOR + "u"), "two arrays are named '1'");
  }

  @Test
  void damageAndTruncationAreNamed() {
    byte[] file = file("checkpoint.pt");
    String text = new String(file, StandardCharsets.ISO_8859_1);
    byte[] weight = ArrayFiles.read(file).get("state_dict.0.weight").toByteBuffer().array();
    for (String part : new String[] {new String(weight, StandardCharsets.ISO_8859_1), "epoch"}) {
      byte[] damaged = file.clone();
      damaged[text.indexOf(part)] ^= 1;
      assertRefused(damaged, "damaged", "checksum");
    }
    assertRefused(Arrays.copyOf(file, file.length / 2), "truncated");
    byte[] old = file("small-old.pt");
    Fixtures.assertRefusesPrefixes(old, old.length - 1, ArrayFiles::read);
    assertRefused(Arrays.copyOf(old, old.length - 1), "truncated");
  }

  private static byte[] file(String name) {
    return Fixtures.resource("pytorch/" + name);
  }

  private static byte[] zip(Object instructions) {
    byte[] pickle = Forged.bytes("\u0080\2", instructions, ".");
    return Forged.zip(Map.of("m/data.pkl", pickle, "m/data/0", Forged.bytes(1f, 2f)));
  }
}
