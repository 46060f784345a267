package dev.cortado.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Initializer;
import dev.cortado.nn.LayerMap;
import dev.cortado.nn.Linear;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Rng;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LoraTest {
  private static final class Model extends UnaryLayer {
    final Linear first = child("first", new Linear(4, 6));
    final BatchNorm norm = child("norm", new BatchNorm(6));
    final Dropout dropout = child("dropout", new Dropout(0.5));
    final Linear second = child("second", new Linear(6, 6));
    final Linear out = child("out", new Linear(6, 2));

    @Override
    public NDArray forward(NDArray x) {
      return out.forward(second.forward(dropout.forward(norm.forward(first.forward(x)))).tanh());
    }
  }

  @TempDir Path folder;
  private final Model model = model();
  private final NDArray x = Rng.normal(5, 4);

  private static Model model() {
    Rng.seed(1);
    return new Model();
  }

  private Lora trained(DType autocast) {
    Lora lora = Lora.builder(model).rank(2).alpha(3).dropout(0.1).heads("out").attach();
    Optimizer optimizer = Sgd.builder(model.parameters()).learningRate(0.5).build();
    for (int step = 0; step < 2; step++) {
      try (var _ = Autograd.record();
          var _ = Autocast.to(autocast)) {
        model.forward(x).sub(1).square().mean().backward();
      }
      optimizer.step();
    }
    return lora;
  }

  private float[] outputs(Model of) {
    return of.forward(x).toFloatArray();
  }

  @Test
  void attachingChangesNoOutputAndLeavesDropoutOn() {
    float[] before = outputs(model);
    Lora lora = Lora.builder(model).heads("out").attach();
    assertThat(lora.targets()).containsExactly("first", "second");
    assertThat(outputs(model)).isEqualTo(before);
    try (var _ = Autograd.training(true)) {
      assertThat(outputs(model)).isNotEqualTo(before);
    }
  }

  @Test
  void onlyAdaptersAndHeadsTrainEvenUnderAutocast() {
    Map<String, NDArray> before = model.state();
    trained(DType.BFLOAT16);
    Map<String, NDArray> after = model.state();
    assertThat(before.keySet())
        .filteredOn(name -> before.get(name).ne(after.get(name)).sum().item() > 0)
        .containsExactly("out.weight", "out.bias");
    assertThat(after.get("first.adapter.lora_B.weight").abs().sum().item()).isPositive();
  }

  @Test
  void mergingKeepsTheOutputsAndRestoresThePlainModel() {
    model.second.weight().freeze();
    Lora lora = trained(DType.FLOAT32);
    Graph graph = Graph.compile(in -> List.of(model.forward(in.getFirst())));
    float[] adapted = graph.call(x).getFirst().toFloatArray();
    lora.merge();
    assertThat(graph.call(x).getFirst().toFloatArray()).containsExactly(adapted, within(1e-5f));
    assertThat(model.state().keySet()).isEqualTo(model().state().keySet());
    assertThat(model.parameters().keySet())
        .filteredOn(name -> model.parameters().get(name).isFrozen())
        .containsExactly("second.weight");
    assertThat(model.norm.isFrozen()).isFalse();
    assertThatThrownBy(lora::merge).hasMessageContaining("merged or detached already");
  }

  @Test
  void aSavedAdapterRestoresTheModelAndDetaches() {
    trained(DType.FLOAT32).save(folder);
    Model other = model();
    Lora loaded = Lora.load(other, ModelFiles.of(folder));
    assertThat(loaded.heads()).containsExactly("out");
    assertThat(outputs(other)).isEqualTo(outputs(model));
    loaded.detach();
    assertThat(other.first.forward(x).toFloatArray())
        .isEqualTo(model().first.forward(x).toFloatArray());
  }

  @Test
  void adaptersFollowTheTypeOfAFrozenModel() {
    model.to(DType.FLOAT64);
    model.freeze();
    Lora.builder(model).targets("second").heads("out").attach();
    model.initialize(name -> name.contains("lora_B"), Initializer.constant(1));
    try (var _ = Autograd.record()) {
      model.forward(x.to(DType.FLOAT64)).sum().backward();
    }
    assertThat(model.parameters().keySet())
        .filteredOn(name -> model.parameters().get(name).hasGrad())
        .containsExactly(
            "second.adapter.lora_A.weight",
            "second.adapter.lora_B.weight",
            "out.weight",
            "out.bias");
  }

  @Test
  void refusesChoicesThatWouldTrainTheWrongThing() {
    assertThatThrownBy(() -> Lora.builder(model).attach()).hasMessageContaining("heads(...)");
    assertThatThrownBy(() -> Lora.builder(model).heads("head").attach())
        .hasMessageContaining("no layer is named \"head\"");
    assertThatThrownBy(() -> Lora.builder(model).heads().targets("first", "cond").attach())
        .hasMessageContaining("\"cond\"; names end in [first, second, out]");
    assertThat(model.first.weight().isFrozen()).isFalse();

    LayerMap tied = new LayerMap();
    tied.put("model", model);
    tied.put("twin", new Linear(model.first.weight(), null));
    assertThatThrownBy(() -> Lora.builder(tied).heads().targets("twin").attach())
        .hasMessageContaining("shares its weight");
    assertThat(Lora.builder(tied).heads().attach().targets())
        .containsExactly("model.second", "model.out");
    assertThatThrownBy(() -> Lora.builder(model).heads().attach())
        .hasMessageContaining("has an adapter already");
  }

  @Test
  void refusesAnAdapterThatItWouldMisreadAndChangesNothing() {
    trained(DType.FLOAT32).save(folder);
    assertThatThrownBy(() -> Lora.load(new Linear(1, 1), ModelFiles.of(folder)))
        .hasMessageContaining("has no layer for");
    Model other = model();
    Map.of(
            "\"r\": 2, \"use_dora\": true", "use_dora",
            "\"r\": 2, \"alpha_pattern\": {\"first\": 1}", "alpha_pattern",
            "\"r\": 2, \"init_lora_weights\": \"pissa\"", "pissa",
            "\"r\": 2, \"not_invented_yet\": 1", "not_invented_yet",
            "\"r\": 2, \"peft_type\": \"IA3\"", "IA3",
            "\"r\": 3", "first.lora_A.weight is float32 (2, 4)")
        .forEach(
            (config, named) ->
                assertThatThrownBy(
                        () -> {
                          Files.writeString(
                              folder.resolve("adapter_config.json"), "{" + config + "}");
                          Lora.load(other, ModelFiles.of(folder));
                        })
                    .hasMessageContaining(named));
    assertThat(outputs(other)).isEqualTo(outputs(model()));
    assertThat(other.first.weight().isFrozen()).isFalse();
  }
}
