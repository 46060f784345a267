package dev.cortado.models.internal.decoding;

import java.util.Arrays;

/** The classes of one frame that are worth trying, with probabilities relative to the likeliest. */
final class FrameTokens {
  /** The blank is never less likely than this, so that every prefix can outlast any frame. */
  private static final double MIN_BLANK = Math.exp(-100);

  private final Spelling spelling;
  private final int limit;
  private final double margin;

  /** Each class's distance from the likeliest, in float bits, and then the class. */
  private final long[] keys;

  private final double[] probabilities;
  private int count;

  /** The log-probability of the likeliest class. */
  double best;

  /** The sum of the blank and of the special tokens, which print nothing either. */
  double blank;

  double delimiter;

  /** Keeps up to {@code limit} classes whose log-probability is within a margin of the best. */
  FrameTokens(Spelling spelling, int limit, double margin) {
    this.spelling = spelling;
    this.limit = limit;
    this.margin = margin;
    keys = new long[spelling.classes()];
    probabilities = new double[spelling.classes()];
  }

  void read(float[] logProbabilities, int row) {
    float top = Float.NEGATIVE_INFINITY;
    for (int label = 0; label < keys.length; label++) {
      top = logProbabilities[row + label] > top ? logProbabilities[row + label] : top;
    }
    best = top;
    for (int i = 0; i < count; i++) {
      probabilities[label(i)] = 0;
    }
    count = 0;
    blank = MIN_BLANK;
    delimiter = 0;
    double reach = margin;
    for (int label = 0; label < keys.length; label++) {
      float distance = Math.abs(top - logProbabilities[row + label]);
      if (spelling.characters(label).length == 0) {
        blank += distance <= margin || label == spelling.blank() ? Math.exp(-distance) : 0;
      } else if (distance <= reach) {
        keys[count++] = (long) Float.floatToRawIntBits(distance) << 32 | label;
        if (count == 2 * limit) {
          // An alphabet of thousands is never sorted whole.
          keepLikeliest();
          reach = distance(count - 1);
        }
      }
    }
    keepLikeliest();
    for (int i = 0; i < count; i++) {
      probabilities[label(i)] = Math.exp(-distance(i));
      delimiter += spelling.isDelimiter(label(i)) ? probabilities[label(i)] : 0;
    }
  }

  private void keepLikeliest() {
    Arrays.sort(keys, 0, count);
    count = Math.min(count, limit);
  }

  private float distance(int rank) {
    return Float.intBitsToFloat((int) (keys[rank] >> 32));
  }

  int count() {
    return count;
  }

  /** Returns the class of a rank, from the likeliest. Each prints something. */
  int label(int rank) {
    return (int) keys[rank];
  }

  /** Returns 0 for a class that is not worth trying. */
  double probability(int label) {
    return probabilities[label];
  }
}
