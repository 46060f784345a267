package dev.cortado.models.text;

import dev.cortado.NDArray;
import dev.cortado.Scope;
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

  /** A classifier's logits (K, labels) at some places of a batch. */
  interface Network {
    NDArray logits(TokenBatch tokens, NDArray places);
  }

  private final Network network;
  private final TokenBatch tokens;
  private final NDArray targets;

  /** Where each target's logits are, counted over all texts or over all padded tokens. */
  private final NDArray rows;

  TrainingBatch(Network network, Tokenizer tokenizer, List<Sample> samples) {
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
      NDArray logits = logits();
      return scope.keep(Losses.crossEntropy(logits, targets.to(logits.device())));
    }
  }

  /** Runs the classifier's network, and returns the logits (K, labels), for a loss of your own. */
  public NDArray logits() {
    try (Scope scope = Scope.open()) {
      return scope.keep(network.logits(tokens, rows));
    }
  }

  /** Returns the network's inputs. */
  public TokenBatch tokens() {
    return tokens;
  }

  /** Returns the index of each label among the classifier's, as int64 of shape (K) on the CPU. */
  public NDArray targets() {
    return targets;
  }
}
