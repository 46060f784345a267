package dev.cortado.models.recognition;

import dev.cortado.models.internal.speech.Seam;
import dev.cortado.models.internal.speech.Segmenter;
import dev.cortado.models.internal.speech.Segmenter.Piece;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a CTC network that needs whole utterances on each piece of a recording, for one reader. */
final class SegmentedSession implements SpeechEngine.Session {
  /**
   * Frames that have not been read yet.
   *
   * @param start the sample of the first frame
   * @param continued whether they follow the reader's last frame directly
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Frames(long start, long end, float[] values, boolean continued) {}

  private final CtcEngine engine;
  private final Supplier<FrameReader> readers;
  private final FrameReader reader;
  private final Segmenter segmenter;
  private final int classes;
  private final int step;

  /** The end of a piece that the next one may overlap. */
  private @Nullable Frames held;

  /** The words of the sound that is not yet in a piece, until more is pushed. */
  private @Nullable List<Transcript.Word> tentative;

  SegmentedSession(CtcEngine engine, Supplier<FrameReader> readers) {
    this.engine = engine;
    this.readers = readers;
    reader = readers.get();
    classes = engine.network().classes();
    step = engine.samplesPerFrame();
    segmenter = new Segmenter(engine.sampleRate(), engine.format().style(), step, this::take);
  }

  @Override
  public void push(float[] samples) {
    tentative = null;
    segmenter.push(samples);
  }

  @Override
  public Transcript partial() {
    if (tentative == null) {
      // A search cannot take frames back, so these get one of their own.
      FrameReader scratch = readers.get();
      List<Frames> waiting =
          segmenter.pending().map(this::joined).orElse(held == null ? List.of() : List.of(held));
      for (Frames frames : waiting) {
        scratch.startAt(engine.seconds(frames.start));
        scratch.push(frames.values, engine.seconds(frames.end));
      }
      tentative = scratch.transcript().words();
    }
    return Transcript.of(
        Stream.concat(reader.transcript().words().stream(), tentative.stream()).toList());
  }

  @Override
  public Transcript takeFinal() {
    return reader.takeFinal();
  }

  @Override
  public Transcript finish() {
    segmenter.finish();
    if (held != null) {
      read(held);
    }
    return reader.transcript();
  }

  private void take(Piece piece) {
    List<Frames> waiting = joined(piece);
    waiting.subList(0, waiting.size() - 1).forEach(this::read);
    Frames last = waiting.getLast();
    held = null;
    if (piece.overlap() == 0) {
      read(last);
      return;
    }
    int count = wordBoundary(last.values, (last.end - piece.overlap() - last.start) / step);
    long cut = last.start + (long) count * step;
    read(new Frames(last.start, cut, rows(last.values, 0, count), last.continued));
    held = new Frames(cut, last.end, rows(last.values, count, Integer.MAX_VALUE), true);
  }

  /** Runs the network, and returns the held frames and the piece's, as one if they overlap. */
  private List<Frames> joined(Piece piece) {
    float[] later = engine.logProbabilities(piece.samples());
    Frames frames = new Frames(piece.start(), piece.start() + piece.samples().length, later, false);
    if (held == null || piece.start() >= held.end) {
      return held == null ? List.of(frames) : List.of(held, frames);
    }
    int before = (int) ((piece.start() - held.start) / step);
    float[] shared = rows(held.values, before, Integer.MAX_VALUE);
    int seam = Seam.find(best(shared), best(rows(later, 0, shared.length / classes)));
    float[] first = rows(held.values, 0, before + seam);
    float[] rest = rows(later, seam, Integer.MAX_VALUE);
    float[] values = Arrays.copyOf(first, first.length + rest.length);
    System.arraycopy(rest, 0, values, first.length, rest.length);
    return List.of(new Frames(held.start, frames.end, values, true));
  }

  private void read(Frames frames) {
    if (!frames.continued) {
      reader.startAt(engine.seconds(frames.start));
    }
    reader.push(frames.values, engine.seconds(frames.end));
  }

  /** Returns the last space's frame shortly before a frame, so that partial texts split no word. */
  private int wordBoundary(float[] values, long frame) {
    int[] labels = best(rows(values, 0, (int) frame));
    for (int t = labels.length - 1; t > labels.length / 2; t--) {
      if (engine.alphabet().spelling().text(labels[t]).startsWith(" ")) {
        return t;
      }
    }
    return labels.length;
  }

  private float[] rows(float[] values, int from, int to) {
    int count = values.length / classes;
    return Arrays.copyOfRange(
        values, Math.min(from, count) * classes, Math.min(to, count) * classes);
  }

  private int[] best(float[] values) {
    int[] labels = new int[values.length / classes];
    for (int t = 0; t < labels.length; t++) {
      for (int label = 1; label < classes; label++) {
        if (values[t * classes + label] > values[t * classes + labels[t]]) {
          labels[t] = label;
        }
      }
    }
    return labels;
  }
}
