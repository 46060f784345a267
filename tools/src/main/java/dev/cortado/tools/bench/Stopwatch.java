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

/** Finds the median time of a step once the JIT compiler has done its work. */
final class Stopwatch {
  /**
   * How long to take.
   *
   * @param firstSteps how many steps run before the clock starts
   * @param round the stretch of the warm-up whose median is compared with those before it
   */
  record Plan(
      int firstSteps, Duration round, Duration maxWarmUp, Duration timed, int minTimedSteps) {
    static final Plan CPU = new Plan(0, ofSeconds(1), ofSeconds(40), ofSeconds(3), 10);

    /** The first steps compile CUDA kernels, and the others are far shorter than a CPU's. */
    static final Plan GPU = new Plan(3, ofMillis(500), ofSeconds(10), ofSeconds(1), 10);

    /** Its cases are many, and share most of their kernels. */
    static final Plan SWEEP = new Plan(0, ofMillis(200), ofSeconds(20), ofMillis(400), 10);

    static final Plan SMOKE = new Plan(3, ZERO, ZERO, ZERO, 2);

    static Plan of(Setting setting) {
      return setting.smoke() ? SMOKE : setting.onCpu() ? CPU : GPU;
    }
  }

  /** A step's median time, and its mean allocation on the Java heap, where boxed vectors go. */
  record Reading(double millis, long heapBytes) {}

  /** Times stay level while a long compilation runs, so one calm round proves little. */
  private static final int CALM_ROUNDS = 3;

  private static final double CALM_RATIO = 0.97;
  private static final double CALM_COMPILER_SHARE = 0.1;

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
    boolean known = compiler != null && compiler.isCompilationTimeMonitoringSupported();
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    return new Stopwatch(
        plan,
        System::nanoTime,
        () -> known ? compiler.getTotalCompilationTime() : 0,
        threads::getTotalThreadAllocatedBytes);
  }

  Reading measure(Runnable step) {
    for (int i = 0; i < plan.firstSteps; i++) {
      step.run();
    }
    warmUp(step);
    return measure(step, plan.timed, plan.minTimedSteps);
  }

  private Reading measure(Runnable step, Duration duration, int minSteps) {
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
    return new Reading(median, allocated / sorted.length);
  }

  /** Runs until, for some rounds in a row, times have not fallen and little has been compiled. */
  private void warmUp(Runnable step) {
    long begin = nanos.getAsLong();
    double best = Double.POSITIVE_INFINITY;
    int calmRounds = 0;
    while (calmRounds < CALM_ROUNDS && nanos.getAsLong() - begin < plan.maxWarmUp.toNanos()) {
      long compiledBefore = compilerMillis.getAsLong();
      double median = measure(step, plan.round, 1).millis();
      boolean compiling =
          compilerMillis.getAsLong() - compiledBefore > CALM_COMPILER_SHARE * plan.round.toMillis();
      calmRounds = compiling || median < best * CALM_RATIO ? 0 : calmRounds + 1;
      best = Math.min(best, median);
    }
  }
}
