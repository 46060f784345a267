package com.example;

import static com.example.MyOperators.SWISH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.GradientCheck;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.CustomOperator;
import dev.cortado.ops.OperatorCall;
import dev.cortado.ops.Operators;
import dev.cortado.ops.Rng;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.DoubleRange;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Operators written outside Cortado, with the public API alone. */
class CustomOperatorTest {
  private final NDArray x = NDArray.of(new float[] {1, 2}).requireGrad();

  private static CustomOperator.Builder<Void> mine(String signature) {
    return CustomOperator.builder("mine", signature)
        .forward(call -> call.input(0).mul(2))
        .gradient((call, _) -> call.outputGradient(0).mul(2))
        .sample(() -> List.of(Rng.normal(2)));
  }

  private static void refuses(ThrowingCallable call, String start, String... parts) {
    assertThatThrownBy(call)
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith(start)
        .hasMessageContainingAll(parts);
  }

  private static void backward(CustomOperator<?> operator, NDArray... inputs) {
    try (var _ = Autograd.record()) {
      operator.apply(inputs).sum().backward();
    }
  }

  @Property(tries = 5, seed = "1")
  void aRuleOfOperatorsIsDifferentiatedTwice(@ForAll @DoubleRange(min = -2, max = 2) double beta) {
    assertThat(SWISH.with(beta).apply(NDArray.of(new double[] {3})).item())
        .isCloseTo(3 / (1 + Math.exp(-3 * beta)), within(1e-12));
    GradientCheck.of(in -> SWISH.with(beta).apply(in.get(0)), x).secondOrder().run().orThrow();
  }

  @Test
  void bothFunctionsMayBePlainJavaWhichTheCheckerFindsToHaveNoSecondDerivative() {
    CustomOperator<Void> sine =
        mine("x -> y")
            .forward(
                call ->
                    NDArray.of(
                        Arrays.stream(call.input(0).toDoubleArray()).map(Math::sin).toArray()))
            .gradient(
                (call, _) ->
                    NDArray.of(
                            Arrays.stream(call.input(0).toDoubleArray()).map(Math::cos).toArray())
                        .mul(call.outputGradient(0)))
            .build();
    GradientCheck check = GradientCheck.of(in -> sine.apply(in.get(0)), x);
    assertThat(check.run().passed()).isTrue();
    assertThat(check.secondOrder().run().passed()).isFalse();
  }

  @Test
  void theGradientMayBeAutomaticOrAbsent() {
    CustomOperator<Void> square =
        mine("x -> y").forward(call -> call.input(0).pow(2)).automaticGradient().build();
    GradientCheck.of(in -> square.apply(in.get(0)), x).secondOrder().run().orThrow();
    NDArray weight = NDArray.ones(2).requireGrad();
    try (var _ = Autograd.record()) {
      assertThat(mine("x -> y").noGradient().build().apply(x).requiresGrad()).isFalse();
      mine("x -> y").forward(_ -> weight.detach()).build().apply(x).sum().backward();
    }
    assertThat(weight.hasGrad()).isFalse();
    backward(square, weight);
    assertThat(weight.grad().toFloatArray()).containsExactly(2, 2);
  }

  @Test
  void severalOutputsOfMixedTypesAndBroadcastInputs() {
    CustomOperator<Void> operator =
        mine("a,b->place, sum, product")
            .forwardAll(
                call -> {
                  NDArray sum = call.input(0).add(call.input(1));
                  return List.of(sum.argmax(), sum, call.input(0).mul(call.input(1)));
                })
            .gradient(
                (call, input) ->
                    call.outputGradient(2).mul(call.input(1 - input)).add(call.outputGradient(1)))
            .build();
    for (int output : new int[] {1, 2}) {
      GradientCheck.of(
              in -> operator.applyAll(in.get(0), in.get(1)).get(output),
              x,
              NDArray.of(new float[] {3, 4, 5}, 3, 1))
          .secondOrder()
          .run()
          .orThrow();
    }
  }

