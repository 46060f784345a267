package dev.cortado.spark;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Stateful;
import dev.cortado.nn.Activation;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import dev.cortado.nn.optim.Sgd;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;

/** The models, loss and optimizers that the tests share. */
final class Nets {
  static final long SEED = 3;

  private Nets() {}

  static Sequential plain() {
    return new Sequential(new Linear(3, 8), Activation.tanh(), new Linear(8, 1));
  }

  static Sequential withDropout() {
    return new Sequential(new Linear(3, 8), new Dropout(0.3), Activation.tanh(), new Linear(8, 1));
  }

  /** Returns each sample's squared error. */
  static NDArray loss(Sequential model, List<Point> batch, Device device) {
    DType dtype = model.parameters().values().iterator().next().data().dtype();
    NDArray output = model.forward(Point.inputs(batch).to(device).to(dtype));
    return output.to(DType.FLOAT32).sub(Point.targets(batch).to(device)).pow(2);
  }

  /** Has moments and a schedule, and clips at a norm that most steps exceed. */
  static Optimizer adam(Layer model, long stepsPerEpoch) {
    return Adam.builder(model.parameters())
        .learningRate(Schedule.cosine(0.02, 0.005, 4 * stepsPerEpoch))
        .clipNorm(0.5)
        .build();
  }

  /** Unlike Adam, shows an error in the gradients' size. */
  static Optimizer sgd(Layer model, long unusedStepsPerEpoch) {
    return Sgd.builder(model.parameters()).learningRate(0.05).momentum(0.8).build();
  }

  static SparkTrainer.Builder<Sequential, Point> trainer(JavaRDD<Point> points) {
    return trainer(points, Nets::plain, Nets::loss);
  }

  static SparkTrainer.Builder<Sequential, Point> trainer(
      JavaRDD<Point> points, ModelFactory<Sequential> model, BatchLoss<Sequential, Point> loss) {
    return SparkTrainer.builder(points, model, loss).optimizer(Nets::adam).batchSize(4).seed(SEED);
  }

  /** Returns the model's values after some rounds. */
  static double[] after(int rounds, SparkTrainer.Builder<Sequential, ?> builder) {
    try (SparkTrainer<Sequential> trainer = builder.build()) {
      run(trainer, rounds);
      return values(trainer.model());
    }
  }

  static void run(SparkTrainer<?> trainer, int rounds) {
    for (int round = 0; round < rounds; round++) {
      trainer.runRound();
    }
  }

  static double[] values(Stateful part) {
    return part.state().values().stream()
        .flatMapToDouble(array -> Arrays.stream(array.toDoubleArray()))
        .toArray();
  }
}
