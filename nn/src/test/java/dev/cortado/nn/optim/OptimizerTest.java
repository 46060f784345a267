package dev.cortado.nn.optim;

import static dev.cortado.nn.testing.NnAssertions.assertIdentical;
import static dev.cortado.nn.testing.NnAssertions.assertRefused;
import static dev.cortado.nn.testing.NnAssertions.assertValues;
import static dev.cortado.nn.testing.TrainingFixtures.lossWithGradient;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.testing.TrainingFixtures.Weight;
import dev.cortado.ops.Rng;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OptimizerTest {
  private final Weight layer = new Weight(DType.FLOAT32, 1, 2);
  private final Sgd sgd = Sgd.builder(layer.parameters()).learningRate(1).build();

  @Test
  void stepUsesAccumulatedGradientsOnceAndMakesThemAbsent() {
    layer.loss(1, 0).backward();
    layer.loss(1, 5).backward();

    sgd.step();
    sgd.step();

    assertValues(layer.w.data(), 0, -1, -3);
    assertThat(layer.w.hasGrad()).isFalse();
    assertThat(sgd.stepCount()).isOne();
  }

  /** Adam's first step moves each weight by the rate, whatever the size of its gradient. */
  @Property(tries = 40, seed = "1")
  void updatesEveryElementOfAnyShape(
      @ForAll @IntRange(max = 5) int rows,
      @ForAll @IntRange(max = 9000) int columns,
      @ForAll boolean half) {
    DType dtype = half ? DType.FLOAT16 : DType.FLOAT32;
    Parameter matrix =
        Parameter.of(NDArray.ones(Shape.of(), dtype).broadcastTo(Shape.of(rows, columns)));
    Parameter scalar = Parameter.of(NDArray.ones(Shape.of(), DType.FLOAT64));
    Adam adam =
        Adam.builder(Map.of("m", matrix, "s", scalar)).learningRate(0.25).clipNorm(1e4).build();
    LossScaler scaler = LossScaler.builder().initialScale(4).build();

    scaler.backward(lossWithGradient(matrix, NDArray.arange(columns).add(1)));
    scaler.backward(lossWithGradient(scalar, NDArray.scalar(-300.0)));
    scaler.step(adam);

    assertThat(matrix.data().sub(0.75).abs().gt(1e-5).any().item()).isZero();
    assertValues(scalar.data(), 1e-6, 1.25);
  }

  /** Whatever the gradient, LAMB moves a parameter by the rate times the parameter's norm. */
  @Property(tries = 20, seed = "1")
  void lambStepsInProportionToTheWeights(@ForAll @IntRange(max = 30_000) int size) {
    Rng.seed(size);
    NDArray before = Rng.normal(size).mul(1e15);
    Parameter weight = Parameter.of(before.copy());
    Lamb lamb = Lamb.builder(Map.of("w", weight)).learningRate(0.25).weightDecay(0).build();

    lossWithGradient(weight, Rng.normal(size)).backward();
    lamb.step();

    double norm = before.to(DType.FLOAT64).norm().item();
    assertValues(weight.data().sub(before).to(DType.FLOAT64).norm(), 1e-6 * norm, 0.25 * norm);
  }

  @Test
  void lambCopesWithNormsOfZero() {
    Weight zeros = new Weight(DType.FLOAT32, 0, 0);
    Lamb lamb =
        Lamb.builder(Map.of("zeros", zeros.w, "still", layer.w))
            .learningRate(0.5)
            .weightDecay(0)
            .build();

    zeros.loss(3, -4).backward();
    layer.loss(0, 0).backward();
    lamb.step();

    assertValues(zeros.w.data(), 1e-6, -0.5, 0.5);
    assertValues(layer.w.data(), 0, 1, 2);
  }

  @Test
  void centeredRmsPropStaysFiniteUnderASteadyGradient() {
    Parameter weight = Parameter.of(NDArray.zeros(100));
    RmsProp rmsProp = RmsProp.builder(Map.of("w", weight)).alpha(0.3).centered(true).build();

    for (int step = 0; step < 40; step++) {
      lossWithGradient(weight, NDArray.arange(100).mul(0.37)).backward();
      rmsProp.step();
    }

    assertThat(weight.data().isFinite().all().item()).isOne();
  }

  @Test
  void clippingByValuePassesNaNOn() {
    Sgd clipped = Sgd.builder(layer.parameters()).learningRate(1).clipValue(3).build();

    layer.loss(Double.NaN, -7).backward();
    clipped.step();

    assertThat(layer.w.data().toDoubleArray()).containsExactly(Double.NaN, 5);
  }

  @Test
  void overlappingGroupsCombineAndTheLaterWins() {
    Weight both = new Weight(DType.FLOAT32, 1);
    Weight neither = new Weight(DType.FLOAT32, 1);
    Sgd grouped =
        Sgd.builder(Map.of("body.w", layer.w, "body.bias", both.w, "head.w", neither.w))
            .learningRate(step -> step.add(1))
            .weightDecay(1)
            .group(name -> name.startsWith("body"), g -> g.rateMultiplier(0.5).weightDecay(2))
            .group(name -> name.endsWith("bias"), g -> g.weightDecay(0))
            .build();

    layer.loss(1, 1).backward();
    both.loss(1).backward();
    neither.loss(1).backward();
    grouped.step();

    assertValues(layer.w.data(), 0, -0.5, -0.5);
    assertValues(both.w.data(), 0, 0.5);
    assertValues(neither.w.data(), 0, -1);
    assertThat(grouped.learningRate()).isEqualTo(2);
    assertThat(grouped.learningRate(both.w)).isEqualTo(1);
  }

  @Test
  void badGroupsAreRefused() {
    Parameter stranger = new Weight(DType.FLOAT32, 1).w;
    Sgd.Builder builder = Sgd.builder(layer.parameters());

    assertRefused(() -> builder.group("typo"::equals, _ -> {}), "Sgd", "in a group is 0");
    assertRefused(() -> builder.group(List.of(stranger), _ -> {}), "(1)", "this optimizer's");
    assertRefused(() -> builder.group("w"::equals, g -> g.clipNorm(1)), "clipNorm is inside");
    assertRefused(
        () -> builder.group("w"::equals, g -> g.group("w"::equals, _ -> {})), "group is inside");
    assertRefused(
        () -> builder.group("w"::equals, g -> g.rateMultiplier(-1)), "rateMultiplier is -1");
    assertRefused(() -> builder.learningRate(2).build().learningRate(stranger), "this optimizer's");
    assertThat(builder.build().learningRate(layer.w)).isEqualTo(2);
  }

  @Test
  void parameterOnALeafSharesItsValuesAndGradient() {
    NDArray w = NDArray.of(new float[] {3}).requireGrad();
    Sgd own = Sgd.builder(Map.of("w", Parameter.of(w))).learningRate(0.25).build();

    try (var _ = Autograd.record()) {
      w.mul(w).sum().backward();
    }
    own.step();

    assertValues(w, 0, 1.5);
  }

  @Test
  void backwardAfterAStepChangedItsSavedWeightsThrows() {
    NDArray stale;
    try (var _ = Autograd.record()) {
      stale = layer.w.data().mul(layer.w.data()).sum();
    }
    layer.loss(1, 1).backward();
    sgd.step();

    assertRefused(stale::backward, "mul");
  }

  @Test
  void warnsOnceAboutATrainableParameterThatNeverHadAGradient() {
    Weight idle = new Weight(DType.FLOAT32, 7);
    Weight frozen = new Weight(DType.FLOAT32, 7);
    frozen.freeze();
    AdamW adam = AdamW.builder(Map.of("busy", layer.w, "idle", idle.w, "iced", frozen.w)).build();
    ByteArrayOutputStream log = new ByteArrayOutputStream();

    PrintStream original = System.err;
    System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
    try {
      layer.loss(1, 1).backward();
      adam.step();
      adam.step();
    } finally {
      System.setErr(original);
    }

    assertThat(log.toString(StandardCharsets.UTF_8))
        .containsOnlyOnce("idle")
        .doesNotContain("busy", "iced");
    assertValues(idle.w.data(), 0, 7);
  }

  @Test
  void momentsDecayToZeroNotToSubnormals() {
    Adam adam = Adam.builder(layer.parameters()).betas(0.75, 0.75).build();
    Sgd momentum = Sgd.builder(layer.parameters()).momentum(0.75).build();

    for (Optimizer optimizer : new Optimizer[] {adam, momentum}) {
      for (int step = 0; step < 400; step++) {
        layer.loss(step == 0 ? 1 : 0, 0).backward();
        optimizer.step();
      }
    }

    assertValues(adam.state().get("w.exp_avg"), 0, 0, 0);
    assertValues(adam.state().get("w.exp_avg_sq"), 0, 0, 0);
    assertValues(momentum.state().get("w.momentum_buffer"), 0, 0, 0);
  }

  @Test
  void stepFreesItsTemporariesAndTheGradientsWithoutAScope() {
    Memory memory = Memory.of(Device.cpu());
    Adam adam =
        Adam.builder(layer.parameters())
            .learningRate(Schedule.oneCycle(1, 9, 0.3))
            .clipNorm(1)
            .build();
    LossScaler scaler = new LossScaler();
    long live = 0;

    for (int step = 0; step < 200; step++) {
      live = step == 1 ? memory.liveBytes() : live;
      try (var _ = Scope.open()) {
        scaler.backward(layer.loss(1, 2));
      }
      scaler.step(adam);
    }

    assertThat(memory.liveBytes()).isLessThanOrEqualTo(live);
  }

  @Test
  void stepThatRunsOutOfMemoryCanBeRepeated() {
    Memory memory = Memory.of(Device.cpu());
    Parameter large = Parameter.of(NDArray.zeros(1 << 22));
    Sgd both = Sgd.builder(Map.of("a", layer.w, "b", large)).learningRate(1).momentum(0.5).build();
    try (var _ = Scope.open()) {
      layer.loss(1, 1).backward();
      lossWithGradient(large, NDArray.scalar(1.0)).backward();
    }
    memory.trim();

    memory.setLimit(memory.reservedBytes() + (1 << 20));
    try {
      assertRefused(both::step, "out of memory");
    } finally {
      memory.setLimit(Long.MAX_VALUE);
    }
    both.step();

    assertValues(layer.w.data(), 0, 0, 1);
    assertValues(large.data().mean(), 0, -1);
  }

  @Test
  @Tag("slow")
  void aStepOnHalvesThatRunsOutOfMemoryAtAnyPointChangesNothing() {
    Memory memory = Memory.of(Device.cpu());
    for (boolean compiled : new boolean[] {false, true}) {
      Parameter small = Parameter.of(NDArray.ones(3).to(DType.FLOAT16));
      Parameter large = Parameter.of(NDArray.ones(30_000).to(DType.BFLOAT16));
      Adam adam = Adam.builder(Map.of("a", small, "b", large)).build();
      LossScaler scaler = LossScaler.builder().initialScale(2).build();
      Graph graph =
          Graph.compile(
              _ -> {
                scaler.step(adam);
                return List.of();
              });
      Runnable step = compiled ? graph::call : () -> scaler.step(adam);
      for (long room = 1 << 16; room > 0; room /= 4) {
        try (var _ = Autograd.record()) {
          scaler.backward(small.data().sum().to(DType.FLOAT32).add(large.data().mean()));
        }
        Map<String, NDArray> before = adam.state();
        memory.trim();
        memory.setLimit(adam.stepCount() == 0 ? Long.MAX_VALUE : memory.reservedBytes() + room);
        try {
          step.run();
        } catch (CortadoException e) {
          memory.setLimit(Long.MAX_VALUE);
          assertIdentical(adam.state(), before);
        } finally {
          memory.setLimit(Long.MAX_VALUE);
          Reference.reachabilityFence(before);
        }
      }
      assertThat(adam.stepCount()).isBetween(2L, 8L);
    }
  }

  @Test
  void stateOfAnotherKindIsRefusedAndChangesNothing() {
    Adam adam = Adam.builder(layer.parameters()).build();
    layer.loss(1, 1).backward();
    adam.step();
    Map<String, NDArray> before = adam.state();
    Map<String, NDArray> other = Sgd.builder(layer.parameters()).momentum(0.9).build().state();

    assertRefused(
        () -> adam.load(other), "Adam.load", "Missing: w.exp_avg", "Unexpected: w.momentum_buffer");
    assertIdentical(adam.state(), before);
  }

  @Test
  void badSettingsAreRefused() {
    Map<String, Parameter> parameters = layer.parameters();

    assertRefused(() -> Sgd.builder(Map.of()), "Sgd", "number of parameters is 0");
    assertRefused(() -> Sgd.builder(parameters).learningRate(Double.NaN), "learningRate is NaN");
    assertRefused(() -> Sgd.builder(parameters).momentum(9), "momentum is 9");
    assertRefused(() -> Adam.builder(parameters).betas(0.9, 1), "Adam", "beta2 is 1", "[0, 1)");
    assertRefused(() -> AdamW.builder(parameters).epsilon(0), "AdamW", "epsilon is 0");
    assertRefused(() -> AdamW.builder(parameters).weightDecay(-1), "weightDecay is -1");
    assertRefused(() -> Adam.builder(parameters).clipNorm(0), "clipNorm is 0");
    assertRefused(() -> Lamb.builder(parameters).clipValue(-1), "Lamb", "clipValue is -1");
    assertRefused(() -> RmsProp.builder(parameters).alpha(1), "RmsProp", "alpha is 1");
    assertRefused(() -> AdaGrad.builder(parameters).initialSum(-1), "AdaGrad", "initialSum is -1");
    assertRefused(() -> AdaDelta.builder(parameters).rho(2), "AdaDelta", "rho is 2");
  }
}