  @Test
  void autocastCastsTheInputsAndStaysOutOfTheFunctions() {
    Function<OperatorCall<Void>, NDArray> dot = call -> call.input(0).matmul(call.input(0));
    try (var _ = Autocast.to(DType.FLOAT16)) {
      NDArray square = NDArray.ones(2, 2);
      assertThat(mine("x -> y").forward(dot).build().apply(square).dtype())
          .isEqualTo(DType.FLOAT32);
      assertThat(SWISH.apply(x.to(DType.FLOAT16)).dtype()).isEqualTo(DType.FLOAT32);
      CustomOperator<Void> lowered = mine("x -> y").halfPrecision().build();
      assertThat(lowered.apply(x).dtype()).isEqualTo(DType.FLOAT16);
      backward(lowered, x);
    }
    assertThat(x.grad().dtype()).isEqualTo(DType.FLOAT32);
    assertThat(x.grad().toFloatArray()).containsExactly(2, 2);
  }

  @Test
  void returningTheInputLeavesItsPlaceOnTheTape() {
    CustomOperator<Void> reversal =
        mine("x -> y")
            .forward(call -> call.input(0))
            .gradient((call, _) -> call.outputGradient(0).neg())
            .build();
    try (var _ = Autograd.record()) {
      reversal.apply(x).mul(3).add(x).sum().backward();
      reversal.apply(x).release();
    }
    assertThat(x.grad().toFloatArray()).containsExactly(-2, -2);
    assertThat(x.isReleased()).isFalse();
  }

  @Test
  void aGradientThatIsReturnedAgainAndAgainIsNeverWrittenTo() {
    NDArray constant = NDArray.ones(2);
    CustomOperator<Void> operator = mine("x -> y").gradient((_, _) -> constant).build();
    for (int step = 0; step < 2; step++) {
      try (var _ = Autograd.record()) {
        operator.apply(x).add(operator.apply(x)).sum().backward();
      }
    }
    assertThat(x.grad().toFloatArray()).containsExactly(4, 4);
    assertThat(constant.toFloatArray()).containsExactly(1, 1);
  }

  @Test
  void aBadForwardFunctionGetsANamedError() {
    refusesForward(_ -> null, "returned null");
    refusesForward(call -> released(call.input(0)), "returned a released array");
    refusesForward(call -> call.input(1), "asked for input 1; expected 0 to 0");
    refusesForward(call -> call.output(0), "gradient rule alone");
    refusesForward(call -> call.input(0).add(NDArray.ones(3)), "add: ");
    refusesForward(call -> call.input(0).add((NDArray) null), "add: b is null");
    refusesForward(call -> call.input(0).detach().mulInPlace(1), "changed input 0 in place");
    refusesForward(_ -> List.<NDArray>of().getFirst(), "threw java.util.NoSuchElementException");
    refuses(() -> mine("x -> y, z").build().apply(x), "mine: ", "returned 1 arrays");
    refuses(() -> mine("x -> y").build().apply(x, x), "mine: ", "got 2 arrays");
    backward(mine("x -> y").build(), x);
    assertThat(x.grad().toFloatArray()).containsExactly(2, 2);
  }

  private static NDArray released(NDArray array) {
    array.release();
    return array;
  }

  private void refusesForward(Function<OperatorCall<Void>, NDArray> forward, String part) {
    refuses(() -> backward(mine("x -> y").forward(forward).build(), x), "mine: ", part);
    refuses(
        () -> backward(mine("x -> y").forward(forward).automaticGradient().build(), x),
        "mine: ",
        part);
  }

