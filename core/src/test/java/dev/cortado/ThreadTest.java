package dev.cortado;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Callers on other threads, and the pool's own threads. The time limit only ends a hang. */
@Timeout(300)
class ThreadTest {
  private static final int COUNT = 400_000;

  private final int threads = Cpu.threads();
  private final NDArray ones = NDArray.ones(COUNT);

  @BeforeEach
  void useHelpers() {
    Cpu.setThreads(3);
  }

  @AfterEach
  void restore() {
    Cpu.setThreads(threads);
  }

  /** Long enough to be shared among threads. */
  private double work() {
    try (var _ = Scope.open()) {
      return ones.add(ones).sum().item();
    }
  }

  @ParameterizedTest(name = "virtual {0}")
  @ValueSource(booleans = {false, true})
  void manyCallersAtOnceGetTheirOwnResults(boolean virtual) throws Exception {
    try (ExecutorService callers =
        virtual ? Executors.newVirtualThreadPerTaskExecutor() : Executors.newFixedThreadPool(8)) {
      for (Future<Double> result :
          callers.invokeAll(Collections.<Callable<Double>>nCopies(64, this::work))) {
        assertThat(result.get()).isEqualTo(2.0 * COUNT);
      }
    }
  }

  @Test
  void anInterruptedCallerGetsItsResultAndKeepsItsFlag() {
    Thread.currentThread().interrupt();
    double result = work();
    assertThat(Thread.interrupted()).isTrue();
    assertThat(result).isEqualTo(2.0 * COUNT);
    assertThat(work()).isEqualTo(2.0 * COUNT);
  }

  /**
   * A rare pair of types gives a new kernel, which goes through its empty calls and pauses here.
   */
  @Test
  void aKernelThatIsWarmingUpUpdatesEachElementOnce() {
    Thread.currentThread().interrupt();
    try (var _ = Scope.open()) {
      NDArray sums = NDArray.zeros(Shape.of(COUNT), DType.INT64);
      NDArray step = ones.to(DType.INT8);
      for (int i = 0; i < 20; i++) {
        sums.subInPlace(step);
      }
      assertThat(sums.min().item()).isEqualTo(sums.max().item()).isEqualTo(-20);
    } finally {
      assertThat(Thread.interrupted()).isTrue();
    }
  }

  @Test
  void anErrorOnAnyThreadOfThePoolReachesTheCaller() {
    NDArray indices = NDArray.zeros(Shape.of(400, 1000), DType.INT32);
    indices.get(-1, -1).fill(1000);
    assertThatThrownBy(() -> ones.reshape(400, 1000).gather(1, indices))
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith("gather: index 1000 is out of range");
    assertThat(work()).isEqualTo(2.0 * COUNT);
  }

  @Test
  void aReleaseThatRacesWithAKernelGivesTheRightResultOrAnError() {
    for (int round = 0; round < 40; round++) {
      NDArray shared = ones.copy();
      CompletableFuture<Double> reader =
          CompletableFuture.supplyAsync(() -> sumUntilReleased(shared));
      for (int wait = round % 4; wait >= 0; wait--) {
        work();
      }
      shared.release();
      // The freed block would be the first to be reused.
      NDArray.zeros(COUNT).release();
      assertThat(reader.join()).isEqualTo(COUNT);
    }
  }

  private static double sumUntilReleased(NDArray array) {
    double sum = COUNT;
    try {
      while (sum == COUNT) {
        sum = array.sum().item();
      }
    } catch (CortadoException e) {
      assertThat(e).hasMessageContaining("released");
    }
    return sum;
  }

  @Test
  void poolThreadsAreDaemonsThatParkWhenIdleEvenAfterAnInterrupt() throws InterruptedException {
    work();
    List<Thread> pool =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("cortado-cpu-"))
            .toList();
    assertThat(pool).hasSizeGreaterThanOrEqualTo(2).allMatch(Thread::isDaemon);
    pool.forEach(Thread::interrupt);
    while (!pool.stream()
        .allMatch(t -> t.getState() == Thread.State.WAITING && !t.isInterrupted())) {
      Thread.sleep(1);
    }
    assertThat(work()).isEqualTo(2.0 * COUNT);
  }
}
