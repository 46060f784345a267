package dev.cortado.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.Checkpoint;
import dev.cortado.nn.Sequential;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** In local mode, tasks share the test's static fields. */
class RepeatabilityTest {
  private static final Queue<List<Integer>> BATCHES = new ConcurrentLinkedQueue<>();
  private static final AtomicInteger CALLS = new AtomicInteger();

  @TempDir Path folder;

  @BeforeEach
  void forgetEarlierTests() {
    BATCHES.clear();
    CALLS.set(0);
  }

  @Test
  void eachEpochUsesEverySampleOnceInANewOrder() {
    var builder = Nets.trainer(LocalSpark.points(21, 0, 6), Nets::plain, RepeatabilityTest::noting);
    try (var trainer = builder.localSteps(4).build()) {
      assertThat(trainer.stepsPerEpoch()).isEqualTo(6);
      List<Set<List<Integer>>> epochs = new ArrayList<>();
      while (trainer.epoch() < 2) {
        BATCHES.clear();
        assertThat(trainer.runEpoch().samples()).isEqualTo(27);
        assertThat(BATCHES.stream().flatMap(List::stream).sorted())
            .containsExactlyElementsOf(IntStream.range(0, 27).boxed().toList());
        epochs.add(Set.copyOf(BATCHES));
      }
      assertThat(epochs).hasSize(2).doesNotHaveDuplicates();
    }
  }

  @Test
  void bucketsPutLikeLengthsTogether() {
    var builder = Nets.trainer(LocalSpark.points(6), Nets::plain, RepeatabilityTest::noting);
    Nets.after(1, builder.bucketBy(point -> -point.id()).shuffle(false).localSteps(2));
    assertThat(BATCHES).containsExactly(List.of(5, 4, 3, 2), List.of(1, 0));
  }

  @Test
  void theSeedAndThePartitionsContentsFixTheResult() {
    List<List<Point>> reversed =
        Point.partitions(9, 7).stream().map(points -> List.copyOf(points.reversed())).toList();
    double[] result = Nets.after(4, noisy(LocalSpark.points(9, 7), true));
    assertThat(Nets.after(4, noisy(Point.toRdd(LocalSpark.context(), reversed), true)))
        .containsExactly(result);
    assertThat(Nets.after(4, noisy(LocalSpark.points(9, 7), true).seed(4))).isNotEqualTo(result);
  }

