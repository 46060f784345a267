package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.ops.Autocast;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Work on another thread during a block gives the right result or an error. */
class ModesAcrossThreadsTest {
  private final NDArray w = NDArray.ones(2, 2).requireGrad();
  private final NDArray x = NDArray.ones(2, 2);

  private static NDArray elsewhere(Supplier<NDArray> task) {
    return CompletableFuture.supplyAsync(task, Thread::startVirtualThread).join();
  }

  private static void refuses(ThrowingCallable call, String reason) {
    assertThatThrownBy(call)
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("another thread", reason);
  }

  @Test
  void unrecordedWorkIsRefusedOnAnyKindOfThread() {
    List<Executor> executors =
        List.of(ForkJoinPool.commonPool(), Thread::startVirtualThread, Thread.ofPlatform()::start);
    for (Executor executor : executors) {
      try (var _ = Autograd.record()) {
        NDArray term = CompletableFuture.supplyAsync(() -> w.mul(2).exp().get(0), executor).join();
        refuses(() -> term.add(w), "not recorded");
      }
    }
  }

  @Test
  void unrecordedWorkIsFollowedThroughWritesThreadsAndBlocks() {
    NDArray term;
    try (var _ = Autograd.record()) {
      NDArray total = NDArray.zeros(2, 2);
      elsewhere(() -> total.get(0).addInPlace(w.get(0)));
      refuses(() -> total.add(w), "not recorded");

      NDArray first = elsewhere(() -> w.mul(2));
      term = elsewhere(() -> first.add(1));
      refuses(() -> x.copy().assign(term), "not recorded");
    }
    try (var _ = Autograd.record()) {
      refuses(() -> term.add(w), "not recorded");
    }
  }

  @Test
  void tasksThatRecordGiveTheWholeGradient() {
    try (var _ = Autograd.record()) {
      List<NDArray> terms =
          IntStream.range(0, 16)
              .parallel()
              .mapToObj(
                  i -> {
                    try (var _ = Autograd.record()) {
                      return w.mul(i);
                    }
                  })
              .toList();
      NDArray.stack(terms, 0).sum().backward();
    }
    assertThat(w.grad().toDoubleArray()).containsOnly(120);
  }

  @Test
  void workThatAutocastWouldChangeIsRefused() {
    try (var _ = Autocast.to(DType.BFLOAT16)) {
      NDArray product = elsewhere(() -> x.matmul(x));
      refuses(product::relu, "not autocast");
      refuses(product::toFloatArray, "not autocast");
      assertThat(elsewhere(() -> x.add(x).sum()).mul(2).item()).isEqualTo(16);
    }
  }

  @Test
  void workThatTrainingModeWouldChangeIsRefused() {
    for (UnaryLayer layer : List.of(new Dropout(0.5), new BatchNorm(2))) {
      try (var _ = Autograd.training(true)) {
        refuses(elsewhere(() -> layer.forward(x))::sum, "not in training mode");
        assertThat(x.sum().item()).isEqualTo(4);
      }
    }
  }

  @Test
  void aParallelStreamThatReturnsJavaValuesCannotMixModes() {
    Dropout dropout = new Dropout(0.5);
    try (var _ = Autocast.to(DType.BFLOAT16)) {
      refuses(() -> onCallerAndPool(() -> x.matmul(x).dtype()), "autocast");
    }
    try (var _ = Autograd.training(true)) {
      refuses(() -> onCallerAndPool(() -> dropout.forward(x).sum().item()), "training mode");
      // Another thread's stream is none of this block's business.
      CompletableFuture.runAsync(
              () -> onCallerAndPool(() -> dropout.forward(x)), Thread.ofPlatform()::start)
          .join();
    }
  }

  /** Runs a task for both elements of a parallel stream, each on a thread of its own. */
  private static void onCallerAndPool(Supplier<?> task) {
    Phaser both = new Phaser(2);
    Thread caller = Thread.currentThread();
    IntStream.range(0, 2)
        .parallel()
        .forEach(
            _ -> {
              both.arriveAndAwaitAdvance();
              // A thread that has just found no such caller does not look again at once.
              for (int i = 0; i < (Thread.currentThread().equals(caller) ? 1 : 4); i++) {
                var _ = task.get();
                LockSupport.parkNanos(1_000_000);
              }
            });
  }

