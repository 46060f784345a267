package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** A custom operator gives the right derivative, or throws. */
class CustomOperatorGradientTest {
  private final NDArray x = NDArray.scalar(3.0).requireGrad();
  private final NDArray w = NDArray.scalar(5.0).requireGrad();

  private static CustomOperator.Builder<Void> operator(UnaryOperator<NDArray> forward) {
    return CustomOperator.builder("mine", "x -> y")
        .forward(call -> forward.apply(call.input(0)))
        .sample(() -> List.of(NDArray.ones(1)));
  }

  private static CustomOperator<Void> operator(
      UnaryOperator<NDArray> forward, UnaryOperator<NDArray> slope) {
    return operator(forward)
        .gradient((call, _) -> call.outputGradient(0).mul(slope.apply(call.input(0))))
        .build();
  }

  @Test
  void aTrackedArrayThatIsNoInputIsRefusedWhileRecording() {
    List<UnaryOperator<NDArray>> uses =
        List.of(v -> v.mul(w), v -> v.mul(w.item()), v -> v.copy().mulInPlace(w), _ -> w);
    for (UnaryOperator<NDArray> use : uses) {
      CustomOperator<Void> operator = operator(use, _ -> w);
      assertThat(operator.apply(x).item()).isIn(15.0, 5.0);
      try (var _ = Autograd.record()) {
        for (NDArray input : List.of(x, x.detach())) {
          assertThatThrownBy(() -> operator.apply(input))
              .isInstanceOf(CortadoException.class)
              .hasMessageContainingAll("mine", "is not an input");
        }
      }
    }
  }

  @Test
  void aClosedOverArrayMayBeDetachedOrDifferentiatedAutomatically() {
    try (var _ = Autograd.record()) {
      operator(v -> v.mul(w.detach()), _ -> w.detach()).apply(x).backward();
      operator(v -> v.mul(w)).automaticGradient().build().apply(x).backward();
    }
    assertThat(List.of(x.grad().item(), w.grad().item())).containsExactly(10.0, 3.0);
  }

  @Test
  void aRuleThatLeavesTheTapeHasAFirstDerivativeAndNoSecond() {
    AtomicReference<NDArray> aside = new AtomicReference<>();
    UnaryOperator<NDArray> square =
        v -> {
          aside.set(v.mul(2).leaveScopes());
          return v.mul(v);
        };
    CustomOperator<Void> twice = operator(v -> v.mul(2)).noGradient().build();
    Map<String, UnaryOperator<NDArray>> slopes =
        Map.of(
            "read values", v -> NDArray.scalar(2 * v.item()),
            "detach()", v -> v.detach().add(v),
            "no gradient", twice::apply,
            "put aside", _ -> aside.get(),
            "paused",
                v -> {
                  try (var _ = Autograd.pause()) {
                    return v.mul(2);
                  }
                });
    slopes.forEach(
        (exit, slope) -> {
          try (var _ = Autograd.record()) {
            NDArray first = Autograd.gradient(operator(square, slope).apply(x), x);
            assertThat(first.item()).isEqualTo(6);
            assertThat(Autograd.gradient(first.mul(w), w).item()).isEqualTo(6);
            assertThatThrownBy(() -> Autograd.gradient(first, x))
                .isInstanceOf(CortadoException.class)
                .hasMessageContainingAll("mine", exit, "first derivatives only");
          }
        });
  }

  @Test
  void aRuleOfOperatorsHasHigherDerivativesThoughItsForwardFunctionIsJava() {
    CustomOperator<Void> cube =
        operator(
            v -> NDArray.scalar(Math.pow(v.item(), 3)),
            v -> NDArray.where(v.gt(0), v.mul(v).mul(3), NDArray.zerosLike(v)));
    try (var _ = Autograd.record()) {
      assertThat(Autograd.gradient(Autograd.gradient(cube.apply(x), x), x).item()).isEqualTo(18);
    }
  }

  @Test
  void anAutomaticGradientOfPlainJavaThrows() {
    var inJava = operator(v -> NDArray.scalar(2 * v.item())).automaticGradient().build();
    try (var _ = Autograd.record()) {
      assertThatThrownBy(inJava.apply(x).add(x)::backward)
          .isInstanceOf(CortadoException.class)
          .hasMessageContainingAll("mine", "no operators to follow");
    }
  }

  @Test
  void whatTheForwardFunctionLeavesForTheRuleGivesNoSecondDerivative() {
    double[] number = {0};
    NDArray[] array = new NDArray[1];
    List<CustomOperator<Void>> squares =
        List.of(
            operator(
                v -> {
                  number[0] = 2 * v.item();
                  return v.mul(v);
                },
                _ -> NDArray.scalar(number[0])),
            operator(
                    v -> {
                      array[0] = v.mul(2).leaveScopes();
                      return v.mul(v);
                    })
                .gradient((call, _) -> call.outputGradient(0).mul(array[0]))
                .build(),
            StaticSlope.SQUARE);
    for (CustomOperator<Void> square : squares) {
      try (var _ = Autograd.record()) {
        NDArray first = Autograd.gradient(square.apply(x), x);
        assertThat(first.item()).isEqualTo(6);
        assertThatThrownBy(() -> Autograd.gradient(first.add(x), x))
            .hasMessageContaining("first derivatives only");
      }
    }
  }
}
