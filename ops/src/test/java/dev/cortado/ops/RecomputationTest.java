package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** The second run of a checkpointed function is the first one's function, or backward throws. */
class RecomputationTest {
  /** Checks a function that multiplies by something, whose gradient at 1 is thus its value. */
  private static void assertRepeats(UnaryOperator<NDArray> function) {
    NDArray x = NDArray.ones(8, 8).requireGrad();
    NDArray y;
    try (var _ = Autograd.record()) {
      y = Autograd.checkpoint(function, x);
    }
    CompletableFuture.runAsync(() -> y.backward(NDArray.ones(8, 8))).join();
    assertThat(x.grad().toFloatArray()).isEqualTo(y.toFloatArray());
  }

  @Test
  void everyGeneratorRepeatsItsDrawsAndMovesOnce() {
    Generator own = Generator.of(1);
    Rng.seed(2);
    assertRepeats(
        x -> Functional.dropout(x, 0.5).mul(own.nextInt(1000)).mul(Rng.generator().nextFloat()));
    assertThat(List.of(own.position(), Rng.generator().position())).containsExactly(1L, 2L);
  }

  @Test
  void anotherThreadMayDrawFromTheGeneratorMeanwhile() {
    Generator shared = Generator.of(1);
    Rng.setGenerator(shared);
    assertRepeats(
        x -> {
          CompletableFuture.runAsync(shared::nextLong, Thread::startVirtualThread).join();
          return Functional.dropout(x, 0.5);
        });
  }

  @Test
  void nestedCheckpointsRepeatOnAThreadThatWasNeverSeeded() {
    UnaryOperator<NDArray> drop = x -> Functional.dropout(x, 0.5);
    CompletableFuture.runAsync(
            () ->
                assertRepeats(
                    x -> drop.apply(Autograd.checkpoint(drop, x)).mul(Rng.generator().nextFloat())),
            Thread::startVirtualThread)
        .join();
  }

  @Test
  void cachesScratchAndLogsAreNoChange() {
    AtomicReference<NDArray> cache = new AtomicReference<>();
    List<Double> log = new ArrayList<>();
    assertRepeats(
        x -> {
          if (cache.get() == null) {
            cache.set(NDArray.ones(8).cumsum(0).leaveScopes());
            log.add(x.sum().item());
          }
          NDArray scratch = NDArray.zeros(8).fill(2);
          scratch.slice(0, 1, 3).addInPlace(1);
          return x.mul(cache.get()).mul(scratch);
        });
    assertThat(log).containsExactly(64.0);
  }

  @Test
  void anyOtherChangeThrowsAndLeavesNoGradient() {
    NDArray[] masks = {NDArray.ones(4), NDArray.zeros(4)};
    NDArray steps = NDArray.ones(1);
    Random foreign = new Random(1);
    Map<String, BiFunction<NDArray, Integer, NDArray>> functions =
        Map.of(
            "a number", (x, run) -> x.mul(2 + run),
            "an operator", (x, run) -> run == 0 ? x.sin() : x.tanh(),
            "an axis", (x, run) -> x.cumsum(run),
            "a slice", (x, run) -> x.slice(0, run, run + 2),
            "a rate", (x, run) -> Functional.dropout(x, 0.25 * (1 + run)),
            "another array", (x, run) -> x.mul(masks[run]),
            "a detach", (x, run) -> x.mul(run == 0 ? x : x.detach()),
            "its own state", (x, _) -> x.mul(steps.addInPlace(1)),
            "a factory", (x, run) -> x.mul(NDArray.full(Shape.of(4), run, DType.FLOAT32)),
            "a JDK generator", (x, _) -> x.mul(NDArray.of(foreign.doubles(4).toArray())));
    functions.forEach(
        (change, function) -> {
          // At 0 most of these give the same values, and only their gradients differ.
          NDArray x = NDArray.zeros(4, 4).requireGrad();
          AtomicInteger runs = new AtomicInteger();
          try (var _ = Autograd.record()) {
            NDArray y = Autograd.checkpoint(v -> function.apply(v, runs.getAndIncrement()), x);
            assertThatThrownBy(y.sum()::backward, change)
                .isInstanceOf(CortadoException.class)
                .hasMessageContaining(change.equals("its own state") ? "in place" : "second run");
          }
          assertThat(x.hasGrad()).isFalse();
        });
  }
}