  @Test
  void aCompiledFunctionIsCheckedLikeAnEagerOne() {
    Graph tracked = Graph.compile(in -> List.of(in.getFirst().mul(w)));
    Graph constant = Graph.compile(in -> List.of(in.getFirst().exp()));
    for (int call = 0; call < 2; call++) {
      try (var _ = Autograd.record()) {
        NDArray term = elsewhere(() -> tracked.call(x).getFirst());
        refuses(() -> term.add(w), "not recorded");
        refuses(() -> constant.call(term), "not recorded");
        w.add(elsewhere(() -> constant.call(x).getFirst())).sum().backward();
      }
    }
    assertThat(List.of(tracked.captureCount(), constant.captureCount())).containsOnly(1L);
  }

  @Test
  void constantsFromOtherThreadsAreWelcome() {
    Sequential teacher = new Sequential(new Linear(2, 2), new Dropout(0.5));
    Sequential frozen = new Sequential(new Linear(2, 2), new Dropout(0.5), new BatchNorm(2));
    frozen.freeze();
    NDArray earlier = elsewhere(() -> teacher.forward(x));
    try (var _ = Autograd.record()) {
      NDArray whilePaused;
      try (var _ = Autograd.pause()) {
        whilePaused = elsewhere(() -> w.mul(2));
      }
      List<NDArray> constants =
          List.of(
              earlier,
              whilePaused,
              elsewhere(() -> frozen.forward(x)),
              elsewhere(() -> teacher.forward(x).detach().exp()),
              elsewhere(() -> teacher.forward(x)).detach(),
              elsewhere(() -> w.argmax(0)),
              elsewhere(
                  () -> {
                    try (var _ = Autograd.pause()) {
                      return teacher.forward(x);
                    }
                  }));
      constants.forEach(constant -> w.add(constant).sum().backward());
      assertThat(w.grad().toDoubleArray()).containsOnly(constants.size());
    }
  }

  @Test
  void aResultFromDuringOneStepIsAConstantInTheNext() {
    Linear teacher = new Linear(2, 2);
    NDArray target = x;
    for (int step = 0; step < 3; step++) {
      try (var _ = Autograd.record();
          var _ = Autocast.to(DType.BFLOAT16)) {
        w.sub(target).sum().backward();
        target = elsewhere(() -> teacher.forward(x));
      }
    }
    assertThat(w.grad().toDoubleArray()).containsOnly(3);
  }

  @Test
  void aLoaderMayRunATeacherDuringTheBlock() {
    Sequential teacher = new Sequential(new Linear(2, 2), new Dropout(0.5));
    try (var _ = Autograd.record();
        var _ = Autocast.to(DType.BFLOAT16);
        DataLoader<NDArray> loader =
            DataLoader.builder(
                    Collections.nCopies(3, x),
                    (List<NDArray> batch) -> teacher.forward(batch.getFirst()))
                .build()) {
      loader.forEach(target -> w.sub(target).sum().backward());
    }
    assertThat(w.grad().toDoubleArray()).containsOnly(3);
  }

  @Test
  void aBlockThatOnlyHandedOutWorkCountsAfterItsEnd() {
    NDArray product;
    try (var _ = Autocast.to(DType.FLOAT16)) {
      product = elsewhere(() -> x.matmul(x));
    }
    refuses(() -> product.add(1), "not autocast");
    refuses(product::toFloatArray, "not autocast");

    NDArray dropped;
    try (var _ = Autograd.training(true)) {
      dropped = elsewhere(() -> new Dropout(0.5).forward(x));
    }
    refuses(dropped::sum, "not in training mode");
  }

  @Test
  void workThatRanBesideABlockMayBeUsedAfterIt() {
    NDArray prefetched;
    try (var _ = Autocast.to(DType.FLOAT16)) {
      prefetched = elsewhere(() -> x.matmul(x));
      assertThat(x.matmul(x).dtype()).isEqualTo(DType.FLOAT16);
    }
    assertThat(prefetched.sum().item()).isEqualTo(8);
  }
}
