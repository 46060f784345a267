package dev.cortado.models.internal.speech;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * The latest part of a recording, measured in frames of 10 ms. Sound is <i>steady</i> where no
 * band's level changes much for a quarter of a second. Silence, noise and hum are steady however
 * loud they are, and speech is not however quiet it is.
 *
 * <p>Frames and samples are counted from the start of the recording, and ranges exclude their end.
 */
public final class Activity {
  static final int FRAMES_PER_SECOND = 100;

  /** The fewest frames of a steady run. */
  static final int STEADY = 25;

  /** Levels are means over so many frames, in which those of noise deviate by under 1 dB. */
  private static final int SMOOTHED = 8;

  private static final double STEADY_DECIBELS = 7;

  /** The power of 16-bit rounding noise. Anything fainter counts as this. */
  private static final double FLOOR = 1e-10;

  /** Sound below this level must change by more to be speech, as a room's own sound does a bit. */
  private static final double FAINT_LEVEL = -45;

  private static final double FAINT_DECIBELS = 12;

  /** The frames at either end of a range that may hold a part of a click, or of its neighbor. */
  private static final int BORDER = 2;

  /** A click is shorter than this, and a syllable longer. */
  private static final int SYLLABLE = 6;

  /** A steady run that is shorter than this, and not faint, may be a vowel. */
  private static final int VOWEL = 40;

  /** The most frames at an end of a steady run that may be a clip's own background. */
  private static final int LONGEST_MARGIN = 45;

  /** Steady frames. The first may have been dropped. */
  record Run(long from, long to) {
    long length() {
      return to - from;
    }
  }

  /**
   * @param levels the decibels of each band, over the frames that end with this one
   * @param run the length of the steady run that ends with this frame, or 0
   */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Frame(float[] samples, double[] power, double[] levels, double level, long run) {}

  private final OctaveBands bands;
  private final List<Frame> frames = new ArrayList<>();
  private final float[] unfinished;
  private int filled;
  private long first;

  Activity(int sampleRate) {
    bands = new OctaveBands(sampleRate);
    unfinished = new float[Math.ceilDiv(sampleRate, FRAMES_PER_SECOND)];
  }

  /** Tells whether finite mono samples hold anything but silence, steady noise, hum and clicks. */
  public static boolean hasSpeech(float[] samples, int sampleRate) {
    Activity activity = new Activity(sampleRate);
    activity.add(samples, () -> {});
    return activity.hasSpeech(0, activity.frameCount());
  }

  /** Takes the next samples, and calls back after each frame that they complete. */
  void add(float[] samples, Runnable afterFrame) {
    for (int at = 0; at < samples.length; ) {
      int count = Math.min(samples.length - at, unfinished.length - filled);
      System.arraycopy(samples, at, unfinished, filled, count);
      at += count;
      filled += count;
      if (filled == unfinished.length) {
        filled = 0;
        measure(unfinished.clone());
        afterFrame.run();
      }
    }
  }

  private void measure(float[] samples) {
    long now = frameCount();
    double[] power = bands.power(samples);
    double[] levels = power.clone();
    long count = Math.min(SMOOTHED, now + 1);
    double total = 0;
    for (int band = 0; band < levels.length; band++) {
      for (long t = now + 1 - count; t < now; t++) {
        levels[band] += frame(t).power[band];
      }
      total += levels[band];
      levels[band] = decibels(levels[band] / count);
    }
    long before = run();
    Frame frame = new Frame(samples, power, levels, decibels(total / count), 0);
    frames.add(frame);
    if (now + 1 >= STEADY && spread(now + 1 - STEADY, now + 1) < STEADY_DECIBELS) {
      long run = Math.max(STEADY, before + 1);
      frames.set(frames.size() - 1, new Frame(samples, power, levels, frame.level, run));
    }
  }

  private static double decibels(double power) {
    return 10 * Math.log10(power + FLOOR);
  }

  /** Forgets the frames before one, but for those of a steady run that ends just after it. */
  void dropBefore(long frame) {
    int count = (int) Math.max(0, Math.min(frame, frameCount()) - STEADY - first);
    frames.subList(0, count).clear();
    first += count;
  }

  long frameCount() {
    return first + frames.size();
  }

  long sampleCount() {
    return sampleOf(frameCount()) + filled;
  }

  long sampleOf(long frame) {
    return frame * unfinished.length;
  }

  long frameOf(long sample) {
    return sample / unfinished.length;
  }

  float[] samples(long from, long to) {
    float[] samples = new float[(int) (to - from)];
    for (long at = from; at < to; ) {
      int offset = (int) (at % unfinished.length);
      int count = (int) Math.min(to - at, unfinished.length - offset);
      System.arraycopy(samplesOf(frameOf(at)), offset, samples, (int) (at - from), count);
      at += count;
    }
    return samples;
  }

  /** Returns the length of the steady run that is going on, or 0. */
  long run() {
    return frames.isEmpty() ? 0 : frames.getLast().run;
  }

