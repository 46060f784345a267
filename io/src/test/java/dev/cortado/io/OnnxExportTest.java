package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.SinusoidalPositions;
import dev.cortado.nn.TransformerEncoderLayer;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.CustomOperator;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an export declares and refuses. OnnxRuntimeTest has the values. */
class OnnxExportTest {
  private final Path path;

  OnnxExportTest(@TempDir Path folder) {
    path = folder.resolve("model.onnx");
  }

  @Test
  void aRecogniserIsOneLstmNodeWithNamedWeightsAndAxes() {
    Lstm lstm = Lstm.builder(3, 4).bidirectional(true).build();
    Linear head = new Linear(8, 5);
    OnnxExport.of(in -> List.of(head.forward(lstm.forward(in.get(0), in.get(1)).output())))
        .input("frames", Rng.normal(6, 2, 3), Map.of(0, "time", 1, "batch"))
        .input("lengths", NDArray.of(new long[] {6, 4}), Map.of(0, "batch"))
        .output("logits")
        .namesFrom(lstm)
        .metadata("alphabet", "aä字")
        .write(path);
    assertThat(FileSummary.of(path))
        .containsPattern("frames +float32 +\\(time, batch, 3\\)")
        .containsPattern("lengths +int64 +\\(batch\\)")
        .containsPattern("logits +float32 +\\(time, batch, 5\\)")
        .containsPattern("LSTM +1\n")
        .containsPattern("weight_hh_l0_reverse +float32 +\\(16, 4\\)")
        .contains("aä字");
  }

  private void assertRefused(UnaryOperator<NDArray> function, String... words) throws IOException {
    Files.writeString(path, "old");
    OnnxExport export =
        OnnxExport.of(in -> List.of(function.apply(in.getFirst())))
            .input("x", Rng.normal(5, 3), Map.of(0, "batch"));
    assertThatThrownBy(() -> export.write(path))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(path.toString())
        .hasMessageContainingAll(words);
    assertThat(path).hasContent("old");
  }

  @Test
  void allThatHasNoOnnxFormIsListed() throws IOException {
    assertRefused(
        x -> x.maskedSelect(x.gt(0)).sum().add(x.sum().item()).add(Rng.normal(1)),
        "masked_select",
        "item()",
        "draws random numbers");
  }

  @Test
  void stepsThatDependOnADynamicSizeAreRefused() throws IOException {
    assertRefused(x -> x.size(0) > 40 ? x.exp() : x.tanh(), "the function changes between");
    Lstm clipped = Lstm.builder(3, 4).clipState(-1, 1).build();
    assertRefused(x -> clipped.forward(x.unsqueeze(1)).output(), "its steps differ at lstm");
    assertRefused(
        x -> x.add(NDArray.of(new float[(int) x.size(0)]).unsqueeze(1)), "build it with operators");
  }

  private OnnxExport ofVector(UnaryOperator<NDArray> function) {
    return OnnxExport.of(in -> List.of(function.apply(in.getFirst())))
        .input("x", Rng.normal(6), Map.of(0, "n"));
  }

  private void assertSizes(OnnxExport export, String... patterns) {
    export.write(path);
    for (String pattern : patterns) {
      assertThat(FileSummary.of(path))
          .containsPattern("(?m)cortado.sizes." + pattern.replaceFirst(" ", " +") + "$");
    }
  }

  @Test
  void operatorsAndLayersTakeAllSizes() {
    TransformerEncoderLayer layer = TransformerEncoderLayer.builder(8, 2).feedForward(8).build();
    assertSizes(
        OnnxExport.of(
                in -> {
                  NDArray x = new SinusoidalPositions().forward(in.get(0)).div(in.get(0).size(2));
                  return List.of(
                      layer.forward(
                          x, AttentionMask.causal().and(AttentionMask.ofLengths(in.get(1)))));
                })
            .input("x", Rng.normal(3, 2, 8), Map.of(0, "time", 1, "batch"))
            .input("lengths", NDArray.of(new long[] {3, 1}), Map.of(0, "batch")),
        "time [01] or more",
        "batch [01] or more");
    assertSizes(
        ofVector(x -> x.outer(x).triu(-63).roll(0, 5).median(0).reshape(x.shape())), "n 1 or more");
    assertSizes(ofVector(x -> x.unfold(0, 5, 2)), "n 5 or more");
  }

  @Test
  void aSizeThatJavaReadsIsLimitedToThoseThatWereChecked() {
    assertSizes(ofVector(x -> x.slice(0, 0, Math.min(x.size(0), 9000))), "n 0 to 4096");
    assertSizes(ofVector(x -> x.size() > 1 ? x.exp() : x), "n 2 to 4096");
    assertSizes(ofVector(x -> x.mul(x.shape().toArray()[0])).range("n", 3, 40), "n 3 to 40");
    assertSizes(ofVector(x -> x.split(0, 9000).getLast()), "n 0 to 4096");
    CustomOperator<Void> scaled =
        CustomOperator.builder("scaled", "x -> y")
            .forward(
                call -> call.input(0).mul(Math.min(call.input(0).size(0), 9000) > 8999 ? 2 : 1))
            .noGradient()
            .sample(() -> List.of(NDArray.ones(2)))
            .build();
    assertSizes(ofVector(scaled::apply), "n 0 to 4096");
  }

  @Test
  void aBranchAtAnySizeInTheRangeIsRefused() throws IOException {
    assertRefused(x -> x.size(0) == 777 ? x.exp() : x.tanh(), "{batch=777}");
    assertThatThrownBy(() -> ofVector(x -> x.size() > 1 ? x.exp() : x).range("n", 1, 9).write(path))
        .hasMessageContaining("{n=1}");
    assertThatThrownBy(() -> ofVector(x -> x.mul(x.size())).range("n", 1, 1L << 40).write(path))
        .hasMessageContaining("500000 sizes at most");
  }

  @Test
  void aCacheNeverKeepsAnArrayWithoutValues() {
    NDArray[] cache = {NDArray.arange(100).leaveScopes()};
    assertSizes(
        ofVector(
            x -> {
              if (cache[0].size() < x.size()) {
                cache[0] = NDArray.arange(x.size()).leaveScopes();
              }
              return x.add(cache[0].slice(0, 0, x.size()));
            }),
        "n 0 to 100");
    assertThat(cache[0].sum().item()).isEqualTo(4950);
  }

  @Test
  void aReadOfValuesIsRefusedWithItsPlace() {
    LogMel features = LogMel.builder(8000).build();
    assertThatThrownBy(() -> ofVector(x -> features.stream().push(x)).write(path))
        .hasMessageContaining("reads values in Java at LogMel.java");
  }

  @Test
  void anArrayThatIsClosedOverIsNotWritten() throws IOException {
    NDArray count = NDArray.zeros(1);
    assertRefused(x -> x.add(count.addInPlace(NDArray.ones(1))), "writes to an array");
    assertThat(count.item()).isZero();
  }

  @Test
  void badNamesAndAxesAreRefusedAtTheCall() {
    NDArray x = Rng.normal(2, 3);
    OnnxExport export = OnnxExport.of(new Linear(3, 1)).input("x", x, Map.of(0, "n"));
    assertThatThrownBy(() -> export.output("x")).hasMessageContaining("is taken");
    assertThatThrownBy(() -> export.input("y", x, Map.of(2, "n"))).hasMessageContaining("(2, 3)");
    assertThatThrownBy(() -> export.input("y", x, Map.of(1, "n")).write(path))
        .hasMessageContaining("axis 'n' has size 3 in input 'y'; expected 2");
  }
}
