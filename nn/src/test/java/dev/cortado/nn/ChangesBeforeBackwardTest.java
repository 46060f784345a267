package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.Backward;
import dev.cortado.nn.optim.Adam;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Converting, freezing and loading a layer between the forward and the backward pass. */
class ChangesBeforeBackwardTest {
  private final Linear model = new Linear(2, 1);

  /** The gradient of the weight is (1, 2). */
  private NDArray loss() {
    NDArray x = NDArray.of(new float[] {1, 2}, 1, 2).to(model.weight().data().dtype());
    try (var _ = Autograd.record()) {
      return model.forward(x).sum();
    }
  }

  @Test
  void conversionsAndBriefFreezesLoseNoPartOfAGradient() {
    List<DType> types = List.of(DType.FLOAT16, DType.FLOAT32, DType.FLOAT64);
    SplittableRandom random = new SplittableRandom(1);
    for (int passes = 1; passes <= 40; passes++) {
      NDArray loss = loss();
      for (int change = random.nextInt(4); change > 0; change--) {
        if (random.nextBoolean()) {
          model.freeze();
        }
        model.to(types.get(random.nextInt(3)));
        model.unfreeze();
      }
      loss.backward();
      assertThat(model.weight().grad().dtype()).isEqualTo(model.weight().data().dtype());
      assertThat(model.weight().grad().toDoubleArray()).containsExactly(passes, 2 * passes);
    }
  }

  @Test
  void aPassMayAskForTheConvertedParameter() {
    NDArray loss = loss();
    model.to(DType.FLOAT64);
    List<NDArray> weight = List.of(model.weight().data());
    NDArray gradient = Backward.of(loss).retainGraph().gradients(weight).getFirst();
    Backward.of(loss).only(weight).run();
    assertThat(gradient.toDoubleArray()).containsExactly(1, 2);
    assertThat(model.weight().grad().toDoubleArray()).containsExactly(1, 2);
  }

  @Test
  void aFrozenLayerGetsNothingFromAnEarlierTape() {
    NDArray loss = loss();
    model.freeze();
    loss.backward();
    model.unfreeze();
    assertThat(model.weight().hasGrad()).isFalse();
  }

  @Test
  void aStepPassesOverAHiddenGradientAndEndsIt() {
    float[] before = model.weight().data().toFloatArray();
    loss().backward();
    model.weight().freeze();
    Adam.builder(model.parameters()).build().step();
    model.unfreeze();
    assertThat(model.weight().hasGrad()).isFalse();
    assertThat(model.weight().data().toFloatArray()).isEqualTo(before);
  }

  @Test
  void dataFromBeforeAConversionCannotBeTrained() {
    NDArray stale = model.weight().data();
    model.to(DType.FLOAT64);
    try (var _ = Autograd.record()) {
      assertThatThrownBy(() -> stale.mul(2))
          .isInstanceOf(CortadoException.class)
          .hasMessageContaining("Parameter.data()");
    }
  }

  @Test
  void newValuesFailAPassThatNeedsTheOldOnes() {
    List<Runnable> changes =
        List.of(() -> model.load(model.state()), () -> model.initialize(Initializer.constant(1)));
    for (Runnable change : changes) {
      try (var _ = Autograd.record()) {
        NDArray loss = model.forward(NDArray.ones(1, 2).requireGrad()).sum();
        change.run();
        assertThatThrownBy(loss::backward).hasMessageContaining("changed in place");
      }
      assertThat(model.weight().hasGrad()).isFalse();
    }
  }

  @Test
  void aParameterOfAnothersDataIsThatParameter() {
    assertThat(Parameter.of(model.weight().data())).isSameAs(model.weight());
  }
}
