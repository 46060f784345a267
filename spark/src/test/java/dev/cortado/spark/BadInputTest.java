package dev.cortado.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.Adam;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.Test;

class BadInputTest {
  private static final AtomicBoolean BROKEN = new AtomicBoolean();
  private static final AtomicInteger READS = new AtomicInteger();

  @Test
  void anExceptionReachesTheDriverAndLeavesTheTrainerAsItWas() {
    BatchLoss<Sequential, Point> loss =
        (model, batch, device) -> {
          if (BROKEN.get() && batch.getFirst().id() >= 8) {
            throw new IllegalStateException("the label is missing");
          }
          return Nets.loss(model, batch, device);
        };
    var builder = Nets.trainer(LocalSpark.points(8, 8), Nets::plain, loss);
    try (var trainer = builder.build()) {
      trainer.runRound();
      BROKEN.set(true);
      assertThatThrownBy(trainer::runRound)
          .isInstanceOf(CortadoException.class)
          .hasMessage(
              "SparkTrainer: cannot take step 1 of epoch 0: the loss function in partition 1"
                  + " failed: java.lang.IllegalStateException: the label is missing")
          .hasRootCauseInstanceOf(IllegalStateException.class);
      BROKEN.set(false);
      trainer.runRound();
      assertThat(Nets.values(trainer.model())).containsExactly(Nets.after(2, builder));
    }
  }

  @Test
  void anExceptionThatCannotBeSerializedKeepsItsMessage() {
    assertLossRefused(
        (_, _, _) -> {
          throw new HoldsAThread();
        },
        "no such speaker");
  }

  private static final class HoldsAThread extends RuntimeException {
    @SuppressWarnings("UnusedVariable") // It is here to make serialization fail.
    final Thread thread = Thread.currentThread();

    HoldsAThread() {
      super("no such speaker");
    }
  }

  @Test
  void aLossOfTheWrongKindIsNamed() {
    assertLossRefused((_, _, _) -> null, "returned null");
    assertLossRefused((_, _, _) -> NDArray.ones(4), "was not recorded");
  }

  @Test
  void aFunctionThatCannotBeSentIsNamed() {
    NDArray weights = NDArray.ones(4);
    assertLossRefused((_, _, _) -> weights, "the loss function cannot be sent to the executors");
    Sequential model = Nets.plain();
    assertRefused(
        Nets.trainer(LocalSpark.points(4), () -> model, Nets::loss),
        "the model factory cannot be sent to the executors: it captures a dev.cortado.nn.Sequential");
  }

  @Test
  void badDataIsNamed() {
    JavaSparkContext context = LocalSpark.context();
    assertRefused(Nets.trainer(LocalSpark.points(0, 0)), "there are no samples");
    assertRefused(Nets.trainer(context.emptyRDD()), "there are no samples");
    assertRefused(Nets.trainer(LocalSpark.points(2).map(_ -> null)), "partition 0 holds null");
    assertRefused(Nets.trainer(LocalSpark.points(2).filter(p -> 1 / p.id() > 0)), "/ by zero");
    JavaRDD<NDArray> arrays = LocalSpark.points(2).map(_ -> NDArray.ones(3));
    assertRefused(
        SparkTrainer.builder(arrays, Nets::plain, (_, batch, _) -> batch.getFirst()),
        "which is not Serializable");
  }

  @Test
  void aFactorysFailureIsNamed() {
    assertRefused(
        Nets.trainer(LocalSpark.points(2)).optimizer((_, _) -> Adam.builder(Map.of()).build()),
        "the optimizer factory failed: Adam: the number of parameters is 0");
    assertRefused(
        Nets.trainer(LocalSpark.points(2), () -> null, Nets::loss),
        "the model factory returned null");
  }

  @Test
  void aPartitionThatComesBackChangedIsRefused() {
    JavaRDD<Point> fickle = LocalSpark.points(6).filter(_ -> READS.incrementAndGet() != 4);
    try (var trainer = Nets.trainer(fickle).build()) {
      LocalSpark.context().getPersistentRDDs().values().forEach(cached -> cached.unpersist(true));
      assertThatThrownBy(trainer::runRound)
          .hasMessageContaining("partition 0 was lost and came back with other samples");
    }
  }

  @Test
  void badSettingsAreRefusedAtTheCall() {
    var builder = Nets.trainer(LocalSpark.points(2));
    assertThatThrownBy(() -> builder.batchSize(0)).hasMessageContaining("batchSize is 0");
    assertThatThrownBy(() -> builder.localSteps(0)).hasMessageContaining("localSteps is 0");
    assertThatThrownBy(() -> builder.autocast(DType.INT8)).hasMessageContaining("autocast is int8");
    assertThatThrownBy(() -> builder.transferType(DType.FLOAT16))
        .hasMessageContaining("transferType is float16; expected bfloat16 or float32");
    assertThatThrownBy(() -> builder.optimizer(null)).hasMessageContaining("optimizer is null");
  }

  @Test
  void freezingOnTheDriverAndUseAfterClosingAreRefused() {
    var trainer = Nets.trainer(LocalSpark.points(2)).build();
    trainer.model().get(0).freeze();
    assertThatThrownBy(trainer::runRound).hasMessageContaining("do that in the model factory");
    trainer.close();
    trainer.close();
    assertThatThrownBy(trainer::runRound).hasMessageContaining("this trainer was closed");
  }

  private static void assertLossRefused(BatchLoss<Sequential, Point> loss, String message) {
    assertRefused(Nets.trainer(LocalSpark.points(4), Nets::plain, loss), message);
  }

  private static void assertRefused(SparkTrainer.Builder<Sequential, ?> builder, String message) {
    assertThatThrownBy(() -> Nets.after(1, builder))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(message);
    assertThat(LocalSpark.context().getPersistentRDDs()).isEmpty();
  }
}
