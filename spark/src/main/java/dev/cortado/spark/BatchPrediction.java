package dev.cortado.spark;

import dev.cortado.Device;
import dev.cortado.nn.Layer;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/**
 * Computes the predictions for a batch of rows on an executor.
 *
 * @param <M> the type of the model
 */
@FunctionalInterface
public interface BatchPrediction<M extends Layer> extends Serializable {
  /**
   * Returns a value for each row, in order, of the Java type that Spark takes for the column. It
   * runs inside a scope and any autocast, in prediction mode.
   *
   * @param model shared by the executor's tasks, so it must not be changed
   * @param device where the model is
   */
  List<? extends @Nullable Object> compute(M model, List<Row> batch, Device device)
      throws Exception;
}
