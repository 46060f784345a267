package dev.cortado.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Checkpoint;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.ops.Autocast;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Training on a {@code Dataset}, and {@link SparkPredictor}. */
class TableTest {
  private static final AtomicInteger MODELS_BUILT = new AtomicInteger();
  private static final List<Point> POINTS = Point.partitions(11).getFirst();
  private static final StructType SCHEMA =
      StructType.fromDDL("id int, x array<float>, y float, note string, day date");

  @TempDir Path folder;

  @Test
  void aDatasetTrainsLikeOneProcess() {
    var builder =
        SparkTrainer.builder(
            table(7, 0, 4),
            Nets::plain,
            (model, rows, device) -> Nets.loss(model, points(rows), device));
    OneProcess expected =
        OneProcess.onJoinedBatches(Point.partitions(7, 0, 4), 4, 3, Nets::sgd, DType.FLOAT32);
    builder.optimizer(Nets::sgd).batchSize(4).shuffle(false).seed(Nets.SEED);
    assertThat(Nets.after(3, builder)).containsExactly(Nets.values(expected.model), within(1e-5));
  }

  @Test
  void everyRowGetsItsPredictionFromAModelThatIsBuiltOnce() {
    Sequential model = Nets.withDropout();
    Path file = folder.resolve("run.safetensors");
    Checkpoint.of("model", model).with("scaler", new LossScaler()).save(file);
    ModelFactory<Sequential> counted =
        () -> {
          MODELS_BUILT.incrementAndGet();
          return Nets.withDropout();
        };
    var predictor =
        SparkPredictor.builder(LocalSpark.session(), file, counted).batchSize(3).build();
    Dataset<Row> table = table(7, 0, 4);
    Dataset<Row> predicted =
        predictor.withColumn(table, "prediction", DataTypes.DoubleType, TableTest::predict);
    assertThat(predicted.collectAsList().stream().mapToDouble(row -> row.getDouble(5)).toArray())
        .containsExactly(model.forward(Point.inputs(POINTS)).toDoubleArray(), within(1e-6));
    assertThat(predicted.drop("prediction").collectAsList()).isEqualTo(table.collectAsList());
    assertThat(MODELS_BUILT).as("the driver's check, and the executor's").hasValue(2);
  }

  @Test
  void columnsKeepTheirMetadataAtEveryDepth() {
    Metadata labels = new MetadataBuilder().putString("labels", "a,b").build();
    Dataset<Row> table =
        table(3)
            .withMetadata("id", labels)
            .withColumn("odd.name", functions.struct(functions.col("y").as("inner", labels)));
    Dataset<Row> predicted =
        predictor(Nets.plain())
            .build()
            .withColumn(table, "prediction", DataTypes.DoubleType, TableTest::predict);
    assertThat(predicted.schema())
        .isEqualTo(table.schema().add("prediction", DataTypes.DoubleType));
    assertThat(predicted.drop("prediction").collectAsList()).isEqualTo(table.collectAsList());
  }

  @Test
  void aPredictionMayBeAnArrayOrNullAndUseAutocast() {
    Sequential model = Nets.plain();
    List<Row> rows =
        predictor(model)
            .autocast(DType.BFLOAT16)
            .build()
            .withColumn(
                table(2),
                "scores",
                DataTypes.createArrayType(DataTypes.FloatType),
                (net, batch, _) ->
                    Arrays.asList(net.forward(Point.inputs(points(batch))).toFloatArray(), null))
            .collectAsList();
    try (var _ = Autocast.to(DType.BFLOAT16)) {
      float[] expected = model.forward(Point.inputs(POINTS.subList(0, 2))).toFloatArray();
      assertThat(rows.get(0).<Float>getList(5)).containsExactly(expected[0], expected[1]);
    }
    assertThat(rows.get(1).isNullAt(5)).isTrue();
  }

  @Test
  void aBadFileOrNameIsRefusedOnTheDriver() {
    assertThatThrownBy(predictor(Nets.withDropout())::build)
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("does not fit the model", "Missing: 2.weight");
    Path missing = folder.resolve("nothing");
    assertThatThrownBy(SparkPredictor.builder(LocalSpark.session(), missing, Nets::plain)::build)
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining(missing.toString());
    var predictor = predictor(Nets.plain()).build();
    assertThatThrownBy(
            () -> predictor.withColumn(table(1), "Y", DataTypes.DoubleType, TableTest::predict))
        .hasMessageContaining("the new column is Y");
  }

  @Test
  void aBadPredictionIsNamed() {
    assertFails((_, _, _) -> List.of(1.0), "returned 1 values for 2 rows");
    assertFails((_, _, _) -> List.of(NDArray.ones(1), NDArray.ones(1)), "returned an NDArray");
    assertFails(
        (_, _, _) -> {
          throw new IOException("no such recording");
        },
        "the prediction function failed: java.io.IOException: no such recording");
  }

  private void assertFails(BatchPrediction<Sequential> prediction, String message) {
    Dataset<Row> predicted =
        predictor(Nets.plain()).build().withColumn(table(2), "p", DataTypes.DoubleType, prediction);
    assertThatThrownBy(predicted::collectAsList).hasMessageContaining(message);
  }

  private SparkPredictor.Builder<Sequential> predictor(Sequential saved) {
    Path file = folder.resolve("model.safetensors");
    ArrayFiles.write(file, saved.state());
    return SparkPredictor.builder(LocalSpark.session(), file, Nets::plain);
  }

  private static List<Double> predict(Sequential model, List<Row> rows, Device device) {
    NDArray output = model.forward(Point.inputs(points(rows)).to(device));
    return Arrays.stream(output.toDoubleArray()).boxed().toList();
  }

  private static Dataset<Row> table(int... partitionSizes) {
    return LocalSpark.session()
        .createDataFrame(LocalSpark.points(partitionSizes).map(TableTest::toRow), SCHEMA);
  }

  private static Row toRow(Point p) {
    float[] x = {p.x0(), p.x1(), p.x2()};
    return RowFactory.create(p.id(), x, p.y(), null, LocalDate.ofEpochDay(p.id()));
  }

  private static List<Point> points(List<Row> rows) {
    return rows.stream()
        .map(
            row -> {
              List<Float> x = row.getList(1);
              return new Point(row.getInt(0), x.get(0), x.get(1), x.get(2), row.getFloat(2));
            })
        .toList();
  }
}
