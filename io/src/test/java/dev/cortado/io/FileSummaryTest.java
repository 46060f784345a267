package dev.cortado.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.nn.Linear;
import java.io.ByteArrayOutputStream;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileSummaryTest {
  @TempDir Path folder;

  /** Returns the lines with single spaces between their cells. */
  private static List<String> linesOf(byte[] file) {
    return FileSummary.of(file).lines().map(line -> line.replaceAll(" +", " ")).toList();
  }

  private String summaryOf(Map<String, NDArray> arrays, Map<String, String> metadata) {
    Path file = folder.resolve("a.safetensors");
    ArrayFiles.write(file, arrays, metadata);
    return FileSummary.of(file);
  }

  @Test
  void statisticsAreOfTheFiniteValues() {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    arrays.put("weight", NDArray.of(new float[] {-1, 3, Float.NaN, Float.NEGATIVE_INFINITY}, 2, 2));
    arrays.put("far", NDArray.of(new double[] {1e12, 1e12 + 1}));
    arrays.put("steps", NDArray.arange(100_001));
    arrays.put("empty", NDArray.zeros(2, 0));
    // The deviation of 0 to n - 1 is sqrt((n * n - 1) / 12).
    assertThat(summaryOf(arrays, Map.of("alphabet", "aä字")))
        .isEqualTo(
            """
            A .safetensors file: 4 arrays, 100,007 values

            Metadata  Value
            alphabet  aä字

            Array   Type     Shape           Min        Max       Mean  Deviation  Not finite
            weight  float32  (2, 2)           -1          3          1          2           2
            far     float64  (2)       1.000e+12  1.000e+12  1.000e+12        0.5           0
            steps   int64    (100001)          0     100000  5.000e+04  2.887e+04           0
            empty   float32  (2, 0)            -          -          -          -           0
            """);
  }

  @Test
  void whatAFileSaysStaysText() {
    String hostile = "a\n\033[2J%n" + (char) 0x202E;
    String summary = summaryOf(Map.of(hostile, NDArray.ones(1)), Map.of(hostile, "x".repeat(999)));
    assertThat(summary).hasLineCount(7).doesNotContain("\033", "x".repeat(201));
    assertThat(summary.lines())
        .filteredOn(line -> line.startsWith("a\\u000a\\u001b[2J%n\\u202e "))
        .hasSize(2);
  }

  @Test
  void everyArrayFormatShowsItsStoredTypes() {
    assertThat(linesOf(Fixtures.resource("float32.npy")))
        .contains("A .npy file: 1 array, 24 values", "arr_0 float32 (2, 3, 4) 0 23 11.5 6.922 0");
    assertThat(linesOf(Fixtures.resource("variants.npz")))
        .anyMatch(line -> line.startsWith("i2 > F int16 (2, 3, 4) -32768 32767 11.42 "));
    assertThat(linesOf(Fixtures.resource("np-shape.params")))
        .contains("scalar float32 () 3 3 3 0 0");
  }

  @Test
  void aCheckpointShowsItsPartsAndIsVerified() {
    Linear layer = new Linear(2, 3, false);
    layer.load(Map.of("weight", NDArray.ones(3, 2)));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Checkpoint.of("model", layer).save(out, Map.of("epoch", "3"));
    byte[] file = out.toByteArray();
    assertThat(linesOf(file))
        .contains("Parts: model", "epoch 3", "model/weight float32 (3, 2) 1 1 1 0 0")
        .noneMatch(line -> line.contains("cortado."));
    file[file.length - 1]++;
    assertThatThrownBy(() -> FileSummary.of(file))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("'model/weight' does not match its checksum");
  }

  @Test
  void aSymbolShowsItsVariablesAndWhatIsNotSupported() {
    byte[] symbol = Fixtures.resource("small-symbol.json");
    assertThat(linesOf(symbol))
        .contains(
            "An MXNet symbol: 12 nodes",
            "Cortado can load it.",
            "data ? ?",
            "conv_weight float32 (2, 1, 3, 3)",
            "rnn:1 RNN",
            "Pooling 1")
        .noneMatch(line -> line.contains("cannot"));
    assertThat(linesOf(new String(symbol, UTF_8).replace("Pooling", "Unheard").getBytes(UTF_8)))
        .contains("Unheard 1")
        .anyMatch(line -> line.matches("Cortado cannot load it: .*Unheard.*"));
  }

  @Test
  void anOnnxModelShowsItsPortsOperatorsAndWeights() {
    assertThat(linesOf(Fixtures.resource("linear.onnx")))
        .contains(
            "An ONNX model of opset 17: 2 arrays, 9 values",
            "Cortado can load it.",
            "alphabet abc",
            "x float32 (batch, 2)",
            "y float32 (?, 3)",
            "Add 2",
            "weight float32 (2, 3) 0 5 2.5 1.708 0",
            "bias float32 (3) 1 3 2 0.8165 0");
  }

  @Test
  void aPytorchFileIsDescribed() {
    assertThat(FileSummary.of(Fixtures.resource("pytorch/checkpoint-old.pt")).replaceAll(" +", " "))
        .contains("A PyTorch file: ", "epoch 3", "types.int16 int16 (2, 3) 0 100");
  }
}
