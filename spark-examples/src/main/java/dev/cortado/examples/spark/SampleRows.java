package dev.cortado.examples.spark;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.Audio;
import dev.cortado.models.recognition.Sample;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Converts samples to Spark rows and back. Rows hold bytes, as an NDArray is not serializable. */
final class SampleRows {
  static final StructType SCHEMA =
      new StructType()
          .add("name", DataTypes.StringType)
          .add("text", DataTypes.StringType)
          .add("rate", DataTypes.IntegerType)
          .add("steps", DataTypes.LongType)
          .add("values", DataTypes.BinaryType);

  private SampleRows() {}

  /** Returns a DataFrame of the samples, spread evenly over the partitions. */
  static Dataset<Row> toTable(
      SparkSession spark, List<Sample> samples, boolean isSpeech, int partitions) {
    List<Row> rows =
        samples.stream().map(sample -> fieldsOf(sample, isSpeech)).map(RowFactory::create).toList();
    JavaRDD<Row> local =
        JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(rows, partitions);
    // Without the shuffle, every task of every round would carry its partition from the driver.
    return spark.createDataFrame(local, SCHEMA).repartition(partitions);
  }

  static List<Sample> toSamples(List<Row> rows) {
    return rows.stream().map(SampleRows::toSample).toList();
  }

  static long steps(Row row) {
    return row.getAs("steps");
  }

  /** A row has the sound with its rate, or the image's columns with a rate of 0. */
  static Object[] fieldsOf(Sample sample, boolean isSpeech) {
    try (var _ = Scope.open()) {
      Audio audio = isSpeech ? sample.audio() : null;
      NDArray values = audio == null ? sample.image().transpose() : audio.samples();
      ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(values.size() * Float.BYTES));
      values.copyTo(bytes.order(ByteOrder.LITTLE_ENDIAN));
      int rate = audio == null ? 0 : audio.sampleRate();
      return new Object[] {sample.name(), sample.text(), rate, values.size(0), bytes.array()};
    }
  }

  private static Sample toSample(Row row) {
    ByteBuffer bytes = ByteBuffer.wrap(row.<byte[]>getAs("values")).order(ByteOrder.LITTLE_ENDIAN);
    long size = bytes.remaining() / Float.BYTES;
    Shape shape = Shape.of(steps(row), size == 0 ? 1 : size / steps(row));
    NDArray values = NDArray.of(bytes, shape, DType.FLOAT32);
    String name = row.getAs("name");
    String text = row.getAs("text");
    int rate = row.getAs("rate");
    return rate == 0
        ? Sample.of(name, values.transpose(), text)
        : Sample.of(name, Audio.of(values, rate), text);
  }
}
