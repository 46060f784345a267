package dev.cortado.models.internal.alignment;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * The best path through the states of a CTC label sequence, in which the odd states are the labels
 * and the even ones the blanks round them. Only a band of states round the best so far is searched,
 * so time is linear in the frames. The search runs twice, the second time block by block from the
 * end, so that it never holds the back pointers of more than a block.
 */
final class BandedViterbi {
  private static final int BLOCK = 2048;

  /** The first and last state between two anchors. The path may stray a little beyond them. */
  record Limits(int lowest, int highest) {}

  /** The scores after a frame, of the states from {@code low} on, finite up to {@code reach}. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Column(int low, double[] scores, int best, int reach) {
    double score(int state) {
      return state < low || state >= low + scores.length
          ? Double.NEGATIVE_INFINITY
          : scores[state - low];
    }
  }

  private final int[] emissions;
  private final int band;

  /** For each state, the fewest further frames that reach the end. */
  private final int[] remaining;

  /**
   * Takes each state's index in a frame's scores. Labels of the same index need a blank between.
   */
  BandedViterbi(int[] emissions, int band) {
    this.emissions = emissions;
    this.band = band;
    remaining = new int[emissions.length];
    for (int state = emissions.length - 3; state >= 0; state--) {
      remaining[state] = 1 + remaining[canSkipTo(state + 2) ? state + 2 : state + 1];
    }
  }

  int fewestFrames() {
    return remaining[0];
  }

  /**
   * Returns each frame's state, given finite scores for at least {@link #fewestFrames}.
   *
   * @param limits gives the states that each frame may have, if there are more than a band
   */
  int[] path(int frames, IntFunction<float[]> scores, IntFunction<Limits> limits) {
    List<Column> checkpoints = new ArrayList<>();
    Column column = new Column(0, new double[1], 0, 0);
    byte[] ignored = new byte[Math.min(band, emissions.length)];
    for (int t = 0; t < frames; t++) {
      if (t % BLOCK == 0) {
        checkpoints.add(column);
      }
      column = next(column, limits.apply(t), scores.apply(t), frames - 1 - t, ignored);
    }
    int[] path = new int[frames];
    int state = column.best;
    byte[][] moves = new byte[Math.min(BLOCK, frames)][ignored.length];
    int[] lows = new int[moves.length];
    for (int block = checkpoints.size() - 1; block >= 0; block--) {
      int first = block * BLOCK;
      int count = Math.min(BLOCK, frames - first);
      column = checkpoints.get(block);
      for (int i = 0; i < count; i++) {
        column =
            next(
                column,
                limits.apply(first + i),
                scores.apply(first + i),
                frames - 1 - first - i,
                moves[i]);
        lows[i] = column.low;
      }
      for (int i = count - 1; i >= 0; i--) {
        path[first + i] = state;
        state -= moves[i][state - lows[i]];
      }
    }
    return path;
  }

  private Column next(Column before, Limits limits, float[] scores, int framesLeft, byte[] moves) {
    // More of the band lies ahead, where the right path is after text that was never spoken.
    int slack = emissions.length > band ? Math.max(64, band / 32) : band;
    int wanted = Math.max(Math.min(before.best, limits.highest) - band / 4, limits.lowest - slack);
    int low = emissions.length > band ? Math.clamp(wanted, before.low, before.reach) : before.low;
    while (remaining[low] > framesLeft) {
      low++;
    }
    double[] column =
        new double
            [Math.min(
                Math.min(band, emissions.length - low), Math.max(0, limits.highest - low) + slack)];
    Arrays.fill(moves, 0, column.length, (byte) 0);
    int best = 0;
    int reach = 0;
    for (int i = 0; i < column.length; i++) {
      int state = low + i;
      double score = before.score(state);
      for (int move = 1; move <= (canSkipTo(state) ? 2 : 1); move++) {
        if (before.score(state - move) > score) {
          score = before.score(state - move);
          moves[i] = (byte) move;
        }
      }
      column[i] = score + scores[emissions[state]];
      best = column[i] > column[best] ? i : best;
      reach = score > Double.NEGATIVE_INFINITY ? i : reach;
    }
    return new Column(low, column, low + best, low + reach);
  }

  private boolean canSkipTo(int state) {
    return state % 2 == 1 && state >= 3 && emissions[state] != emissions[state - 2];
  }
}
