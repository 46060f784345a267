package dev.cortado.models.internal.whisper;

import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.ops.Functional;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Finds when each token is spoken, by dynamic time warping over the attention of the alignment
 * heads. Each head is standardized over the tokens and median-filtered over time before they are
 * averaged.
 */
final class TokenTimes {
  /** A token's frames reach this far from where it is attended to most, and no further. */
  private static final int REACH = 30;

  /** The frames from {@code start} up to {@code end}. */
  record Span(int start, int end) {}

  private TokenTimes() {}

  static List<Span> of(
      WhisperStepper.Window window, List<Token> tokens, int frames, int filterWidth) {
    float[] affinity = new float[tokens.size() * frames];
    float[] attention = new float[affinity.length];
    window.forEachHead(
        tokens,
        frames,
        scores -> {
          NDArray weights = Functional.softmax(scores, 1);
          NDArray centered = weights.sub(weights.mean(0));
          NDArray standard =
              centered.div(centered.square().mean(0).sqrt().maximum(Float.MIN_NORMAL));
          add(medianFiltered(standard, filterWidth), affinity);
          add(weights, attention);
        });
    return clipped(warp(affinity, tokens.size(), frames), attention, frames);
  }

  private static void add(NDArray array, float[] sums) {
    float[] values = array.toFloatArray();
    for (int i = 0; i < sums.length; i++) {
      sums[i] += values[i];
    }
  }

  /** Bubbles the larger half out of shifted copies, which is faster than sorting each window. */
  private static NDArray medianFiltered(NDArray rows, int width) {
    NDArray padded = rows.pad(Padding.of(1, width / 2, width / 2).replicate());
    List<NDArray> shifted = new ArrayList<>();
    for (int i = 0; i < width; i++) {
      shifted.add(padded.slice(1, i, i + rows.size(1)));
    }
    NDArray largest = rows;
    for (int pass = 0; pass <= width / 2; pass++) {
      largest = shifted.removeLast();
      for (int i = 0; i < shifted.size(); i++) {
        largest = largest.maximum(shifted.set(i, largest.minimum(shifted.get(i))));
      }
    }
    return largest;
  }

  /**
   * Returns the first frame of each row on the monotonic path with the largest sum, and the end.
   */
  static int[] warp(float[] affinity, int rows, int frames) {
    double[] above = new double[frames];
    double[] sums = new double[frames];
    Arrays.fill(above, Double.NEGATIVE_INFINITY);
    // For each cell, how many rows (1) and frames (2) back the path came from.
    byte[] moves = new byte[rows * frames];
    for (int row = 0; row < rows; row++) {
      for (int t = 0; t < frames; t++) {
        double best = row == 0 && t == 0 ? 0 : above[t];
        byte move = 1;
        if (t > 0 && sums[t - 1] >= best) {
          best = sums[t - 1];
          move = 2;
        }
        if (t > 0 && above[t - 1] > best) {
          best = above[t - 1];
          move = 3;
        }
        sums[t] = best + affinity[row * frames + t];
        moves[row * frames + t] = move;
      }
      System.arraycopy(sums, 0, above, 0, frames);
    }
    int[] starts = new int[rows + 1];
    starts[rows] = frames;
    for (int row = rows - 1, t = frames - 1; row >= 0; ) {
      starts[row] = t;
      int move = moves[row * frames + t];
      row -= move & 1;
      t -= move >> 1;
    }
    return starts;
  }

  /** The path has to give every frame to some token, even those of music or of skipped speech. */
  private static List<Span> clipped(int[] starts, float[] attention, int frames) {
    List<Span> spans = new ArrayList<>();
    for (int row = 0; row + 1 < starts.length; row++) {
      int peak = starts[row];
      for (int t = peak; t < starts[row + 1]; t++) {
        peak = attention[row * frames + t] > attention[row * frames + peak] ? t : peak;
      }
      spans.add(
          new Span(Math.max(starts[row], peak - REACH), Math.min(starts[row + 1], peak + REACH)));
    }
    return spans;
  }
}
