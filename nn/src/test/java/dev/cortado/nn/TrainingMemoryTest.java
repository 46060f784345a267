package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Rng;
import java.lang.ref.Reference;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** 20,000 steps of mixed-precision training on batches of varying length. */
@Tag("slow")
class TrainingMemoryTest {
  private static final int STEPS = 20_000;
  private static final int WARM_UP = 1_000;
  private static final long MIB = 1 << 20;

  static final class Model extends Layer {
    final Lstm lstm = child("lstm", Lstm.builder(4, 8).bidirectional(true).build());
    final Linear head = child("head", new Linear(16, 3));
  }

  private final Memory memory = Memory.of(Device.cpu());
  private final Random random = new Random(1);
  private final LossScaler scaler = new LossScaler();
  private Model model;
  private Optimizer optimizer;

  @BeforeEach
  void build() {
    Rng.seed(1);
    model = new Model();
    optimizer =
        AdamW.builder(model.parameters())
            .learningRate(Schedule.oneCycle(1e-2, STEPS, 0.1))
            .clipNorm(5)
            .build();
  }

  @Test
  void float16SavesLittleMoreThanHalfTheBytesForTheBackwardPass() {
    Lstm lstm = Lstm.builder(40, 128).layers(2).bidirectional(true).build();
    Linear head = new Linear(256, 29);
    NDArray x = Rng.normal(100, 32, 40);
    NDArray lengths = NDArray.of(IntStream.range(0, 32).map(i -> 100 - 50 * i / 31).toArray());
    NDArray labels = NDArray.full(Shape.of(32, 20), 1, DType.INT32);
    NDArray labelLengths = NDArray.full(Shape.of(32), 20, DType.INT32);
    LongSupplier saved =
        () -> {
          long before = memory.liveBytes();
          NDArray loss;
          try (Scope scope = Scope.open();
              var _ = Autograd.record()) {
            NDArray logits = head.forward(lstm.forward(x, lengths).output());
            loss = scope.keep(Ctc.loss(logits, labels, lengths, labelLengths).mean());
          }
          try {
            return memory.liveBytes() - before;
          } finally {
            Reference.reachabilityFence(loss);
          }
        };
    memory.trim();
    long full = saved.getAsLong();
    memory.trim();
    try (var _ = Autocast.to(DType.FLOAT16)) {
      long half = saved.getAsLong();
      assertThat((double) half / full).isBetween(0.5, 0.6);
    }
  }

  @Test
  void scopedLoopAllocatesNothingAfterWarmUp() {
    train(WARM_UP, this::scopedStep);
    long heap = heapAfterCollection();
    long allocations = memory.nativeAllocations();
    long live = memory.liveBytes();

    train(STEPS - WARM_UP, this::scopedStep);

    assertThat(memory.nativeAllocations()).isEqualTo(allocations);
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(live);
    assertThat(heapAfterCollection()).isLessThan(heap + 8 * MIB);
    assertThat(scopedStep()).isLessThan(0.1);
  }

  @Test
  void loopWithoutScopesStaysWithinItsBound() {
    memory.trim();
    long bound = 2 * (memory.reservedBytes() + MIB) + 1024 * MIB;
    long heap = heapAfterCollection();

    train(
        STEPS,
        () -> {
          step();
          // Garbage that adds up to five times the bound, as a larger model's steps would leave.
          NDArray.zeros(1 << 16);
          assertThat(memory.reservedBytes()).isLessThan(bound);
        });

    assertThat(step()).isLessThan(0.1);
    long live = memory.liveBytes();
    for (int attempt = 0; attempt < 50 && live > bound - 1024 * MIB; attempt++) {
      System.gc();
      memory.trim();
      live = memory.liveBytes();
    }
    assertThat(live).as("bytes still reachable").isLessThanOrEqualTo(bound - 1024 * MIB);
    assertThat(heapAfterCollection()).isLessThan(heap + 32 * MIB);
  }

  private static void train(int steps, Runnable step) {
    for (int i = 0; i < steps; i++) {
      step.run();
    }
  }

  private double scopedStep() {
    try (var _ = Scope.open()) {
      return step();
    }
  }

  private double step() {
    int frames = random.nextInt(3, 13);
    NDArray x = Rng.normal(frames, 2, 4);
    NDArray lengths = NDArray.of(new int[] {random.nextInt(3, frames + 1), frames});
    NDArray labels = NDArray.of(new int[] {1, 2, 1, 2}, 2, 2);
    NDArray loss;
    try (var _ = Autograd.record();
        var _ = Autocast.to(DType.FLOAT16)) {
      NDArray logits = model.head.forward(model.lstm.forward(x, lengths).output());
      loss = Ctc.loss(logits, labels, lengths, NDArray.of(new int[] {2, 2})).mean();
    }
    scaler.backward(loss);
    scaler.step(optimizer);
    return loss.item();
  }

  private static long heapAfterCollection() {
    System.gc();
    return Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
  }
}
