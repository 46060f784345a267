package dev.cortado.models.text;

import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.models.ModelFiles;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Embeds texts of random lengths on eight threads, and prints the memory in use 20 times. The
 * arguments are MODEL and SECONDS. It runs on Linux.
 */
final class EmbeddingSoak {
  private static final List<String> WORDS =
      List.of("the cat sat on a mat while 12 unbelievable zebras crossed Zürich .".split(" "));

  private EmbeddingSoak() {}

  public static void main(String[] arguments)
      throws IOException, InterruptedException, ExecutionException {
    Embedder embedder = Embedder.load(ModelFiles.resolve(arguments[0])).withTruncation();
    long seconds = Long.parseLong(arguments[1]);
    AtomicBoolean running = new AtomicBoolean(true);
    LongAdder embedded = new LongAdder();
    List<Future<?>> workers = new ArrayList<>();
    try (ExecutorService threads = Executors.newFixedThreadPool(8)) {
      for (int seed = 0; seed < 8; seed++) {
        Random random = new Random(seed);
        Runnable work =
            () -> {
              while (running.get()) {
                // Like most callers, this leaves its results to the garbage collector.
                embedded.add(embedder.embed(texts(random)).size(0));
              }
            };
        workers.add(threads.submit(work));
      }
      try {
        System.out.println("seconds    texts  resident MiB  pool MiB  heap MiB  classes");
        for (int step = 1; step <= 20; step++) {
          Thread.sleep(seconds * 50);
          System.out.printf(
              "%7d %8d %13d %9d %9d %8d%n",
              seconds * step / 20,
              embedded.sum(),
              residentKibibytes() >> 10,
              Memory.of(Device.cpu()).reservedBytes() >> 20,
              Runtime.getRuntime().totalMemory() >> 20,
              ManagementFactory.getClassLoadingMXBean().getLoadedClassCount());
        }
      } finally {
        running.set(false);
      }
      for (Future<?> worker : workers) {
        worker.get();
      }
    }
  }

  private static List<String> texts(Random random) {
    return Stream.generate(() -> text(random)).limit(random.nextInt(1, 17)).toList();
  }

  private static String text(Random random) {
    return random
        .ints(random.nextInt(1 << random.nextInt(2, 9)), 0, WORDS.size())
        .mapToObj(WORDS::get)
        .collect(Collectors.joining(" "));
  }

  private static long residentKibibytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }
}
