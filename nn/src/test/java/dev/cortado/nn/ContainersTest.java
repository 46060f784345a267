package dev.cortado.nn;

import static dev.cortado.nn.testing.NnAssertions.assertClose;
import static dev.cortado.nn.testing.NnAssertions.assertRefused;
import static dev.cortado.nn.testing.NnAssertions.assertValues;
import static dev.cortado.nn.testing.TrainingFixtures.recorded;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** Sequential, LayerList, the summary, and parameters that are tied or frozen. */
class ContainersTest {
  private final Linear first = new Linear(300, 4);
  private final Linear last = new Linear(4, 2, false);
  private final UnaryLayer relu = UnaryLayer.of(NDArray::relu);
  private final Sequential model = new Sequential(first, relu, new Sequential(last, relu));

  static final class Heads extends Layer {
    final LayerList<Linear> heads = child("heads", LayerList.of(2, i -> new Linear(3, i + 1)));
  }

  @Test
  void sequentialRunsInOrderUnderPyTorchsNames() {
    NDArray x = Rng.normal(5, 300);

    assertClose("y", model.forward(x), last.forward(first.forward(x).relu()).relu(), 0);
    assertThat(model.state().keySet()).containsExactly("0.weight", "0.bias", "2.0.weight");
    assertThat(model.size()).isEqualTo(3);
    assertThat(model.get(-3)).isSameAs(first);
    assertRefused(() -> model.get(3), "Sequential.get", "index is 3", "[-3, 3)");
    assertThat(new Sequential().forward(x)).isSameAs(x);
  }

  @Test
  void sequentialReleasesTheResultsThatNoUserCodeHasSeen() {
    List<NDArray> seen = new ArrayList<>();
    UnaryOperator<NDArray> spy =
        x -> {
          seen.add(x);
          return x;
        };
    Sequential deep = new Sequential(Collections.nCopies(10, Activation.tanh()));
    Sequential all =
        new Sequential(
            new Dropout(0.5),
            deep,
            UnaryLayer.of(spy),
            new Dropout(0.5),
            deep,
            Activation.of("spy", spy),
            deep);
    Memory memory = Memory.of(Device.cpu());
    try (var _ = Scope.open()) {
      NDArray x = NDArray.ones(1000);
      long before = memory.liveBytes();
      NDArray y = all.forward(x);

      assertThat(memory.liveBytes() - before).isLessThanOrEqualTo(3 * 4000);
      assertThat(List.of(x, y, seen.get(0), seen.get(1))).noneMatch(NDArray::isReleased);
    }
  }

  @Test
  void sequentialTakesNamesFromAMap() {
    SequencedMap<String, Linear> layers = new LinkedHashMap<>();
    layers.put("stem", first);
    layers.put("head", last);
    Sequential named = new Sequential(layers);

    assertThat(named.state().keySet()).containsExactly("stem.weight", "stem.bias", "head.weight");
    assertThat(named.forward(NDArray.ones(300)).size()).isEqualTo(2);
  }

  @Test
  void flattenKeepsTheBatchAxisUnlessToldOtherwise() {
    NDArray x = NDArray.arange(24).reshape(2, 3, 4);

    assertClose("default", new Flatten().forward(x), x.reshape(2, 12), 0);
    assertClose("front", new Flatten(0, 1).forward(x), x.reshape(6, 4), 0);
    assertThat(new Flatten().forward(NDArray.zeros(0, 3, 4)).size(1)).isEqualTo(12);
  }

  @Test
  void listRegistersItsLayersByPosition() {
    Heads parent = new Heads();

    assertThat(parent.parameters().keySet())
        .containsExactly("heads.0.weight", "heads.0.bias", "heads.1.weight", "heads.1.bias");
    assertThat(parent.heads).containsExactly(parent.heads.get(0), parent.heads.get(-1));
    assertThat(parent.heads.size()).isEqualTo(2);
    assertRefused(() -> LayerList.of(-1, _ -> first), "count is -1");
  }

  @Test
  void summaryShowsShapesAndCounts() {
    first.weight().freeze();

    assertThat(model.summary(NDArray.ones(5, 300)))
        .isEqualTo(
            """
            Layer  Type        Output  Parameters  Trainable
            0      Linear      (5, 4)       1,204          4
            1      Lambda      (5, 4)           0          0
            2      Sequential  (5, 2)           8          8
            2.0    Linear      (5, 2)           8          8
            2.1    Lambda      (5, 2)           0          0
            Total  Sequential  (5, 2)       1,212         12
            """);
  }

  @Test
  void summaryCountsATiedParameterOnce() {
    assertThat(new LayerTest.Tied().summary())
        .isEqualTo(
            """
            Layer      Type       Parameters  Trainable
            embedding  Embedding           6          6
            head       Linear              6          6
            Total      Tied                6          6
            """);
  }

  @Test
  void summaryLeavesStatisticsAloneAndBuffersOut() {
    LayerTest.Block block = new LayerTest.Block();

    try (var _ = Autograd.record()) {
      assertThat(block.summary(NDArray.ones(3, 5, 4))).containsPattern("Total.*\\(3, 5, 4\\) +196");
    }

    assertThat(block.calls.data().item()).isZero();
  }

  @Test
  void tiedParameterStaysOneThroughLoadAndCast() {
    Linear head = new Linear(2, 3, false);
    Sequential tied = new Sequential(new Embedding(head.weight()), head);
    Sgd sgd = Sgd.builder(tied.parameters()).learningRate(1).build();

    tied.load(Map.of("0.weight", NDArray.zeros(3, 2), "1.weight", NDArray.ones(3, 2)));
    tied.to(DType.FLOAT16);
    recorded(() -> tied.forward(NDArray.of(new int[] {0})).sum()).backward();
    sgd.step();

    assertThat(tied.state()).hasSize(2);
    tied.state().values().forEach(table -> assertValues(table, 0, -3, -3, 0, 0, 0, 0));
    assertRefused(() -> new Embedding(first.bias()), "Embedding", "(4)", "(count, size)");
  }

  @Test
  void oneParameterCanBeFrozenAndThawed() {
    Sgd sgd = Sgd.builder(first.parameters()).learningRate(1).build();
    NDArray before = first.state().get("weight");
    Runnable train =
        () -> {
          recorded(() -> first.forward(NDArray.ones(300)).sum()).backward();
          sgd.step();
        };

    first.weight().freeze();
    train.run();
    assertClose("frozen", first.weight().data(), before, 0);
    assertThat(first.weight().isFrozen()).isTrue();
    assertThat(first.bias().isFrozen()).isFalse();

    first.weight().unfreeze();
    train.run();
    assertClose("thawed", first.weight().data(), before.sub(1), 0);
  }
}
