package dev.cortado.models.internal.whisper;

import static dev.cortado.models.internal.whisper.WhisperFeatures.RATE;

import dev.cortado.models.internal.speech.Segmenter;
import dev.cortado.models.internal.speech.Segmenter.Piece;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Cuts a recording into windows of speech. Neighboring pieces share a window, since one costs the
 * same however little it holds, and Whisper hears better with context. Nothing is handed on while
 * the recording fits in one window.
 */
final class Windows {
  /** A longer pause ends a window, since Whisper fills silence with invented words. */
  private static final int LONGEST_PAUSE = 3 * RATE;

  private final int window;
  private final Segmenter segmenter;
  private final Consumer<Piece> sink;
  private final List<Piece> waiting = new ArrayList<>();
  private float[] head = new float[0];
  private long length;
  private boolean finished;

  Windows(int window, Consumer<Piece> sink) {
    this.window = window;
    this.sink = sink;
    // A piece may be a few samples longer than its style says.
    Segmenter.Style style = Segmenter.Style.utterances(window / RATE - 1);
    segmenter = new Segmenter(RATE, style, 1, waiting::add);
  }

  void push(float[] samples) {
    if (length + samples.length <= window) {
      if (length + samples.length > head.length) {
        head = Arrays.copyOf(head, (int) Math.min(window, 2 * (length + samples.length)));
      }
      System.arraycopy(samples, 0, head, (int) length, samples.length);
    } else {
      head = new float[0];
    }
    length += samples.length;
    segmenter.push(samples);
    while (length > window && !waiting.isEmpty()) {
      int count = sharing(waiting);
      // After two windows, any piece that could still join these has come.
      if (count == waiting.size() && length - waiting.getFirst().start() <= 2L * window + RATE) {
        break;
      }
      sink.accept(take(waiting, count));
    }
  }

  /** Ends the recording, so that {@link #rest} is cut as the windows before it were. */
  void finish() {
    segmenter.finish();
    finished = true;
  }

  /** Returns all the samples, if they fit in one window. */
  Optional<float[]> whole() {
    return length <= window ? Optional.of(Arrays.copyOf(head, (int) length)) : Optional.empty();
  }

  /** Returns the speech that has not been handed on, as if the recording ended here. */
  List<Piece> pieces() {
    List<Piece> pieces = new ArrayList<>(waiting);
    if (!finished) {
      segmenter.pending().ifPresent(pieces::add);
    }
    return pieces;
  }

  /** Returns the windows of those pieces. */
  List<Piece> rest() {
    List<Piece> pieces = pieces();
    List<Piece> windows = new ArrayList<>();
    while (!pieces.isEmpty()) {
      windows.add(take(pieces, sharing(pieces)));
    }
    return windows;
  }

  static long end(Piece piece) {
    return piece.start() + piece.samples().length;
  }

  /** Returns how many of the first pieces share a window. */
  private int sharing(List<Piece> pieces) {
    int count = 1;
    while (count < pieces.size()
        && pieces.get(count).start() - end(pieces.get(count - 1)) <= LONGEST_PAUSE
        && end(pieces.get(count)) - pieces.getFirst().start() <= window) {
      count++;
    }
    return count;
  }

  /** Removes the first pieces, and returns them with silence in the place of their pauses. */
  private static Piece take(List<Piece> pieces, int count) {
    List<Piece> taken = pieces.subList(0, count);
    long start = taken.getFirst().start();
    float[] samples =
        new float[(int) (taken.stream().mapToLong(Windows::end).max().orElseThrow() - start)];
    for (Piece piece : taken) {
      System.arraycopy(
          piece.samples(), 0, samples, (int) (piece.start() - start), piece.samples().length);
    }
    Piece joined = new Piece(start, samples, taken.getLast().overlap());
    taken.clear();
    return joined;
  }
}
