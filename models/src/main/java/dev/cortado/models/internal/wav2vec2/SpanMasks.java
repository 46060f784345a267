package dev.cortado.models.internal.wav2vec2;

import dev.cortado.NDArray;
import dev.cortado.models.internal.config.Config;
import dev.cortado.ops.Generator;
import dev.cortado.ops.Rng;
import java.util.Arrays;
import java.util.BitSet;

/**
 * Draws the spans of frames or channels that fine-tuning hides, as in SpecAugment.
 *
 * @param share of a sequence that the spans would cover if none overlapped
 * @param fewest spans in a sequence that has room for them
 */
record SpanMasks(double share, int span, int fewest) {
  /** Reads the options of an axis, "time" or "feature". */
  static SpanMasks of(Config config, String axis, double share, int fewest) {
    String prefix = "mask_" + axis;
    double given = Wav2Vec2.probability(config, prefix + "_prob", share);
    return given > 0 && config.flag("apply_spec_augment", true)
        ? new SpanMasks(
            given,
            config.size(prefix + "_length", 10),
            config.integer(prefix + "_min_masks", fewest))
        : new SpanMasks(0, 1, 0);
  }

  boolean isOn() {
    return share > 0;
  }

  /** Returns booleans (N, size), which are true only within each row's length. */
  NDArray draw(long[] lengths, long size) {
    Generator random = Rng.generator();
    boolean[] hidden = new boolean[Math.toIntExact(lengths.length * size)];
    for (int row = 0; row < lengths.length; row++) {
      int length = (int) lengths[row];
      int wanted = Math.max(fewest, (int) (share * length / span + random.nextDouble()));
      BitSet starts = new BitSet();
      while (starts.cardinality() < Math.min(wanted, length / span)) {
        int start = random.nextInt(length - span + 1);
        starts.set(start);
        int at = (int) (row * size) + start;
        Arrays.fill(hidden, at, at + span, true);
      }
    }
    return NDArray.of(hidden, lengths.length, size);
  }
}