  @Test
  void aBadRuleGetsANamedErrorAndChangesNoGradient() {
    refusesRule(_ -> null, "returned null");
    refusesRule(_ -> Arrays.asList((NDArray) null), "returned null for input 0");
    refusesRule(_ -> List.of(x, x), "returned 2 gradients; expected 1");
    refusesRule(_ -> List.of(NDArray.ones(1)), "returned float32 (1) for input 0");
    refusesRule(_ -> List.of(NDArray.ones(2, 2)), "expected a float type and the shape (2)");
    refusesRule(_ -> List.of(NDArray.arange(2)), "returned int64 (2)");
    refusesRule(call -> List.of(released(call.input(0))), "a released array");
    refusesRule(call -> List.of(call.output(0).detach().mulInPlace(2)), "changed output 0");
    assertThat(x.hasGrad()).isFalse();
  }

  private void refusesRule(Function<OperatorCall<Void>, List<NDArray>> rule, String part) {
    refuses(
        () -> backward(mine("x -> y").jointGradient(rule).build(), x), "backward of mine: ", part);
  }

  @Test
  void onlyWhatTheRuleReadsMustBeUnchanged() {
    NDArray doubled;
    NDArray swished;
    try (var _ = Autograd.record()) {
      doubled = mine("x -> y").build().apply(x).sum();
      swished = SWISH.apply(x).sum();
    }
    x.addInPlace(1);
    doubled.backward();
    refuses(swished::backward, "backward of my_swish: ", "changed in place");
  }

  @Test
  void aNaNIsLaidAtTheOperatorsDoor() {
    CustomOperator<Void> root =
        mine("x -> y").forward(call -> call.input(0).sqrt().mul(0)).automaticGradient().build();
    try (var _ = Autograd.detectNaN()) {
      refuses(() -> root.apply(x.neg()), "mine: ", "produced NaN");
      refuses(() -> backward(root, NDArray.zeros(1).requireGrad()), "backward of ", "sqrt in mine");
    }
  }

  @Test
  void aFailedStepIsNamedAndFreesWhatEarlierStepsSaved() {
    CustomOperator<Void> broken =
        mine("x -> y")
            .forward(call -> call.input(0).exp().add(NDArray.ones(7)))
            .automaticGradient()
            .build();
    Memory memory = Memory.of(Device.cpu());
    memory.trim();
    long before = memory.liveBytes();
    try (var _ = Scope.open()) {
      refuses(() -> backward(broken, NDArray.ones(1000).requireGrad()), "mine: add: ", "(7)");
    }
    assertThat(memory.liveBytes()).isEqualTo(before);
  }

  @Test
  void callsInAScopeLeaveNothingWhetherOrNotTheyFail() {
    Memory memory = Memory.of(Device.cpu());
    CustomOperator<Void> broken = mine("x -> y, z").build();
    memory.trim();
    long before = memory.liveBytes();
    for (int i = 0; i < 100; i++) {
      try (var _ = Scope.open()) {
        backward(SWISH, x);
        x.clearGrad();
        refuses(() -> backward(broken, x), "mine: ", "expected");
      }
    }
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void registeringListsItOnceUnderANewNameWithSamplesThatFit() {
    Operators.register(SWISH);
    Operators.register(SWISH.with(2.0));
    assertThat(Operators.names()).containsOnlyOnce("my_swish");
    assertThat(Operators.signature("my_swish")).isEqualTo("x -> y");
    assertThat(Operators.isDifferentiable("my_swish")).isTrue();
    refuses(() -> Operators.register(mine("a, b -> y").build()), "mine: ", "a sample has 1 arrays");
    CustomOperator.Builder<Void> add = CustomOperator.builder("add", "x -> y");
    refuses(add::build, "operator add", "no forward function");
    refuses(add.forward(call -> call.input(0))::build, "operator add", "no choice of gradient");
    refuses(add.noGradient()::build, "operator add", "no sample");
    refuses(
        () -> Operators.register(add.sample(() -> List.of(x)).build()), "an operator", "already");
    for (String signature : List.of("x", "-> y", "x ->", "x..., y -> z", "x -> y, _z")) {
      refuses(() -> mine(signature), "mine: ", "expected the form");
    }
  }
}
