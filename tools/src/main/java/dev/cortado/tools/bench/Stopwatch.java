package dev.cortado.tools.bench;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import com.sun.management.ThreadMXBean;
import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/** Measures the median time of a step after JIT warm-up. */
final class Stopwatch {
  /**
   * The durations of warm-up and measurement.
   *
   * @param firstSteps the untimed steps before warm-up starts
   * @param round the length of one warm-up round, whose median is compared with earlier rounds'
   */
  record Plan(
      int firstSteps, Duration round, Duration maxWarmUp, Duration timed, int minTimedSteps) {
    static final Plan CPU = new Plan(0, ofSeconds(1), ofSeconds(40), ofSeconds(3), 10);

    /** The first steps compile CUDA kernels, and later ones are much shorter than on a CPU. */
    static final Plan GPU = new Plan(3, ofMillis(300), ofSeconds(4), ofMillis(500), 5);

    /** One operator on a GPU has little Java code to compile. */
    static final Plan GPU_OPERATOR = new Plan(3, ofMillis(70), ofSeconds(1), ofMillis(200), 10);

    /** Short rounds: the sweep has many cases, and they share most of their kernels. */
    static final Plan SWEEP = new Plan(0, ofMillis(200), ofSeconds(20), ofMillis(400), 10);

    static final Plan SMOKE = new Plan(3, ZERO, ZERO, ZERO, 2);

    static Plan of(BenchConfig config) {
      return config.smoke() ? SMOKE : config.onCpu() ? CPU : GPU;
    }
  }

  /** A step's median time and mean heap allocation, which reveals boxed Vector API values. */
  record Timing(double millis, long heapBytes) {}

  /** Timings also plateau during a long JIT compilation, so one stable round is not enough. */
  private static final int STABLE_ROUNDS = 3;

  private static final double STABLE_RATIO = 0.97;
  private static final double STABLE_JIT_FRACTION = 0.1;

  private final Plan plan;
  private final LongSupplier nanos;
  private final LongSupplier compilerMillis;
  private final LongSupplier heapBytes;

  Stopwatch(Plan plan, LongSupplier nanos, LongSupplier compilerMillis, LongSupplier heapBytes) {
    this.plan = plan;
    this.nanos = nanos;
    this.compilerMillis = compilerMillis;
    this.heapBytes = heapBytes;
  }

  static Stopwatch ofSystem(Plan plan) {
    CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
    boolean supported = compiler != null && compiler.isCompilationTimeMonitoringSupported();
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    return new Stopwatch(
        plan,
        System::nanoTime,
        () -> supported ? compiler.getTotalCompilationTime() : 0,
        threads::getTotalThreadAllocatedBytes);
  }

  Timing measure(Runnable step) {
    for (int i = 0; i < plan.firstSteps; i++) {
      step.run();
    }
    warmUp(step);
    return measure(step, plan.timed, plan.minTimedSteps);
  }

  private Timing measure(Runnable step, Duration duration, int minSteps) {
    LongStream.Builder times = LongStream.builder();
    long heapBefore = heapBytes.getAsLong();
    long begin = nanos.getAsLong();
    long now = begin;
    for (int steps = 0; steps < minSteps || now - begin < duration.toNanos(); steps++) {
      long start = nanos.getAsLong();
      step.run();
      now = nanos.getAsLong();
      times.add(now - start);
    }
    long allocated = heapBytes.getAsLong() - heapBefore;
    long[] sorted = times.build().sorted().toArray();
    double median = (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2e6;
    return new Timing(median, allocated / sorted.length);
  }

  /** Runs until several consecutive rounds show no speedup and little JIT activity. */
  private void warmUp(Runnable step) {
    long begin = nanos.getAsLong();
    double best = Double.POSITIVE_INFINITY;
    int stableRounds = 0;
    while (stableRounds < STABLE_ROUNDS && nanos.getAsLong() - begin < plan.maxWarmUp.toNanos()) {
      long compiledBefore = compilerMillis.getAsLong();
      double median = measure(step, plan.round, 1).millis();
      boolean compiling =
          compilerMillis.getAsLong() - compiledBefore > STABLE_JIT_FRACTION * plan.round.toMillis();
      stableRounds = compiling || median < best * STABLE_RATIO ? 0 : stableRounds + 1;
      best = Math.min(best, median);
    }
  }
}
