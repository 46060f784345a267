package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.models.recognition.Transcript.Word;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Moves the edges of words to those of their ink. CTC marks a letter in one frame, anywhere near
 * it, so the frames alone would cut off the first and last letters.
 */
final class WordEdges {
  /** Ink differs from the paper by at least this share of the line's contrast. */
  private static final double INK = 0.35;

  /** A run of columns without ink, from its first to the one after its last. */
  private record Gap(int start, int end) {
    int length() {
      return end - start;
    }
  }

  private final boolean[] ink;
  private final int height;

  /** The image's columns for each of the scaled one's. */
  private final double scale;

  private WordEdges(NDArray scaled, long width) {
    height = (int) scaled.size(0);
    ink = inkColumns(scaled.toFloatArray(), height);
    scale = (double) width / ink.length;
  }

  /** Fits a transcript and its alternatives to a scaled line, whose image had this width. */
  static Transcript fit(Transcript transcript, NDArray scaled, long width) {
    if (transcript.words().isEmpty()) {
      return transcript;
    }
    WordEdges edges = new WordEdges(scaled, width);
    return edges
        .fit(transcript)
        .withAlternatives(transcript.alternatives().stream().map(edges::fit).toList());
  }

  private Transcript fit(Transcript transcript) {
    List<Word> words = transcript.words();
    List<Word> fitted = new ArrayList<>();
    int start = words.isEmpty() ? 0 : outerEdge(column(words.getFirst().start()), -1);
    for (int i = 0; i < words.size(); i++) {
      Word word = words.get(i);
      Gap gap;
      if (i + 1 < words.size()) {
        gap = gapBetween(word, words.get(i + 1));
      } else {
        int end = outerEdge(column(word.end()), 1);
        gap = new Gap(end, end);
      }
      int end = Math.max(start, gap.start);
      fitted.add(word.at(Math.floor(start * scale + 1e-6), Math.floor(end * scale + 1e-6)));
      start = Math.max(end, gap.end);
    }
    return new Transcript(transcript.text(), fitted);
  }

  /** Returns the widest gap near the space between two words, or else the frames' own edges. */
  private Gap gapBetween(Word before, Word after) {
    int end = column(before.end());
    int start = column(after.start());
    int from = Math.max(end - height / 4, column((before.start() + before.end()) / 2));
    int to = Math.min(start + height / 4, column((after.start() + after.end()) / 2));
    Gap widest = new Gap(end, end);
    for (int x = from; x < to; x++) {
      if (!ink[x]) {
        Gap gap = gapAround(x);
        // A wide gap at the very edge of the search may be another word's.
        boolean isBetween = gap.start > column(before.start()) && gap.end < column(after.end());
        widest = isBetween && gap.length() > widest.length() ? gap : widest;
        x = gap.end;
      }
    }
    return widest.length() > 0 ? widest : new Gap(end, Math.max(end, start));
  }

  private Gap gapAround(int x) {
    int start = x;
    int end = x;
    while (start > 0 && !ink[start - 1]) {
      start--;
    }
    while (end < ink.length && !ink[end]) {
      end++;
    }
    return new Gap(start, end);
  }

  /** Returns where the line's ink ends, at most a height from a column in a direction of ±1. */
  private int outerEdge(int from, int direction) {
    for (int step = height; step > -height; step--) {
      int edge = from + direction * step;
      int inside = direction > 0 ? edge - 1 : edge;
      if (inside >= 0 && inside < ink.length && ink[inside]) {
        return edge;
      }
    }
    return from;
  }

  private int column(double place) {
    return Math.clamp(Math.round(place / scale), 0, ink.length);
  }

  /** The top and bottom rows are skipped, because neighboring lines reach into them. */
  private static boolean[] inkColumns(float[] pixels, int height) {
    int width = pixels.length / height;
    float[] sorted = pixels.clone();
    Arrays.sort(sorted);
    float paper = sorted[sorted.length / 2];
    double contrast = Math.max(paper - sorted[0], sorted[sorted.length - 1] - paper);
    boolean[] ink = new boolean[width];
    for (int i = height / 8 * width; i < (height - height / 8) * width; i++) {
      ink[i % width] |= Math.abs(pixels[i] - paper) > INK * contrast;
    }
    return ink;
  }
}
