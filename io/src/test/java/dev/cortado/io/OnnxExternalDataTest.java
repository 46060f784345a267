package dev.cortado.io;

import static dev.cortado.io.OnnxBytes.FLOAT;
import static dev.cortado.io.OnnxBytes.external;
import static dev.cortado.io.OnnxBytes.tensor;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.testing.ChildJvm;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OnnxExternalDataTest {
  private static final int LARGE = (1 << 29) + 3;

  @TempDir private Path root;

  /** Writes the floats 0, 1, 2 and so on. */
  private Path data(String name, int count) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(4 * count).order(ByteOrder.LITTLE_ENDIAN);
    IntStream.range(0, count).forEach(bytes::putFloat);
    return write(name, bytes.array());
  }

  private Path write(String name, byte[] bytes) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.write(root.resolve(name), bytes);
  }

  private void link(String name, String target) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    Files.createSymbolicLink(root.resolve(name), Path.of(target));
  }

  /** Returns a model that adds two stored floats to its input. */
  private static byte[] model(String... entries) {
    OnnxBytes file = new OnnxBytes().inputs("x").add("y = Add(x, w)").outputs("y");
    return file.initializer(external(tensor("w", FLOAT, 2), entries)).bytes();
  }

  private static float[] weights(Path model) {
    return OnnxModel.load(model).forward(NDArray.zeros(2)).toFloatArray();
  }

  private void assertRefused(String cause, String... entries) throws IOException {
    Path model = write("model/m.onnx", model(entries));
    assertThatThrownBy(() -> OnnxModel.load(model))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(cause);
    assertThat(FileSummary.of(model)).contains("Cortado cannot load it: ", cause);
  }

  @Test
  void readsARangeOfAFileBelowTheModel() throws IOException {
    data("sub/w.bin", 6);
    assertThat(weights(write("a.onnx", model("location", "sub/w.bin")))).containsExactly(0, 1);
    Path model = write("b.onnx", model("location", "./sub/w.bin", "offset", "12", "length", "8"));
    assertThat(weights(model)).containsExactly(3, 4);
    assertThat(FileSummary.of(model)).contains("Cortado can load it.", "3.5");
    assertThatThrownBy(() -> OnnxModel.load(Files.readAllBytes(model)))
        .hasMessageContaining("from its file's Path");
  }

  @Test
  void readsNothingOutsideTheFolder() throws IOException {
    Path outside = data("outside.bin", 2);
    data("blobs/b", 2);
    link("model/link.bin", "../outside.bin");
    link("model/up", "..");
    link("model/blob.bin", "../blobs/b");
    for (String location :
        List.of("../outside.bin", "a/../../outside.bin", outside.toString(), "../absent")) {
      assertRefused("outside the model's folder", "location", location);
    }
    for (String location : List.of("link.bin", "up/outside.bin", "blob.bin")) {
      assertRefused("a link that leaves the model's folder", "location", location);
    }
  }

  @Test
  void followsTheLinksOfTheHubsCacheAndNoOthers() throws IOException {
    data("cache/blobs/1", 2);
    write("cache/blobs/2", model("location", "model.onnx_data"));
    link("cache/snapshots/abc/onnx/model.onnx_data", "../../../blobs/1");
    link("cache/snapshots/abc/onnx/model.onnx", "../../../blobs/2");
    link("shortcut", "cache/snapshots/abc");
    assertThat(weights(root.resolve("shortcut/onnx/model.onnx"))).containsExactly(0, 1);

    link("other/blobs", "../cache/blobs");
    link("other/snapshots/abc/w", "../../blobs/1");
    Path model = write("other/snapshots/abc/m.onnx", model("location", "w"));
    assertThatThrownBy(() -> OnnxModel.load(model)).hasMessageContaining("a link that leaves");
  }

  @Test
  void namesWhatIsWrongWithTheData() throws IOException {
    data("model/w.bin", 2);
    write("model/pointer", "version https://git-lfs.github.com/spec/v1".getBytes(ISO_8859_1));
    assertRefused(
        "the tensor 'w' from the external data 'absent': no such file", "location", "absent");
    assertRefused("Git LFS pointer", "location", "pointer");
    assertRefused("not a regular file");
    assertRefused("not a valid path", "location", "a\0b");
    assertRefused("needs 8 bytes, but 4 are left", "location", "w.bin", "offset", "4");
    assertRefused("has 4 bytes; expected 8", "location", "w.bin", "length", "4");
    assertThatThrownBy(() -> OnnxModel.load(model("location", "w.bin", "offset", "-4")))
        .hasMessageContaining("the offset of external data is '-4'");
  }

  @Test
  void aCopyTakesAllTheDataWithIt() throws IOException {
    data("old/w.bin", 2000);
    byte[] file =
        new OnnxBytes()
            .inputs("x")
            .initializer(external(tensor("w", FLOAT, 2), "location", "w.bin"))
            .initializer(external(tensor("v", FLOAT, 1998), "location", "w.bin", "offset", "8"))
            .add("y = Add(x, w)")
            .outputs("y", "v")
            .bytes();
    Path old = write("old/m.onnx", file);
    OnnxModel part = OnnxModel.load(old, ImportOptions.defaults().outputs("y"));
    part.load(Map.of("w", NDArray.of(new float[] {8, 9})));
    Path copy = root.resolve("m.onnx");
    part.write(old, copy);
    Files.delete(root.resolve("old/w.bin"));
    part.write(copy, copy);
    List<NDArray> outputs = OnnxModel.load(copy).forward(Map.of("x", NDArray.zeros(2)));
    assertThat(outputs.get(0).toFloatArray()).containsExactly(8, 9);
    assertThat(outputs.get(1).toFloatArray()).hasSize(1998).startsWith(2, 3).endsWith(1999);
  }

  @Test
  void aCopyDamagesNeitherItsOriginalNorTheHubsCache() throws IOException {
    Path data = data("m.onnx.data", 4);
    Path renamed = write("old.onnx", model("location", "m.onnx.data", "offset", "8"));
    OnnxModel model = OnnxModel.load(renamed);
    for (Path target : List.of(root.resolve("m.onnx"), data)) {
      assertThatThrownBy(() -> model.write(renamed, target))
          .hasMessageContaining("would replace 'm.onnx.data', which the original needs");
    }
    assertThat(weights(renamed)).containsExactly(2, 3);

    Path blob = write("cache/blobs/1", new byte[] {1});
    link("cache/snapshots/abc/m.onnx", "../../blobs/1");
    assertThatThrownBy(() -> model.write(renamed, root.resolve("cache/snapshots/abc/m.onnx")))
        .hasMessageContaining("Hugging Face's cache");
    assertThat(blob).hasSize(1);
  }

  @Test
  @Tag("slow")
  void aModelOver2GibLoadsInASmallHeapWithNoSecondCopy() throws IOException, InterruptedException {
    long bytes = 4L * LARGE;
    try (RandomAccessFile data = new RandomAccessFile(root.resolve("w.bin").toFile(), "rw")) {
      data.seek(bytes - 4);
      data.writeInt(Integer.reverseBytes(Float.floatToIntBits(5)));
      data.writeInt(Integer.reverseBytes(Float.floatToIntBits(7)));
    }
    byte[] file =
        new OnnxBytes()
            .inputs("i")
            .initializer(external(tensor("w", FLOAT, LARGE), "location", "w.bin"))
            .initializer(external(tensor("b", FLOAT), "location", "w.bin", "offset", "" + bytes))
            .add("t = Gather(w, i)")
            .add("y = Add(t, b)")
            .outputs("y")
            .bytes();
    var command =
        ChildJvm.command(
            "-Xmx32m", OnnxExternalDataTest.class.getName(), write("m.onnx", file).toString());
    assertThat(ChildJvm.output(command)).contains("[7.0, 12.0]");
    assertThatThrownBy(() -> OnnxModel.load(root.resolve("w.bin")))
        .hasMessageContaining("under 2 GiB");
  }

  /** Runs the large model in a pool that has no room for a second copy. */
  public static void main(String[] args) {
    Memory.of(Device.cpu()).setLimit(6L * LARGE);
    NDArray y = OnnxModel.load(Path.of(args[0])).forward(NDArray.of(new long[] {0, LARGE - 1}));
    System.out.println(Arrays.toString(y.toFloatArray()));
  }
}