  @Test
  void everyStepOfEveryPartitionHasDrawsOfItsOwn() {
    BatchLoss<Sequential, Point> loss =
        (model, batch, device) -> {
          BATCHES.add(List.of(Rng.generator().nextInt()));
          return Nets.loss(model, batch, device);
        };
    Nets.after(4, Nets.trainer(LocalSpark.points(12, 12), Nets::plain, loss).localSteps(2));
    assertThat(BATCHES).hasSize(12).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRetriedTaskChangesNothing(boolean local) {
    BatchLoss<Sequential, Point> flaky =
        (model, batch, device) -> {
          NDArray losses = Nets.loss(model, batch, device);
          if (CALLS.incrementAndGet() == 4) {
            losses.sum().backward();
            throw new IOException("a passing fault");
          }
          return losses;
        };
    JavaRDD<Point> points = LocalSpark.points(9, 7);
    assertThat(Nets.after(4, noisy(points, local, flaky)))
        .containsExactly(Nets.after(4, noisy(points, local)));
    assertThat(CALLS.get()).isGreaterThan(4);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRunResumedWithinAnEpochHasTheBitsOfAnUnbrokenOne(boolean local) {
    Path file = saveAfter(3, noisy(LocalSpark.points(18, 7), local));
    try (var resumed = noisy(LocalSpark.points(18, 7), local).seed(99).build()) {
      resumed.checkpoint().load(file);
      Nets.run(resumed, 4);
      assertThat(Nets.values(resumed.model()))
          .containsExactly(Nets.after(7, noisy(LocalSpark.points(18, 7), local)));
    }
  }

  @Test
  void thePartitionsMayChangeOnlyBetweenEpochs() {
    try (var other = Nets.trainer(LocalSpark.points(4, 4, 4)).build()) {
      Path within = saveAfter(1, Nets.trainer(LocalSpark.points(6, 6)));
      assertThatThrownBy(() -> other.checkpoint().load(within))
          .isInstanceOf(CortadoException.class)
          .hasMessageContaining("in the middle of an epoch");
      other.checkpoint().load(saveAfter(2, Nets.trainer(LocalSpark.points(6, 6))));
      assertThat(other.epoch()).isOne();
      assertThat(other.runEpoch().samples()).isEqualTo(12);
    }
  }

  @Test
  void otherSettingsAreRefusedUnlessAllowed() {
    Path file = saveAfter(1, Nets.trainer(LocalSpark.points(4)));
    var other =
        Nets.trainer(LocalSpark.points(4))
            .optimizer((model, _) -> Nets.adam(model, 7))
            .autocast(DType.BFLOAT16)
            .localSteps(2);
    try (var trainer = other.build()) {
      assertThatThrownBy(() -> trainer.checkpoint().load(file))
          .hasMessageContainingAll(
              "autocast was 'float32'",
              "total_steps=28.0",
              "was 'exact' and is now '2 local steps'");
    }
    try (var trainer = other.allowChangedSettings(true).build()) {
      trainer.checkpoint().load(file);
      assertThat(trainer.epoch()).isOne();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aDivergedRoundThrowsAndLeavesTheDriverFinite(boolean local) {
    BatchLoss<Sequential, Point> loss =
        (model, batch, device) ->
            Nets.loss(model, batch, device).mul(batch.getFirst().id() == 4 ? Double.NaN : 1);
    var builder = Nets.trainer(LocalSpark.points(8, 8), Nets::plain, loss).shuffle(false);
    try (var trainer = (local ? builder.localSteps(1) : builder).build()) {
      trainer.runRound();
      double[] before = Nets.values(trainer.model());
      assertThatThrownBy(trainer::runRound).hasMessageContaining("diverged in step 1 of epoch 0");
      assertThat(Nets.values(trainer.model())).containsExactly(before);
    }
  }

  @Test
  void oneProcessCanGoOnFromTheCheckpoint() {
    Path file = saveAfter(1, Nets.trainer(LocalSpark.points(8)).shuffle(false));
    OneProcess process = new OneProcess(Nets::plain, Nets::adam, 2, DType.FLOAT32);
    Checkpoint.of("model", process.model).with("optimizer", process.optimizer).load(file);
    process.step(OneProcess.batch(Point.partitions(8).getFirst(), 4, 1));
    OneProcess unbroken =
        OneProcess.onJoinedBatches(Point.partitions(8), 4, 2, Nets::adam, DType.FLOAT32);
    assertThat(Nets.values(process.model))
        .containsExactly(Nets.values(unbroken.model), within(1e-6));
  }

  @Test
  void partitionsAreReadOnceAndModelsAreKept() {
    JavaRDD<Point> counted = LocalSpark.points(5, 5).filter(_ -> CALLS.incrementAndGet() > 0);
    ModelFactory<Sequential> noted =
        () -> {
          BATCHES.add(List.of());
          return Nets.plain();
        };
    Nets.after(6, Nets.trainer(counted, noted, Nets::loss));
    assertThat(CALLS).hasValue(10);
    assertThat(BATCHES).as("the driver's and one for each thread").hasSizeBetween(2, 3);
    assertThat(LocalSpark.context().getPersistentRDDs()).isEmpty();
  }

  private Path saveAfter(int rounds, SparkTrainer.Builder<Sequential, Point> builder) {
    Path file = folder.resolve("run.safetensors");
    try (var trainer = builder.build()) {
      Nets.run(trainer, rounds);
      trainer.checkpoint().save(file);
    }
    return file;
  }

  private static SparkTrainer.Builder<Sequential, Point> noisy(
      JavaRDD<Point> points, boolean local) {
    return noisy(points, local, Nets::loss);
  }

  /** Shuffles, drops out, scales the loss and rounds at random. */
  private static SparkTrainer.Builder<Sequential, Point> noisy(
      JavaRDD<Point> points, boolean local, BatchLoss<Sequential, Point> loss) {
    var builder =
        Nets.trainer(points, Nets::withDropout, loss)
            .autocast(DType.FLOAT16)
            .transferType(DType.BFLOAT16);
    return local ? builder.localSteps(4) : builder;
  }

  private static NDArray noting(Sequential model, List<Point> batch, Device device) {
    BATCHES.add(batch.stream().map(Point::id).toList());
    return Nets.loss(model, batch, device);
  }
}