  /** Returns the steady runs that reach into a range, in order. Neighbors may overlap. */
  List<Run> runs(long from, long to) {
    List<Run> runs = new ArrayList<>();
    for (long t = from; t < frameCount(); t++) {
      long length = frame(t).run;
      boolean last = t + 1 == frameCount() || frame(t + 1).run == 0;
      if (length > 0 && last && t + 1 - length < to) {
        runs.add(new Run(t + 1 - length, t + 1));
      }
    }
    return runs;
  }

  /** Returns the decibels of all bands, over the frames that end with this one. */
  double level(long frame) {
    return frame(frame).level;
  }

  double level(Run run) {
    return level(run.to - 1 - BORDER);
  }

  /** Returns the decibels of all bands in one frame alone. */
  double momentaryLevel(long frame) {
    return decibels(Arrays.stream(frame(frame).power).sum());
  }

  double loudest(long from, long to) {
    return LongStream.range(from, to).mapToDouble(this::level).max().orElse(decibels(0));
  }

  double quietest(long from, long to) {
    return LongStream.range(from + SMOOTHED - 1, to).mapToDouble(this::level).min().orElse(0);
  }

  boolean hasSpeech(long from, long to) {
    double needed = loudest(from, to) < FAINT_LEVEL ? FAINT_DECIBELS : STEADY_DECIBELS;
    if (spread(from + BORDER, to - BORDER) < needed) {
      return false;
    }
    long steadyUntil = from;
    for (Run run : runs(from, to)) {
      if (run.length() >= VOWEL || level(run) < FAINT_LEVEL) {
        if (run.from - steadyUntil >= SYLLABLE) {
          return true;
        }
        steadyUntil = run.to;
      }
    }
    return to - steadyUntil >= SYLLABLE;
  }

  /** Returns the most that a band's level changes within a range. */
  private double spread(long from, long to) {
    double spread = 0;
    for (int band = 0; band < bands.count(); band++) {
      double least = Double.POSITIVE_INFINITY;
      double most = Double.NEGATIVE_INFINITY;
      for (long t = from + SMOOTHED - 1; t < to; t++) {
        double level = frame(t).levels[band];
        least = Math.min(least, level);
        most = Math.max(most, level);
      }
      spread = Math.max(spread, most - least);
    }
    return spread;
  }

  /** Tells whether a run sounds like the quietest moments of a range, and so is its background. */
  boolean isBackground(Run run, long from, long to) {
    double excess = 0;
    for (int band = 0; band < bands.count(); band++) {
      double least = Double.POSITIVE_INFINITY;
      for (long t = from + SMOOTHED - 1; t < to; t++) {
        least = Math.min(least, frame(t).levels[band]);
      }
      excess += (frame(run.to - 1 - BORDER).levels[band] - least) / bands.count();
    }
    // The least of many levels lies below their mean.
    return excess > -STEADY_DECIBELS / 2 && excess < STEADY_DECIBELS;
  }

  /** Tells whether all samples of a range of frames are equal: digital silence, or an offset. */
  boolean isConstant(long from, long to) {
    float value = frame(from).samples[0];
    for (long t = from; t < to; t++) {
      for (float sample : frame(t).samples) {
        if (sample != value) {
          return false;
        }
      }
    }
    return true;
  }

  /** Returns the first sample after a run's digital silence, or -1 if it ends in other sound. */
  long endOfSilence(Run run) {
    long inside = run.to - BORDER - SMOOTHED;
    if (inside < first || !isConstant(inside, run.to - BORDER)) {
      return -1;
    }
    long at = sampleOf(run.to - BORDER);
    while (at < sampleCount() && sample(at) == sample(at - 1)) {
      at++;
    }
    return at;
  }

  /** Returns the first sample of a run's digital silence, or -1 if it starts with other sound. */
  long startOfSilence(Run run) {
    long inside = run.from + BORDER;
    if (inside < first || !isConstant(inside, inside + SMOOTHED)) {
      return -1;
    }
    long at = sampleOf(inside);
    while (at > sampleOf(first) && sample(at - 1) == sample(at)) {
      at--;
    }
    return at;
  }

  /** Returns the sample at which a run's noise gives way to other sound, near the run's end. */
  long endOfNoise(Run run) {
    long from = sampleOf(Math.max(first, run.to - searched(run)));
    float[] samples = samples(from, sampleOf(Math.min(frameCount(), run.to + 1)));
    return from + NoiseChange.steadyLength(samples, unfinished.length);
  }

  /** Returns the sample at which a run's noise follows other sound, near the run's start. */
  long startOfNoise(Run run) {
    long to = sampleOf(run.from + searched(run));
    float[] samples = samples(sampleOf(Math.max(first, run.from - BORDER - 1)), to);
    float[] reversed = new float[samples.length];
    for (int i = 0; i < samples.length; i++) {
      reversed[i] = samples[samples.length - 1 - i];
    }
    return to - NoiseChange.steadyLength(reversed, unfinished.length);
  }

  private static long searched(Run run) {
    return Math.min(run.length() / 2, LONGEST_MARGIN);
  }

  private float sample(long index) {
    return samplesOf(frameOf(index))[(int) (index % unfinished.length)];
  }

  private float[] samplesOf(long frame) {
    return frame == frameCount() ? unfinished : frame(frame).samples;
  }

  private Frame frame(long index) {
    return frames.get((int) (index - first));
  }
}
