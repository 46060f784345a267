package dev.cortado.models.text;

import static dev.cortado.models.text.TinyEncoders.assertClose;
import static dev.cortado.models.text.TinyEncoders.assertRefused;
import static dev.cortado.models.text.TinyEncoders.edited;
import static dev.cortado.models.text.TinyEncoders.files;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.ops.Autocast;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TextNetworkTest {
  @TempDir Path folder;

  /** A batch with the reference's logits and gradients. */
  private record Step(Map<String, NDArray> arrays) {
    Step(String name) {
      this(ArrayFiles.read(files(name).get("step.safetensors")));
    }

    NDArray get(String name) {
      return Objects.requireNonNull(arrays.get(name), name);
    }

    NDArray forward(TextNetwork network) {
      return arrays.containsKey("types")
          ? network.forward(get("ids"), get("mask"), get("types"))
          : network.forward(get("ids"), get("mask"));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "bert",
        "distilbert",
        "roberta",
        "mpnet",
        "bert-tokens",
        "distilbert-tokens",
        "xlm-roberta-tokens",
        "mpnet-tokens"
      })
  void logitsAndGradientsMatchPytorch(String name) {
    TextNetwork network =
        name.endsWith("tokens")
            ? TokenClassifier.load(files(name)).network()
            : TextClassifier.load(files(name)).network();
    Step step = new Step(name);
    NDArray logits;
    try (var _ = Autograd.record();
        var _ = Autograd.training(false)) {
      logits = step.forward(network);
    }
    logits.backward(step.get("seed"));

    assertClose("logits", logits, step.get("logits"), 1e-5);
    assertThat(network.parameters().keySet())
        .isEqualTo(ArrayFiles.read(files(name).get("model.safetensors")).keySet());
    network
        .parameters()
        .forEach((key, p) -> assertClose(key, p.grad(), step.get("grad." + key), 1e-4));
  }

  @Test
  void runsInHalfPrecisionAndUnderAutocast() {
    Step step = new Step("mpnet");
    TextNetwork half = TextClassifier.load(files("mpnet"), Device.cpu(), DType.BFLOAT16).network();
    assertThat(step.forward(half).dtype()).isEqualTo(DType.BFLOAT16);
    assertClose("bfloat16", step.forward(half), step.get("logits"), 0.05);

    TextNetwork network = TextClassifier.load(files("mpnet")).network();
    try (var _ = Autocast.to(DType.FLOAT16)) {
      assertClose("autocast", step.forward(network), step.get("logits"), 0.01);
    }
  }

  @Test
  void aCompiledGraphReplaysIt() {
    Step step = new Step("mpnet");
    TextNetwork network = TextClassifier.load(files("mpnet")).network();
    Graph graph = Graph.compile(in -> List.of(network.forward(in.get(0), in.get(1))));

    graph.call(step.get("ids").flip(0).copy(), step.get("mask").flip(0).copy());
    NDArray logits = graph.call(step.get("ids"), step.get("mask")).getFirst();

    assertClose("logits", logits, step.get("logits"), 1e-5);
    assertThat(graph.captureCount()).as(graph.lastCapture().reason()).isOne();
    assertThat(graph.lastCapture().kernelsAfterFusion()).isPositive();
  }

  @Test
  void dropsOutInTrainingModeUnlessFrozen() {
    Step step = new Step("bert");
    TextNetwork network = TextClassifier.load(files("bert")).network();
    try (var _ = Autograd.training(true)) {
      assertThat(step.forward(network).sub(step.get("logits")).abs().max().item())
          .isGreaterThan(1e-3);
      network.freeze();
      assertClose("frozen", step.forward(network), step.get("logits"), 1e-5);
    }
  }

  @Test
  void camembertIsRoberta() throws IOException {
    ModelFiles files = edited(folder, "roberta", "config.json", "model_type", "camembert");
    Step step = new Step("roberta");
    assertClose(
        "logits", step.forward(TextClassifier.load(files).network()), step.get("logits"), 1e-5);
  }

  @Test
  void refusesInputsOfTheWrongShape() {
    TextNetwork network = TextClassifier.load(files("roberta")).network();
    NDArray ids = NDArray.zeros(Shape.of(1, 23), DType.INT32);
    assertRefused(() -> network.forward(ids, ids), "23 tokens", "at most 22", "withTruncation(22)");
    assertRefused(() -> network.forward(ids, NDArray.ones(1, 2)), "mask", "(1, 2)", "(1, 23)");
    assertRefused(() -> network.forward(ids.get(0), ids.get(0)), "(23)", "(N, L)");
  }

  @Test
  void refusesOptionsThatItDoesNotImplement() throws IOException {
    Map<String, Object> options =
        Map.of(
            "model_type",
            "deberta-v2",
            "position_embedding_type",
            "relative_key",
            "is_decoder",
            true,
            "hidden_act",
            "xielu",
            "pruned_heads",
            Map.of("0", List.of(1)),
            "num_attention_heads",
            3,
            "pad_token_id",
            64,
            "hidden_dropout_prob",
            2,
            "problem_type",
            "ranking");
    for (var option : options.entrySet()) {
      ModelFiles files = edited(folder, "bert", "config.json", option.getKey(), option.getValue());
      assertRefused(() -> TextClassifier.load(files), "config.json", option.getKey());
    }
    ModelFiles shallow = edited(folder, "bert", "config.json", "num_hidden_layers", 1);
    assertRefused(() -> TextClassifier.load(shallow), "bert.encoder.layer.1");
  }
}
