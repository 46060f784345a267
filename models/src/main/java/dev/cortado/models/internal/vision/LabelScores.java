package dev.cortado.models.internal.vision;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import dev.cortado.ops.Functional;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Turns logits into predictions, by the config's {@code problem_type}. */
public record LabelScores(List<String> labels, UnaryOperator<NDArray> activation) {
  private static final String SINGLE_LABEL = "single_label_classification";
  private static final String REGRESSION = "regression";

  public static LabelScores of(Config config, List<String> labels) {
    config.require("problem_type", SINGLE_LABEL, "multi_label_classification", REGRESSION);
    String problem = config.string("problem_type", SINGLE_LABEL);
    if (problem.equals(SINGLE_LABEL) && labels.size() > 1) {
      return new LabelScores(labels, logits -> Functional.softmax(logits, 1));
    }
    return new LabelScores(
        labels, problem.equals(REGRESSION) ? logits -> logits : NDArray::sigmoid);
  }

  /** Returns the best k predictions for each row of logits (N, labels). */
  public List<List<Prediction>> top(NDArray logits, int k) {
    if (!logits.isFinite().all().toBooleanArray()[0]) {
      throw new CortadoException(
          "ImageClassifier: the network gave an infinity or a NaN in "
              + logits.dtype()
              + "; its weights are damaged or have diverged, or it needs a wider type");
    }
    int count = Math.min(k, labels.size());
    NDArray wide = logits.to(DType.FLOAT64);
    // Ranked by logit, because scores can round to the same 0 or 1.
    NDArray best = wide.topK(1, count).indices();
    long[] ids = best.toLongArray();
    double[] scores = activation.apply(wide).gather(1, best).toDoubleArray();
    List<Prediction> all =
        IntStream.range(0, ids.length)
            .mapToObj(i -> new Prediction(labels.get((int) ids[i]), scores[i]))
            .toList();
    return IntStream.range(0, ids.length / count)
        .mapToObj(row -> List.copyOf(all.subList(row * count, (row + 1) * count)))
        .toList();
  }
}
