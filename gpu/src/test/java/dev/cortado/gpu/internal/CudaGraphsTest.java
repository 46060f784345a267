package dev.cortado.gpu.internal;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.gpu.internal.Gpus.assertClose;
import static dev.cortado.gpu.internal.Gpus.eighths;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.gpu.StandIn;
import dev.cortado.graph.Graph;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.ir.ProgramBuilder;
import dev.cortado.internal.kernel.Backend;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What CUDA graphs must get right as addresses change, threads meet and steps need the host. */
@ExtendWith(StandIn.class)
class CudaGraphsTest {
  /** Enough replays for addresses to settle and be recorded. */
  private static final int WARM_UP = 6;

  /** Six products, each of which reverses the rows, so that fusion leaves six steps. */
  private static final class Chain {
    final NDArray reversal = NDArray.of(new float[] {0, 1, 1, 0}, 2, 2).to(GPU);
    final Graph graph = Graph.compile(in -> List.of(apply(in.getFirst())));

    NDArray apply(NDArray x) {
      for (int i = 0; i < 6; i++) {
        x = reversal.matmul(x);
      }
      return x;
    }

    /** Calls the graph on a new array, and checks the result. */
    NDArray check(int value) {
      NDArray x = NDArray.of(new float[] {value, 1, 2, -value}, 2, 2);
      NDArray y = graph.call(x.to(GPU)).getFirst();
      assertClose("call " + value, y, x, 0, 0);
      return y;
    }
  }

  /** Collecting an earlier test's arrays in the middle of this one would move its buffers. */
  @BeforeEach
  void freeGarbage() {
    Memory.of(GPU).trim();
  }

  private static void inScopes(int times, IntConsumer work) {
    for (int i = 0; i < times; i++) {
      try (var _ = Scope.open()) {
        work.accept(i);
      }
    }
  }

  @Test
  void aLoopWithScopesTakesOneGraphLaunchAndHoldsNoMemory() {
    Chain chain = new Chain();
    inScopes(1, chain::check);
    long live = Memory.of(GPU).liveBytes();
    inScopes(WARM_UP, chain::check);
    assertThat(Memory.of(GPU).liveBytes()).isLessThanOrEqualTo(live);
    assertThat(Launches.of(() -> inScopes(5, chain::check))).isEqualTo(new Launches(5, 0));
  }

  @Tag("slow")
  @Test
  void kernelsWithScratchMemoryReplayInOneGraph() {
    UnaryOperator<NDArray> function =
        x -> {
          NDArray order = x.cumsum(0).argsort(0);
          return x.indexAdd(0, order.remainder(3), x).topK(0, 5).indices();
        };
    Graph graph = Graph.compile(in -> List.of(function.apply(in.getFirst())));
    IntConsumer call =
        i -> {
          NDArray x = eighths(FLOAT32, 2400).add(i % 3 - 1);
          assertClose("call " + i, graph.call(x.to(GPU)).getFirst(), function.apply(x), 0, 0);
        };
    inScopes(WARM_UP, call);
    assertThat(Launches.of(() -> inScopes(3, call))).isEqualTo(new Launches(3, 0));
  }

  @Test
  void aSelectionByAMaskReadsItAgainAtEachReplay() {
    Graph graph = Graph.compile(in -> List.of(in.getFirst().maskedSelect(in.getFirst().gt(0))));
    inScopes(
        WARM_UP,
        i -> {
          float[] values = {-1, -1, -1};
          values[i % 3] = i + 1;
          assertThat(graph.call(NDArray.of(values).to(GPU)).getFirst().item()).isEqualTo(i + 1);
        });
  }

  @Test
  void onlyStepsWhoseBuffersMoveAreLaunchedOneByOne() {
    Chain chain = new Chain();
    List<NDArray> results = new ArrayList<>();
    try (var _ = Scope.open()) {
      IntStream.range(0, 20).forEach(i -> results.add(chain.check(i)));
      for (int i = 0; i < results.size(); i++) {
        assertThat(results.get(i).toFloatArray()).containsExactly(i, 1, 2, -i);
      }
      assertThat(Launches.of(() -> chain.check(20))).isEqualTo(new Launches(1, 2));
    }
  }

  @Test
  void inputsThatTakeTurnsEachGetAGraph() {
    Chain chain = new Chain();
    NDArray batches = eighths(FLOAT32, 3, 2, 2);
    NDArray there = batches.to(GPU);
    IntConsumer call =
        i ->
            assertClose(
                "call " + i,
                chain.graph.call(there.get(i % 3)).getFirst(),
                batches.get(i % 3),
                0,
                0);
    inScopes(12, call);
    assertThat(Launches.of(() -> inScopes(6, call))).isEqualTo(new Launches(6, 0));
  }

  @Test
  void scratchMemoryIsNotSharedWithArraysMadeLater() {
    NDArray x = eighths(FLOAT32, 300);
    NDArray there = x.to(GPU);
    Graph graph = Graph.compile(in -> List.of(in.getFirst().sort(0).cumsum(0)));
    NDArray expected = x.sort(0).cumsum(0);
    IntConsumer call = _ -> assertClose("sums", graph.call(there).getFirst(), expected, 0, 0);
    inScopes(WARM_UP, call);
    try (var _ = Scope.open()) {
      List<NDArray> bystanders =
          IntStream.range(4, 15).mapToObj(i -> NDArray.ones(3L << i >> 3).to(GPU)).toList();
      inScopes(WARM_UP, call);
      bystanders.forEach(ones -> assertThat(ones.toFloatArray()).containsOnly(1));
    }
    Memory.of(GPU).trim();
    inScopes(WARM_UP, call);
    assertThat(Launches.of(() -> inScopes(1, call))).isEqualTo(new Launches(1, 0));
  }

