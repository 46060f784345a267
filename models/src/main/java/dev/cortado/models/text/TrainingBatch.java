package dev.cortado.models.text;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Losses;
import java.util.List;
import java.util.stream.LongStream;

/** A batch of a {@link TrainingSet}: padded tokens, and the K labels that they should get. */
public final class TrainingBatch {
  static final int UNLABELED = -1;

  /** Tokens with one target for the text, or one for each token. */
  static final class Sample {
    final Encoding encoding;
    final int[] targets;

    Sample(Encoding encoding, int[] targets) {
      this.encoding = encoding;
      this.targets = targets;
    }
  }

  private final TextNetwork network;
  private final TokenBatch tokens;
  private final NDArray targets;

  /** Where each target's logits are, counted over all texts or over all padded tokens. */
  private final NDArray rows;

  TrainingBatch(TextNetwork network, Tokenizer tokenizer, List<Sample> samples) {
    this.network = network;
    tokens = tokenizer.pad(samples.stream().map(sample -> sample.encoding).toList());
    long width = samples.stream().mapToInt(sample -> sample.targets.length).max().orElseThrow();
    LongStream.Builder places = LongStream.builder();
    LongStream.Builder labels = LongStream.builder();
    for (int row = 0; row < samples.size(); row++) {
      int[] own = samples.get(row).targets;
      for (int column = 0; column < own.length; column++) {
        if (own[column] != UNLABELED) {
          places.add(row * width + column);
          labels.add(own[column]);
        }
      }
    }
    rows = NDArray.of(places.build().toArray());
    targets = NDArray.of(labels.build().toArray());
  }

  /** Runs the classifier's network, and returns the cross-entropy of each label, of shape (K). */
  public NDArray losses() {
    try (Scope scope = Scope.open()) {
      NDArray logits = labeled(network.forward(tokens.ids(), tokens.mask()));
      return scope.keep(Losses.crossEntropy(logits, targets.to(logits.device())));
    }
  }

  /** Returns the network's inputs, for a loss of your own. */
  public TokenBatch tokens() {
    return tokens;
  }

  /** Returns the index of each label among the classifier's, as int64 of shape (K) on the CPU. */
  public NDArray targets() {
    return targets;
  }

  /** Selects from the network's result the logits (K, labels) that go with the targets. */
  public NDArray labeled(NDArray logits) {
    Arguments.notNull("TrainingBatch.labeled", "logits", logits);
    return logits.reshape(-1, logits.size(-1)).take(0, rows.to(logits.device()));
  }
}
