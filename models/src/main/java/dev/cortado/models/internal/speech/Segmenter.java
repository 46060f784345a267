package dev.cortado.models.internal.speech;

import static dev.cortado.models.internal.speech.Activity.FRAMES_PER_SECOND;

import dev.cortado.models.internal.speech.Activity.Run;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Cuts a recording into pieces of speech of bounded length, and leaves out the pauses. A recording
 * that fits in one piece stays whole, but for long pauses and digital silence. Any other is cut at
 * its pauses, and where there are none, into pieces that overlap. The pieces do not depend on the
 * sizes of the pushed chunks.
 */
public final class Segmenter {
  /** Once a piece has this many frames, half a sentence's pause ends it. */
  private static final int ENOUGH_CONTEXT = 1200;

  /** The frames on either side of a pause whose loudest sound it is compared with. */
  private static final int SURROUNDINGS = 300;

  private static final double QUIET_DECIBELS = 15;
  private static final int OVERLAP = 400;

  /**
   * What a kind of model needs, in frames of 10 ms.
   *
   * @param longest the longest piece
   * @param edgePause the shortest pause that is trimmed from either end of a piece
   * @param innerPause the shortest pause that always ends a piece
   * @param sentencePause the quiet frames, steady or not, that end a piece of a long recording
   * @param margin what is kept of a trimmed pause that is the speech's own background
   * @param foreignMargin what is kept of other noise; of digital silence, nothing is
   * @param cutsAtSilence whether a quarter of a second of digital silence ends a piece, as in a
   *     long recording any noise but the background then does
   */
  public record Style(
      int longest,
      int edgePause,
      int innerPause,
      int sentencePause,
      int margin,
      int foreignMargin,
      boolean cutsAtSilence) {
    /** For small models, trained on trimmed clips whose log spectra were normalized one by one. */
    public static final Style CLIPS = new Style(2000, 60, 90, 70, 10, 0, true);

    /** For pretrained models, which have heard pauses. */
    public static Style utterances(int longestSeconds) {
      return new Style(longestSeconds * FRAMES_PER_SECOND, 200, 200, 100, 30, 10, false);
    }
  }

  /**
   * Samples with speech.
   *
   * @param start the index of the first in the recording
   * @param overlap how many of the last may also begin the next piece; 0 before a pause
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  public record Piece(long start, float[] samples, int overlap) {}

  /** What lies at an end of the frames that a piece is taken from. */
  private enum Joint {
    EDGE,
    PAUSE,
    OVERLAP
  }

  /** A steady run, and the quiet frames that it is part of. */
  private record Pause(Run run, long from, long to) {}

  private final Activity activity;
  private final Style style;
  private final int step;
  private final Consumer<Piece> sink;

  /** The first sample that is not yet in a piece, or that the next piece repeats. */
  private long start;

  private Joint before = Joint.EDGE;

  /** Whether the recording is known to be more than one utterance. */
  private boolean isLong;

  /**
   * Creates a segmenter whose overlapping pieces start a multiple of {@code step} samples apart.
   */
  public Segmenter(int sampleRate, Style style, int step, Consumer<Piece> sink) {
    activity = new Activity(sampleRate);
    this.style = style;
    this.step = step;
    this.sink = sink;
  }

  /** Takes the next finite mono samples, and hands on the pieces that they complete. */
  public void push(float[] samples) {
    activity.add(samples, this::afterFrame);
  }

  /** Hands on the last pieces. */
  public void finish() {
    cutAtSentences();
    pending().ifPresent(sink);
  }

  /** Returns the speech that has not been handed on, as if the recording ended here. */
  public Optional<Piece> pending() {
    return piece(activity.frameCount(), Joint.EDGE);
  }

  private void afterFrame() {
    long now = activity.frameCount();
    isLong |= isFull();
    if (activity.run() >= style.innerPause) {
      cutAtSentences();
      cut(now - style.innerPause / 2);
    } else if (style.cutsAtSilence && activity.run() > 0 && activity.isConstant(now - 20, now)) {
      cutAtSentences();
      cut(now - Activity.STEADY / 2);
    } else if (isFull() || now % FRAMES_PER_SECOND == 0) {
      cutAtSentences();
    }
    if (isFull()) {
      cutAnyway();
    }
  }

  private long firstFrame() {
    return activity.frameOf(start);
  }

  private boolean isFull() {
    return activity.frameCount() - firstFrame() > style.longest;
  }

  private void cutAtSentences() {
    if (!isLong) {
      return;
    }
    for (Pause pause : pauses()) {
      boolean edit = isEdit(pause);
      boolean eager = edit || pause.from - firstFrame() >= ENOUGH_CONTEXT;
      if ((edit && style.cutsAtSilence)
          || pause.to - pause.from >= style.sentencePause / (eager ? 2 : 1)) {
        cut(middle(pause.run));
      }
    }
  }

  /** A pause that is unlike the background before it is an edit, and another voice may follow. */
  private boolean isEdit(Pause pause) {
    Run lead = activity.runs(firstFrame(), pause.run.to()).getFirst();
    long from = lead.from() <= firstFrame() ? lead.to() : firstFrame();
    return !activity.isBackground(pause.run, from, pause.run.from());
  }

