package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.Device;
import dev.cortado.Memory;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.LongAccumulator;
import java.util.function.ToLongFunction;

/**
 * Eight threads serve one model while a ninth trains another. They rest between rounds, so that
 * memory is measured with nothing in flight.
 */
final class Soak {
  private static final int SERVERS = 8;
  private static final int ROUNDS = 10;

  // In each round. They let the shortest run learn, and make every kind of call while it warms up.
  private static final int LEAST_STEPS = 12;
  private static final int LEAST_REQUESTS = 3;

  private static final long MIB = 1 << 20;

  /** Bytes after a round. The pool's reserve is the most that it was during the round. */
  private record Usage(
      long live, long reserved, long heap, long resident, long residentElsewhere) {}

  private final Memory memory = Memory.of(Device.cpu());
  private final LongAccumulator mostReserved = new LongAccumulator(Math::max, 0);
  private final SoakService service = new SoakService();
  private final SoakTraining training = new SoakTraining();

  private Soak() {}

  /** Takes the number of seconds, and prints a line for each round. */
  public static void main(String[] arguments) throws Exception {
    new Soak().run(Duration.ofSeconds(Long.parseLong(arguments[0])));
  }

  private void run(Duration length) throws Exception {
    List<Usage> rounds = new ArrayList<>();
    System.out.println("round   served   steps  live KiB  reserved MiB  heap KiB  resident MiB");
    try (ExecutorService threads = Executors.newFixedThreadPool(SERVERS + 1)) {
      while (rounds.size() < ROUNDS) {
        runRound(threads, System.nanoTime() + length.toNanos() / ROUNDS);
        Usage usage = measure();
        rounds.add(usage);
        System.out.printf(
            "%5d %8d %7d %9d %13d %9d %13d%n",
            rounds.size(),
            service.served(),
            training.steps(),
            usage.live >> 10,
            usage.reserved >> 20,
            usage.heap >> 10,
            usage.resident >> 20);
      }
    }
    assertFlat("live bytes", rounds, Usage::live, 0);
    assertFlat("the heap", rounds, Usage::heap, 4 * MIB);
    // The JIT's code and its working memory are resident too.
    assertFlat("resident bytes outside the pool", rounds, Usage::residentElsewhere, 64 * MIB);
    for (Usage usage : rounds) {
      assertThat(usage.reserved).as("reserved bytes").isLessThan(2 * usage.live + 1024 * MIB);
    }
    training.assertLearntAsItDoesAlone();
  }

  private void runRound(ExecutorService threads, long end)
      throws InterruptedException, ExecutionException {
    List<Future<?>> running = new ArrayList<>();
    running.add(threads.submit(() -> repeat(training::step, LEAST_STEPS, end)));
    for (int i = 0; i < SERVERS; i++) {
      running.add(threads.submit(() -> repeat(service::serveAndCheck, LEAST_REQUESTS, end)));
    }
    for (Future<?> each : running) {
      each.get();
    }
  }

  private void repeat(Runnable call, int least, long end) {
    for (long calls = 0; calls < least || System.nanoTime() < end; calls++) {
      call.run();
      mostReserved.accumulate(memory.reservedBytes());
    }
  }

  private Usage measure() throws IOException {
    // The first collection finds the arrays, and the second frees the pool's records of them.
    System.gc();
    long live = memory.liveBytes();
    System.gc();
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    long resident = residentBytes();
    long elsewhere = Math.max(0, resident - memory.reservedBytes());
    return new Usage(live, mostReserved.getThenReset(), heap, resident, elsewhere);
  }

  /** Returns 0 where the system does not tell. */
  private static long residentBytes() throws IOException {
    Path status = Path.of("/proc/self/status");
    if (!Files.exists(status)) {
      return 0;
    }
    return Files.readAllLines(status).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
        .sum();
  }

  /** The first half of the rounds is the warm-up, which sets the level for the second. */
  private static void assertFlat(
      String what, List<Usage> rounds, ToLongFunction<Usage> bytes, long allowance) {
    long level = rounds.stream().limit(ROUNDS / 2).mapToLong(bytes).max().orElseThrow();
    long later = rounds.stream().skip(ROUNDS / 2).mapToLong(bytes).max().orElseThrow();
    assertThat(later).as(what).isLessThanOrEqualTo(level + allowance);
  }
}