  @Test
  void manyThreadsReplayOneGraph() {
    Chain chain = new Chain();
    IntStream.range(0, 4)
        .mapToObj(
            thread ->
                CompletableFuture.runAsync(
                    () -> inScopes(25, i -> chain.check(100 * thread + i)),
                    Thread::startVirtualThread))
        .toList()
        .forEach(CompletableFuture::join);
  }

  /** Returns five steps that each add 1 to a counter; the middle one does more first. */
  private static Runnable countingSteps(NDArray counter, Runnable more) {
    Backend backend = Backends.of(GPU);
    List<View> views = List.of(Array.viewOf(counter));
    ProgramBuilder builder = new ProgramBuilder();
    builder.output(builder.input(FLOAT32).add(1), FLOAT32);
    Kernel increment = new Kernel.Map(builder.build(), views, views);
    Runnable plain = backend.prepare(increment);
    Runnable middle =
        () -> {
          more.run();
          plain.run();
        };
    return backend.join(
        Collections.nCopies(5, increment), List.of(plain, plain, middle, plain, plain));
  }

  @Test
  void aCaptureDoesNotSwallowAnotherThreadsWork() {
    NDArray counter = NDArray.zeros(1).to(GPU);
    NDArray other = NDArray.zeros(1).to(GPU);
    AtomicInteger calls = new AtomicInteger();
    Runnable elsewhere =
        () -> assertThat(other.addInPlace(other.add(1)).item()).isEqualTo((1 << calls.get()) - 1);
    Runnable steps =
        countingSteps(
            counter,
            () -> {
              calls.incrementAndGet();
              CompletableFuture.runAsync(elsewhere, Thread::startVirtualThread).join();
            });
    inScopes(5, _ -> steps.run());
    assertThat(counter.item()).isEqualTo(25);
    assertThat(calls).as("a plain run and a capture").hasValue(2);
    assertThat(other.item()).isEqualTo(3);
  }

  @Test
  void aStepThatUploadsStaysOutsideEvenIfItDidNotAtFirst() {
    NDArray counter = NDArray.zeros(1).to(GPU);
    NDArray latest = NDArray.zeros(1).to(GPU);
    float[] run = {0};
    Runnable steps =
        countingSteps(
            counter,
            () -> {
              if (run[0] > 0) {
                Backends.of(GPU).upload(MemorySegment.ofArray(run), Array.viewOf(latest).address());
              }
            });
    for (int i = 0; i < 5; i++) {
      run[0] = i;
      steps.run();
      assertThat(latest.item()).isEqualTo(i);
    }
    assertThat(counter.item()).isEqualTo(25);
    assertThat(Launches.of(steps)).isEqualTo(new Launches(2, 1));
  }

  @Test
  void aBadIndexInAGraphThrowsAtTheNextReadAndStopsUpdates() {
    NDArray table = NDArray.of(new float[] {1, 2, 3}).to(GPU);
    NDArray index = NDArray.of(new int[] {1}).to(GPU);
    NDArray total = NDArray.zeros(1).to(GPU);
    Graph graph = Graph.compile(_ -> List.of(total.addInPlace(table.take(0, index))));
    inScopes(WARM_UP, _ -> graph.call());
    index.fill(3);
    inScopes(2, _ -> graph.call());
    assertThatThrownBy(total::item).hasMessageContaining("index 3 is out of range");
    assertThat(total.item()).isEqualTo(2 * WARM_UP);
    index.fill(2);
    assertThat(Launches.of(() -> inScopes(1, _ -> graph.call()))).isEqualTo(new Launches(1, 0));
    assertThat(total.item()).isEqualTo(2 * WARM_UP + 3);
  }

  @Test
  void kernelsAreLaunchedOneByOneIfTheDriverRefusesOrASettingSaysSo() {
    try (var _ = Gpus.setting("graphs", false)) {
      Chain chain = new Chain();
      inScopes(WARM_UP, chain::check);
      assertThat(Launches.of(() -> inScopes(1, chain::check))).isEqualTo(new Launches(0, 6));
    }
    try (var _ = StandIn.plant("graphs refused")) {
      Chain chain = new Chain();
      inScopes(WARM_UP, chain::check);
      assertThat(Launches.of(() -> inScopes(1, chain::check))).isEqualTo(new Launches(0, 6));
    }
  }

  @Test
  void graphsAreFewAndAreFreedWithTheirFunction() throws InterruptedException {
    long before = liveGraphsAfterCollecting(0);
    callWithManyInputs(before);
    assertThat(liveGraphsAfterCollecting(before)).isLessThanOrEqualTo(before);
  }

  private static void callWithManyInputs(long before) {
    Chain chain = new Chain();
    NDArray batches = NDArray.ones(Shape.of(40, 2, 2), FLOAT32).to(GPU);
    inScopes(120, i -> chain.graph.call(batches.get(i / 3)));
    assertThat(StandIn.liveGraphs() - before).isBetween(1L, 4L);
  }

  private static long liveGraphsAfterCollecting(long wanted) throws InterruptedException {
    for (int attempt = 0; attempt < (wanted == 0 ? 3 : 500); attempt++) {
      System.gc();
      Thread.sleep(10);
      if (StandIn.liveGraphs() <= wanted) {
        break;
      }
    }
    return StandIn.liveGraphs();
  }
}
