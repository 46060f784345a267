package dev.cortado.io.internal.audio;

import java.util.Arrays;

/** Pads streaming audio with its mirror image at both ends, so that frames can be centered. */
public final class MirroredEnds {
  private final int before;
  private final int after;
  private final int shortest;

  /** All samples until there are {@code shortest}, and from then on that many of the last. */
  private float[] kept = new float[0];

  /** The margins must be less than {@code shortest}, to which less audio is padded with zeros. */
  public MirroredEnds(int before, int after, int shortest) {
    this.before = before;
    this.after = after;
    this.shortest = shortest;
  }

  /** Returns the size of the results of pushing this many more samples. */
  public long samplesFrom(long samples) {
    long total = kept.length + samples;
    return kept.length == shortest ? samples : total < shortest ? 0 : before + total;
  }

  /** Takes the next samples, and returns those of the padded audio that are now known. */
  public float[] push(float[] samples) {
    boolean started = kept.length == shortest;
    float[] joined = join(kept, samples);
    kept = Arrays.copyOfRange(joined, Math.max(0, joined.length - shortest), joined.length);
    if (started) {
      return samples;
    }
    return kept.length < shortest ? new float[0] : join(backward(joined, before, before), joined);
  }

  /** Returns the rest of the padded audio, which is empty if the audio was. */
  public float[] finish() {
    if (kept.length == 0) {
      return kept;
    }
    float[] rest = push(new float[shortest - kept.length]);
    return join(rest, backward(kept, shortest - 2, after));
  }

  private static float[] backward(float[] samples, int from, int count) {
    float[] mirrored = new float[count];
    for (int i = 0; i < count; i++) {
      mirrored[i] = samples[from - i];
    }
    return mirrored;
  }

  private static float[] join(float[] first, float[] second) {
    float[] joined = Arrays.copyOf(first, first.length + second.length);
    System.arraycopy(second, 0, joined, first.length, second.length);
    return joined;
  }
}
