package dev.cortado.models.internal.pretrained;

import dev.cortado.CortadoException;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;

/** Turns logits into predictions, by the config's {@code problem_type}. */
public record LabelScores(List<String> labels, String problem) {
  public static final String SINGLE_LABEL = "single_label_classification";
  public static final String MULTI_LABEL = "multi_label_classification";
  public static final String REGRESSION = "regression";

  public static LabelScores of(Config config, List<String> labels) {
    config.require("problem_type", SINGLE_LABEL, MULTI_LABEL, REGRESSION);
    return new LabelScores(labels, config.string("problem_type", SINGLE_LABEL));
  }

  /** Returns the best k predictions for the logits of one input. */
  public List<Prediction> top(double[] logits, int k) {
    if (!Arrays.stream(logits).allMatch(Double::isFinite)) {
      throw new CortadoException(
          "the network gave an infinity or a NaN; its weights are damaged or have"
              + " diverged, or it needs float32");
    }
    DoubleUnaryOperator score = activation(logits);
    // Ranked by logit, because scores can round to the same 0 or 1.
    return IntStream.range(0, logits.length)
        .boxed()
        .sorted(Comparator.comparingDouble(id -> -logits[id]))
        .limit(k)
        .map(id -> new Prediction(labels.get(id), score.applyAsDouble(logits[id])))
        .toList();
  }

  private DoubleUnaryOperator activation(double[] logits) {
    if (problem.equals(SINGLE_LABEL) && logits.length > 1) {
      double max = Arrays.stream(logits).max().orElseThrow();
      double total = Arrays.stream(logits).map(logit -> Math.exp(logit - max)).sum();
      return logit -> Math.exp(logit - max) / total;
    }
    return problem.equals(REGRESSION) ? logit -> logit : logit -> 1 / (1 + Math.exp(-logit));
  }
}
