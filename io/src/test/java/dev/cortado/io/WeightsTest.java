package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.nn.Linear;
import dev.cortado.nn.LoadReport;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.Sequential;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WeightsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"w.safetensors", "w.npz", "w.params"})
  void anArrayIsReadOnlyWhenAskedForAndWithNoSecondCopy(String name) {
    Rng.seed(1);
    NDArray values = Rng.normal(700, 500).to(DType.FLOAT16);
    Path file = write(name, Map.of("a.w", values, "ids", NDArray.of(new int[] {7})));
    Memory memory = Memory.of(Device.cpu());
    for (DType type : List.of(DType.FLOAT16, DType.FLOAT32)) {
      memory.resetPeakBytes();
      long before = memory.peakBytes();
      try (Weights weights = Weights.open(file)) {
        assertThat(weights.shape("a.w")).isEqualTo(Shape.of(700, 500));
        assertThat(memory.peakBytes()).isEqualTo(before);
        NDArray read = weights.to(type).under("a").read("w", 700, 500);
        assertThat(memory.peakBytes() - before).isLessThan(350_000L * type.bytes() + 400_000);
        assertThat(read.dtype()).isEqualTo(type);
        assertThat(read.toFloatArray()).isEqualTo(values.toFloatArray());
        assertThat(weights.unread()).containsExactly("ids");
        assertThat(weights.to(type).read("ids", 1).dtype()).isEqualTo(DType.INT32);
      }
    }
  }

  @Test
  void everyLayoutIsReadByManyThreadsAtOnce() throws IOException {
    for (String name : List.of("variants.npz", "pytorch/checkpoint.pt", "pytorch/repacked.pt")) {
      Path file = Files.write(folder.resolve("file"), Fixtures.resource(name));
      List<Map.Entry<String, NDArray>> arrays = List.copyOf(ArrayFiles.read(file).entrySet());
      try (Weights weights = Weights.open(file).to(DType.FLOAT64)) {
        IntStream.range(0, arrays.size())
            .parallel()
            .mapToObj(arrays::get)
            .forEach(
                named -> {
                  NDArray read = weights.read(named.getKey(), named.getValue().shape().toArray());
                  assertThat(read.isContiguous()).isTrue();
                  assertThat(read.toDoubleArray()).isEqualTo(named.getValue().toDoubleArray());
                });
      }
    }
  }

  @Test
  void aParameterOutlivesItsScopeAndTheFile() {
    Weights weights = Weights.open(write("w.npz", Map.of("w", NDArray.ones(2))));
    Parameter parameter;
    try (weights;
        var _ = Scope.open()) {
      parameter = weights.parameter("w", 2);
    }
    assertThat(parameter.data().toDoubleArray()).containsExactly(1, 1);
    assertFails(() -> weights.read("w", 2), "closed");
  }

  @Test
  void errorsGiveTheFullNameTheFileAndNearNames() {
    NDArray two = NDArray.ones(2);
    Path file =
        write("w.npz", Map.of("bert.norm.gamma", two, "other", two, "n", two.to(DType.INT32)));
    try (Weights weights = Weights.open(file)) {
      Weights norm = weights.under("bert").under("norm.");
      assertFails(
          () -> norm.read("weight", 2),
          "w.npz",
          "no array 'bert.norm.weight'",
          "nearest are 'bert.norm.gamma'");
      assertFails(() -> norm.checkShape("gamma", 3), "'bert.norm.gamma'", "(2); expected (3)");
      assertFails(() -> weights.parameter("n", 2), "'n' is int32");
      assertFails(() -> weights.renamed(_ -> "same"), "both", "'same'");
    }
  }

  @Test
  void aLayerLoadsUnderAPrefixOrInPartAndKeepsItsType() throws IOException {
    Path file = Files.write(folder.resolve("c.pt"), Fixtures.resource("pytorch/checkpoint.pt"));
    try (Weights weights = Weights.open(file)) {
      double[] expected = weights.read("state_dict.0.weight", 3, 2).toDoubleArray();
      Linear linear = new Linear(2, 3);
      linear.to(DType.FLOAT64);
      assertFails(() -> weights.under("model").load(linear), "c.pt", "prefix \"state_dict.0\"");
      NDArray loaded = weights.under("state_dict.0").load(linear).state().get("weight");
      assertThat(loaded.dtype()).isEqualTo(DType.FLOAT64);
      assertThat(loaded.toDoubleArray()).isEqualTo(expected);

      Sequential other = new Sequential(new Linear(2, 3), new Linear(3, 4));
      assertFails(() -> ArrayFiles.load(file, other), "under the prefix \"state_dict\"");
      LoadReport report = weights.under("state_dict").loadMatching(other);
      assertThat(report.loaded()).containsExactly("0.weight", "0.bias");
      assertThat(report.mismatched()).containsExactly("1.weight", "1.bias");
      assertThat(other.state().get("0.weight").toDoubleArray()).isEqualTo(expected);
      assertThat(weights.unread())
          .contains("state_dict.1.bias")
          .doesNotContain("state_dict.0.bias");
    }
  }

  @Test
  void shardsAreOneSetOfWeights() throws IOException {
    write("1.safetensors", Map.of("a", NDArray.ones(1), "b", NDArray.ones(1)));
    write("2.npz", Map.of("b", NDArray.zeros(1), "unlisted", NDArray.ones(1)));
    Path index = index("'a': '1.safetensors',\r\n'b': '2.npz'");
    List<String> asked = new ArrayList<>();
    try (Weights weights =
        Weights.open(index, shard -> asked.add(shard) ? folder.resolve(shard) : folder)) {
      assertThat(asked).containsExactly("1.safetensors", "2.npz");
      assertThat(weights.names()).containsExactlyInAnyOrder("a", "b", "unlisted");
      assertThat(weights.read("b", 1).item()).isZero();
      assertFails(() -> weights.read("b", 2), "2.npz");
    }
    assertFails(() -> Weights.open(index("'a': '2.npz'")), "lists array 'a' in '2.npz'");
    assertFails(() -> Weights.open(index("'a': '3.npz'")), "3.npz", "no such file");
    assertFails(() -> Weights.open(index("")), "weight_map");
    assertFails(() -> Weights.open(index("'a': ")), "not valid JSON");
  }

  @ParameterizedTest
  @ValueSource(strings = {"'../x'", "'/x'", "'..'", "'a\\\\b'", "'C:x'", "''", "'\\u0000'", "3"})
  void noShardNameLeavesTheFolder(String name) {
    assertFails(() -> Weights.open(index("'a': " + name)), "a file in the same folder");
  }

  @Test
  void brokenFilesAreNamed() throws IOException {
    Path file = write("w.safetensors", Map.of("w", NDArray.ones(100)));
    byte[] whole = Files.readAllBytes(file);
    try (Weights weights = Weights.open(file)) {
      Files.write(file, Arrays.copyOf(whole, whole.length - 1));
      assertFails(() -> weights.read("w", 100), "'w'", "w.safetensors", "truncated");
    }
    assertFails(() -> Weights.open(file), "w.safetensors", "truncated");
    Files.writeString(file, "version https://git-lfs.github.com/spec/v1\n");
    assertFails(() -> Weights.open(index("'w': 'w.safetensors'")), "w.safetensors", "Git LFS");
  }

  private Path write(String name, Map<String, NDArray> arrays) {
    ArrayFiles.write(folder.resolve(name), arrays);
    return folder.resolve(name);
  }

  private Path index(String entries) throws IOException {
    String json = "\uFEFF{'metadata': {'total_size': 1}, 'weight_map': {" + entries + "}}\n";
    return Files.writeString(folder.resolve("w.index.json"), json.replace('\'', '"'));
  }

  private static void assertFails(ThrowingCallable call, String... parts) {
    assertThatThrownBy(call).isInstanceOf(CortadoException.class).hasMessageContainingAll(parts);
  }
}
