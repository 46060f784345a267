package dev.cortado.graph;

import static dev.cortado.graph.Fixtures.unary;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A capture runs its large kernels late, which must change nothing but the peak of memory. */
class CaptureMemoryTest {
  private static final int SIZE = 1 << 20;
  private static final long BYTES = 4L * SIZE;

  private final Scope scope = Scope.open();
  private final Memory memory = Memory.of(Device.cpu());
  private final NDArray ones = NDArray.ones(SIZE);

  @AfterEach
  void release() {
    memory.setLimit(Long.MAX_VALUE);
    scope.close();
  }

  private static NDArray plus(NDArray x, int count) {
    NDArray y = x;
    for (int i = 0; i < count; i++) {
      y = y.add(1);
    }
    return y;
  }

  private void assertEverywhere(UnaryOperator<NDArray> function, double expected) {
    NDArray y = unary(function).assumingConstantState().call(ones).getFirst();
    assertThat(List.of(y.min().item(), y.max().item())).containsOnly(expected);
  }

  @Test
  void temporariesAreFreedAfterTheirLastUse() {
    long before = memory.liveBytes();
    memory.resetPeakBytes();
    assertEverywhere(x -> plus(NDArray.concat(plus(x, 20).split(0, SIZE / 2), 0), 20), 41);

    assertThat(memory.peakBytes() - before).isLessThan(6 * BYTES);
    assertThat(memory.liveBytes() - before).isLessThan(2 * BYTES);
  }

  @Test
  void soAreThoseOfARareShapeThatRunsEagerly() {
    Graph graph = unary(x -> plus(x, 30).take(0, NDArray.of(new int[] {0})).add(1));
    for (int size = 1; size <= 64; size++) {
      graph.call(NDArray.ones(size));
    }
    long before = memory.liveBytes();
    memory.resetPeakBytes();

    assertThat(graph.call(ones).getFirst().item()).isEqualTo(32);
    assertThat(graph.lastCapture().reason()).contains("rare");
    assertThat(memory.peakBytes() - before).isLessThan(6 * BYTES);
  }

  @Test
  void aKernelReadsWhatWasThereBeforeALaterWrite() {
    NDArray state = NDArray.ones(SIZE);
    assertEverywhere(
        x -> {
          NDArray early = plus(x, 8);
          NDArray sum = early.add(state);
          early.addInPlace(early);
          state.fill(100);
          return sum.add(early).add(state);
        },
        10 + 18 + 100);
  }

  @Test
  void anotherThreadWaitsForTheValues() {
    assertEverywhere(
        x -> {
          NDArray y = plus(x, 8);
          return y.add(CompletableFuture.supplyAsync(() -> y.max().item()).join());
        },
        18);
  }

  @Test
  void aBadIndexThrowsWhereItIsUsed() {
    assertEverywhere(
        x -> {
          NDArray y = plus(x, 8);
          assertThatThrownBy(() -> y.take(0, NDArray.of(new int[] {SIZE})))
              .isInstanceOf(CortadoException.class);
          return y;
        },
        9);
  }

  @Test
  void runningOutOfMemoryLeavesNothingBehind() {
    memory.trim();
    long before = memory.liveBytes();
    memory.setLimit(memory.reservedBytes() + 8 * BYTES);
    Graph graph = unary(x -> plus(x, 8).tile(16));
    assertThatThrownBy(() -> graph.call(ones)).hasMessageContaining("out of memory");

    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
    assertEverywhere(x -> plus(x, 8), 9);
  }
}
