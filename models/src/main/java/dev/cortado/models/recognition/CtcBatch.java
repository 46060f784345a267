package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.nn.data.Padded;
import dev.cortado.ops.Ctc;
import java.util.List;

/** Some samples of a {@link CtcDataset}, as padded features and labels on the CPU. */
public final class CtcBatch {
  private final CtcNetwork network;
  private final int blank;
  private final Padded features;
  private final Padded labels;

  CtcBatch(CtcNetwork network, int blank, List<NDArray> features, List<int[]> labels) {
    this.network = network;
    this.blank = blank;
    this.features = Padded.timeMajor(features);
    this.labels = Padded.batchMajor(labels.stream().map(NDArray::of).toList());
  }

  /** Returns the features (steps, N, size) and their lengths. */
  public Padded features() {
    return features;
  }

  /** Returns the classes (N, longest text) and their lengths. */
  public Padded labels() {
    return labels;
  }

  /** Runs the recognizer's network, and returns the CTC loss of each sample: (N). */
  public NDArray losses() {
    BatchLogits output = BatchLogits.of(network, features);
    return Ctc.loss(
        output.logits(),
        labels.values(),
        output.frames(),
        labels.lengths(),
        Ctc.Options.defaults().blank(blank));
  }
}
