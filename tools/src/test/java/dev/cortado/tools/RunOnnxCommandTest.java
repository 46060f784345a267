package dev.cortado.tools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The model computes 2 (x weight + bias), which for x = (1, 2) is (14, 22, 30). */
class RunOnnxCommandTest {
  private static final String MODEL = "../io/src/test/resources/dev/cortado/io/linear.onnx";

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();
  @TempDir private Path folder;

  private int run(String... args) {
    return Main.commandLine()
        .setOut(new PrintWriter(out))
        .setErr(new PrintWriter(err))
        .execute(Stream.concat(Stream.of("run"), Stream.of(args)).toArray(String[]::new));
  }

  /** Writes doubles, as NumPy does by default. */
  private String input(String file, String name) {
    ArrayFiles.write(folder.resolve(file), Map.of(name, NDArray.of(new double[] {1, 2}, 1, 2)));
    return folder.resolve(file).toString();
  }

  @Test
  void printsEachOutputByName() {
    assertThat(run(MODEL, input("x.npy", "arr_0"), "--value", "product", "--value", "y")).isZero();
    assertThat(out.toString().lines())
        .containsExactly(
            "product\tfloat32 (1, 3) on cpu",
            "[[ 6.0,  9.0, 12.0]]",
            "y\tfloat32 (1, 3) on cpu",
            "[[14.0, 22.0, 30.0]]");
  }

  @Test
  void keepsABadInputInItsPlaceAmongTheLinesOfJson() {
    assertThat(run(MODEL, "--json", input("bad.npz", "z"), input("good.npz", "x"))).isOne();
    assertThat(out.toString().lines())
        .satisfiesExactly(
            line -> assertThat(line).contains("\"error\"", "no input is named [z]; expected [x]"),
            line ->
                assertThat(line)
                    .endsWith(
                        "good.npz\",\"outputs\":{\"y\":{\"type\":\"float32\",\"shape\":[1,3],\"values\":[14.0,22.0,30.0]}}}"));
    assertThat(err.toString()).contains("bad.npz").hasLineCount(1);
  }

  @Test
  void writesTheOutputsInTheTypeOfTheWeights() {
    Path file = folder.resolve("y.safetensors");
    assertThat(run(MODEL, input("x.npz", "x"), "--dtype", "float16", "--output", file.toString()))
        .isZero();
    NDArray y = ArrayFiles.read(file).get("y");
    assertThat(y.dtype()).isEqualTo(DType.FLOAT16);
    assertThat(y.toDoubleArray()).containsExactly(14, 22, 30);
  }

  @Test
  void convertsIntegersOnlyIfNoValueChanges() {
    Path file = folder.resolve("x.npz");
    ArrayFiles.write(file, Map.of("arr_0", NDArray.of(new long[] {1, 2}, 1, 2)));
    assertThat(run(MODEL, file.toString())).isZero();
    assertThat(out.toString()).contains("[[14.0, 22.0, 30.0]]");
    ArrayFiles.write(file, Map.of("x", NDArray.of(new long[] {1, (1 << 24) + 1}, 1, 2)));
    assertThat(run(MODEL, file.toString())).isOne();
    assertThat(err.toString()).contains("the input 'x' is int64 (1, 2); expected float32");
  }

  @Test
  void refusesWhatWouldBeLostOrIgnored() {
    String x = input("x.npz", "x");
    assertThat(run(MODEL, x, "--output", x)).isNotZero();
    assertThat(run(MODEL, x, x, "--output", folder.resolve("y.npz").toString())).isNotZero();
    assertThat(run(MODEL, x, "--output", folder.resolve("y.txt").toString())).isNotZero();
    assertThat(run(MODEL, x, "--truncate")).isNotZero();
    assertThat(run(folder.resolve("absent.onnx").toString(), x)).isNotZero();
    assertThat(err.toString())
        .contains(
            "would overwrite the input",
            "one input, but there are 2",
            "names no known format",
            "is an ONNX model, which takes no --truncate",
            "absent.onnx: no such file");
    assertThat(ArrayFiles.read(Path.of(x))).containsOnlyKeys("x");
  }
}
