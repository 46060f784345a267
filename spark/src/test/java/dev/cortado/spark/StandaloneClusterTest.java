package dev.cortado.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.nn.Sequential;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Trains on separate processes, with Kryo, which is stricter than Spark's default serializer. */
@Timeout(value = 15, unit = TimeUnit.MINUTES)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Tag("slow")
class StandaloneClusterTest {
  private static final int STEPS = 20;
  private static final List<List<Point>> PARTITIONS = Point.partitions(50, 37);

  @TempDir static Path home;
  private static StandaloneCluster cluster;
  private static JavaSparkContext context;

  @TempDir Path notes;

  @BeforeAll
  static void start() throws IOException, InterruptedException {
    LocalSpark.stop();
    cluster = new StandaloneCluster(home);
    context =
        new JavaSparkContext(
            cluster.start().set("spark.serializer", "org.apache.spark.serializer.KryoSerializer"));
  }

  @AfterAll
  static void stop() {
    try (var _ = cluster) {
      if (context != null) {
        context.stop();
      }
    }
  }

  @Test
  @Order(1)
  void exactModeMatchesOneProcess() {
    String folder = notes.toString();
    ModelFactory<Sequential> model =
        () -> {
          // This throws if a process builds a second model.
          Files.createFile(Path.of(folder, Long.toString(ProcessHandle.current().pid())));
          return Nets.plain();
        };
    var builder = Nets.trainer(Point.toRdd(context, PARTITIONS), model, Nets::loss).shuffle(false);
    assertMatchesOneProcess(Nets.after(STEPS, builder));
    assertThat(executorIds()).hasSize(2).allMatch(this::isNoted);
  }

  @Test
  @Order(2)
  void itStillDoesWhenAnExecutorIsKilledMidway() throws IOException, InterruptedException {
    var builder =
        Nets.trainer(Point.toRdd(context, PARTITIONS), Nets::plain, noting(notes.toString()));
    try (var trainer = builder.shuffle(false).build()) {
      Nets.run(trainer, STEPS / 2);
      Files.createFile(notes.resolve("hang"));
      CompletableFuture<TrainingReport> round = CompletableFuture.supplyAsync(trainer::runRound);
      Path hanging = notes.resolve("hanging");
      cluster.await("a task to hang", () -> Files.exists(hanging));
      long victim = Long.parseLong(Files.readString(hanging));
      cluster.executors().stream()
          .filter(p -> p.pid() == victim)
          .findAny()
          .orElseThrow()
          .destroyForcibly();
      assertThat(round.join().samples()).isEqualTo(4);
      Nets.run(trainer, STEPS / 2 - 1);
      assertMatchesOneProcess(Nets.values(trainer.model()));

      cluster.await(
          "the next executor to get a partition",
          () -> {
            trainer.runRound();
            return executorIds().size() == 2 && executorIds().stream().allMatch(this::isNoted);
          });
      assertThat(executorIds()).doesNotContain(victim);
    }
  }

  @Test
  @Order(3)
  void localStepsAfterAShuffleHaveTheBitsOfLocalMode() {
    double[] onCluster = localSteps(context);
    context.stop();
    assertThat(localSteps(LocalSpark.context())).containsExactly(onCluster);
  }

  /** Kryo cannot send a record, so the shuffle moves the points' numbers. */
  private static double[] localSteps(JavaSparkContext spark) {
    List<Point> all = PARTITIONS.stream().flatMap(List::stream).toList();
    JavaRDD<Point> points =
        spark.parallelize(all.stream().map(Point::id).toList(), 4).repartition(2).map(all::get);
    var builder = Nets.trainer(points, Nets::withDropout, Nets::loss).localSteps(5);
    return Nets.after(4, builder.transferType(DType.BFLOAT16));
  }

  /** Notes each process that it runs in, and hangs in the one that deletes the file "hang". */
  private static BatchLoss<Sequential, Point> noting(String folder) {
    return (model, batch, device) -> {
      String process = Long.toString(ProcessHandle.current().pid());
      Files.writeString(Path.of(folder, process), "");
      NDArray losses = Nets.loss(model, batch, device);
      if (Files.deleteIfExists(Path.of(folder, "hang"))) {
        Files.move(
            Files.writeString(Path.of(folder, "draft"), process), Path.of(folder, "hanging"));
        Thread.sleep(Duration.ofMinutes(15));
      }
      return losses;
    };
  }

  private static void assertMatchesOneProcess(double[] weights) {
    OneProcess expected =
        OneProcess.onJoinedBatches(PARTITIONS, 4, STEPS, Nets::adam, DType.FLOAT32);
    assertThat(weights).containsExactly(Nets.values(expected.model), within(1e-5));
  }

  private static List<Long> executorIds() {
    return cluster.executors().stream().map(ProcessHandle::pid).toList();
  }

  private boolean isNoted(long process) {
    return Files.exists(notes.resolve(Long.toString(process)));
  }
}
