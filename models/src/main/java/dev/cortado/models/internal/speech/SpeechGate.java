package dev.cortado.models.internal.speech;

import dev.cortado.models.internal.speech.Activity.Run;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Passes speech on as it comes, and leaves out long pauses, for a model that streams. Sound waits
 * only until speech has begun, and while it may be the start of a pause.
 */
public final class SpeechGate {
  /** The steady frames that end an utterance. */
  private static final int PAUSE = 70;

  /** The frames of a pause that are kept before speech. */
  private static final int MARGIN = 12;

  /** Sound that stays level for so many frames after a pause is a clip's own margin. */
  private static final int OWN_MARGIN = 5;

  /** The most frames that wait for speech to begin. */
  private static final int LONGEST_WAIT = 300;

  /** Sound this much fainter than all of an utterance so far is not its background. */
  private static final double FOREIGN_DECIBELS = 6;

  /** Receives one utterance in parts. */
  public interface Utterance {
    void push(float[] samples);

    void end();
  }

  private final Activity activity;
  private final LongFunction<Utterance> begin;
  private @Nullable Utterance open;

  /** The first sample that has been neither passed on nor left out. */
  private long next;

  /** While open, the end of the samples that are sure to be passed on. */
  private long settled;

  private double background;

  /** Takes what starts an utterance at a sample of the recording. */
  public SpeechGate(int sampleRate, LongFunction<Utterance> begin) {
    activity = new Activity(sampleRate);
    this.begin = begin;
  }

  /** Takes the next finite mono samples. */
  public void push(float[] samples) {
    activity.add(samples, this::afterFrame);
    if (open != null) {
      passOn(open, settled);
    }
  }

  /** Passes on the rest, unless it is a pause. */
  public void finish() {
    if (open != null) {
      long now = activity.frameCount();
      boolean silent = activity.run() > 0 && activity.isConstant(now - Activity.STEADY / 2, now);
      close(open, silent ? settled : activity.sampleCount());
    }
  }

  private void afterFrame() {
    long now = activity.frameCount();
    if (open == null) {
      awaitSpeech(now);
    } else if (activity.run() >= PAUSE) {
      close(open, settled);
    } else if (!mayBePause(now)) {
      settled = activity.sampleOf(now);
      background = Math.min(background, activity.level(now - 1));
    }
  }

  /** A pause's first quarter of a second goes on, since a model may still be ending a word. */
  private boolean mayBePause(long now) {
    boolean held = settled < activity.sampleOf(now - 1);
    boolean foreign =
        activity.isConstant(now - 1, now)
            || activity.momentaryLevel(now - 1) < background - FOREIGN_DECIBELS;
    // Faint sound that changes is speech that has become quieter.
    boolean quieterSpeech =
        held && activity.run() == 0 && now - activity.frameOf(settled) > 2 * Activity.STEADY;
    return activity.run() > 0 || (foreign && !quieterSpeech);
  }

  private void awaitSpeech(long now) {
    long from = Math.max(activity.frameOf(next), now - LONGEST_WAIT);
    next = Math.max(next, activity.sampleOf(from));
    List<Run> runs = activity.runs(from, now);
    long onset = from;
    Run noise = null;
    for (Run run : runs) {
      long exact = activity.endOfSilence(run);
      noise = exact < 0 && run.length() >= PAUSE ? run : null;
      if (exact >= 0) {
        next = Math.max(next, Math.min(exact, activity.sampleOf(now)));
      } else if (noise != null) {
        next = Math.max(next, activity.sampleOf(run.to() - MARGIN));
      }
      onset = run.to();
    }
    if (activity.hasSpeech(onset, now)) {
      if (noise != null && isLevel(onset + 1, onset + 1 + OWN_MARGIN)) {
        next = Math.max(next, activity.endOfNoise(noise));
      }
      settled = activity.sampleOf(now);
      background = activity.quietest(onset, now);
      open = begin.apply(next);
    }
    activity.dropBefore(activity.frameOf(next));
  }

  private boolean isLevel(long from, long to) {
    var levels =
        LongStream.range(from, to).mapToDouble(activity::momentaryLevel).summaryStatistics();
    return levels.getMax() - levels.getMin() < FOREIGN_DECIBELS;
  }

  private void passOn(Utterance utterance, long end) {
    if (end > next) {
      utterance.push(activity.samples(next, end));
      next = end;
      activity.dropBefore(activity.frameOf(next));
    }
  }

  private void close(Utterance utterance, long end) {
    passOn(utterance, end);
    open = null;
    utterance.end();
  }
}
