package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import java.util.Arrays;

/**
 * Joins the sequences of a padded batch into one, with frames of zeros before and after each. A
 * convolution that sees no further than that gap gives each sequence the same result in any batch.
 * It also spends no time on padding, and batch normalization does not count it.
 */
final class JoinedBatch {
  private final long frames;
  private final int count;

  /** For each joined frame, its row of the batch, or the row of zeros after the last. */
  private final long[] sources;

  /** For each row of the batch, its joined frame. Padding gets the first, which is in a gap. */
  private final long[] places;

  /** Plans for a batch (frames, N, size) whose sequences have so many frames each. */
  JoinedBatch(NDArray batch, NDArray frameCounts, int gap) {
    frames = batch.size(0);
    count = Math.toIntExact(batch.size(1));
    long[] lengths = frameCounts.toLongArray();
    if (lengths.length != count || Arrays.stream(lengths).anyMatch(n -> n < 0 || n > frames)) {
      throw Arguments.invalid(
          "CtcNetwork",
          "the frame count of the lengths",
          Arrays.toString(lengths),
          "%d numbers from 0 to %d, by the features' shape".formatted(count, frames));
    }
    places = new long[Math.toIntExact(frames * count)];
    sources = new long[Math.toIntExact(Arrays.stream(lengths).sum() + (count + 1L) * gap)];
    Arrays.fill(sources, places.length);
    for (int sequence = 0, at = gap; sequence < count; sequence++, at += gap) {
      for (int frame = 0; frame < lengths[sequence]; frame++, at++) {
        int row = frame * count + sequence;
        sources[at] = row;
        places[row] = at;
      }
    }
  }

  /** Maps the batch to (joined frames, size). */
  NDArray join(NDArray batch) {
    NDArray rows = batch.reshape(places.length, batch.size(2)).pad(0, 0, 1);
    return rows.take(0, NDArray.of(sources).to(batch.device()));
  }

  /** Tells of each joined frame whether it is a sequence's, and not a gap's. */
  NDArray inSequence() {
    return NDArray.of(sources).lt(places.length);
  }

  /** Maps (joined frames, any size) back to (frames, N, that size). */
  NDArray split(NDArray joined) {
    NDArray rows = joined.take(0, NDArray.of(places).to(joined.device()));
    return rows.reshape(frames, count, joined.size(1));
  }
}