  /** Cuts at the longest pause that leaves a good piece, or else in the middle of the sound. */
  private void cutAnyway() {
    long from = firstFrame();
    long to = from + style.longest;
    // A long "s" is steady and quiet too, but louder than the background.
    double background = activity.quietest(from, to) + QUIET_DECIBELS / 2;
    Optional<Pause> best =
        pauses().stream()
            .filter(pause -> pause.run.from() > from + style.longest / 4)
            .filter(pause -> activity.level(pause.run) < background)
            .max(Comparator.comparingLong(pause -> pause.to - pause.from));
    if (best.isPresent()) {
      cut(middle(best.get().run));
      return;
    }
    long next = activity.sampleOf(to - Math.min(OVERLAP, style.longest / 4));
    Optional<Piece> found = piece(to, Joint.OVERLAP);
    if (found.isPresent()) {
      Piece piece = found.get();
      next = piece.start + Math.ceilDiv(Math.max(0, next - piece.start), step) * step;
      next = Math.min(next, activity.sampleOf(to));
      sink.accept(new Piece(piece.start, piece.samples, (int) (activity.sampleOf(to) - next)));
    }
    moveTo(next, found.isPresent() ? Joint.OVERLAP : Joint.EDGE);
  }

  /** Returns the pauses with louder sound on both sides, each by its longest steady run. */
  private List<Pause> pauses() {
    long first = firstFrame();
    long now = activity.frameCount();
    List<Pause> pauses = new ArrayList<>();
    for (Run run : activity.runs(first, now)) {
      double peak =
          Math.min(
              activity.loudest(Math.max(first, run.from() - SURROUNDINGS), run.from()),
              activity.loudest(run.to(), Math.min(now, run.to() + SURROUNDINGS)));
      double quiet = peak - QUIET_DECIBELS;
      boolean isQuiet = activity.level(run) < (run.length() >= style.sentencePause ? peak : quiet);
      if (run.from() <= first || run.to() == now || !isQuiet) {
        continue;
      }
      long from = run.from();
      long to = run.to();
      while (from > first && activity.momentaryLevel(from - 1) < quiet) {
        from--;
      }
      while (to < now && activity.momentaryLevel(to) < quiet) {
        to++;
      }
      Run longest = run;
      if (!pauses.isEmpty() && pauses.getLast().to > from) {
        Pause same = pauses.removeLast();
        from = Math.min(from, same.from);
        longest = same.run.length() > run.length() ? same.run : run;
      }
      pauses.add(new Pause(longest, from, to));
    }
    // One that is still going on may yet have a longer run.
    pauses.removeIf(pause -> pause.to == now);
    return pauses;
  }

  private static long middle(Run run) {
    return (run.from() + run.to()) / 2;
  }

  /** Ends a piece at a frame within a steady run. */
  private void cut(long frame) {
    if (frame > firstFrame()) {
      Optional<Piece> piece = piece(frame, Joint.PAUSE);
      isLong |= piece.isPresent();
      piece.ifPresent(sink);
      moveTo(activity.sampleOf(frame), Joint.PAUSE);
    }
  }

  private void moveTo(long sample, Joint joint) {
    start = sample;
    before = joint;
    activity.dropBefore(firstFrame());
  }

  /** Returns the speech from the start up to a frame, without the pauses at its ends. */
  private Optional<Piece> piece(long last, Joint after) {
    long first = firstFrame();
    List<Run> pauses =
        activity.runs(first, last).stream().filter(run -> isTrimmed(run, last, after)).toList();
    long from = first;
    Run lead = null;
    for (int i = 0; i < pauses.size() && !activity.hasSpeech(from, pauses.get(i).from()); i++) {
      lead = pauses.get(i);
      from = lead.to();
    }
    long to = last;
    Run tail = null;
    for (int i = pauses.size() - 1; i >= 0 && after != Joint.OVERLAP; i--) {
      if (pauses.get(i).to() <= from || activity.hasSpeech(pauses.get(i).to(), to)) {
        break;
      }
      tail = pauses.get(i);
      to = tail.from();
    }
    if (!activity.hasSpeech(from, to)) {
      return Optional.empty();
    }
    long begin = start;
    if (lead != null && before != Joint.OVERLAP) {
      begin = Math.max(begin, beginAfter(lead, to));
    }
    long end = after == Joint.EDGE ? activity.sampleCount() : activity.sampleOf(last);
    if (tail != null) {
      end = Math.min(end, endBefore(tail, from));
    }
    return begin < end
        ? Optional.of(new Piece(begin, activity.samples(begin, end), 0))
        : Optional.empty();
  }

  private boolean isTrimmed(Run run, long last, Joint after) {
    return run.length() >= style.edgePause
        || (before == Joint.PAUSE && run.from() < firstFrame())
        || (after == Joint.PAUSE && run.to() > last)
        || activity.endOfSilence(run) >= 0;
  }

  /** Returns the first sample to keep of the speech that follows a pause, up to a frame. */
  private long beginAfter(Run pause, long to) {
    long exact = activity.endOfSilence(pause);
    if (exact >= 0) {
      return exact;
    }
    long change = activity.endOfNoise(pause);
    return activity.isBackground(pause, pause.to(), to)
            && !isOwnMargin(activity.sampleOf(pause.to()) - change)
        ? activity.sampleOf(pause.to() - style.margin)
        : change - activity.sampleOf(style.foreignMargin);
  }

  private long endBefore(Run pause, long from) {
    long exact = activity.startOfSilence(pause);
    if (exact >= 0) {
      return exact;
    }
    long change = activity.startOfNoise(pause);
    return activity.isBackground(pause, from, pause.from())
            && !isOwnMargin(change - activity.sampleOf(pause.from()))
        ? activity.sampleOf(pause.from() + style.margin)
        : change + activity.sampleOf(style.foreignMargin);
  }

  /** Tells whether so many samples between speech and a change of noise are enough of a margin. */
  private boolean isOwnMargin(long samples) {
    return samples > activity.sampleOf(style.margin / 2 + style.foreignMargin);
  }
}
