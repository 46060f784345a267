package dev.cortado.io.internal.audio;

import dev.cortado.CortadoException;
import java.util.Arrays;

/**
 * Resamples one channel chunk by chunk. However the input is cut, the joined results equal those of
 * {@link Resampler} on the whole, bit for bit. It is not safe for many threads.
 */
public final class StreamingResampler {
  private static final float[] NONE = {};

  private final Resampler resampler;
  private final boolean sameRate;

  /** The input from frame {@code firstKept} on, which later results need. */
  private float[] kept = NONE;

  private long firstKept;
  private long produced;
  private boolean finished;

  public StreamingResampler(int from, int to) {
    resampler = new Resampler(from, to);
    sameRate = from == to;
  }

  /** Returns the samples that this chunk completes. They lag by 55 samples of the lower rate. */
  public float[] push(float[] chunk) {
    if (finished) {
      throw new CortadoException("resample: the recording has ended; start a new stream");
    }
    if (sameRate) {
      return chunk.clone();
    }
    float[] joined = Arrays.copyOf(kept, kept.length + chunk.length);
    System.arraycopy(chunk, 0, joined, kept.length, chunk.length);
    kept = joined;
    return produce(resampler.completed(firstKept + kept.length));
  }

  /** Ends the input, and returns the last samples. */
  public float[] finish() {
    finished = true;
    return sameRate ? NONE : produce(resampler.newFrames(firstKept + kept.length));
  }

  private float[] produce(long end) {
    if (end <= produced) {
      return NONE;
    }
    float[] result =
        resampler.filter(kept, 1, firstKept, produced, Math.toIntExact(end - produced));
    produced = end;
    int dropped = Math.clamp(resampler.firstNeeded(end) - firstKept, 0, kept.length);
    kept = Arrays.copyOfRange(kept, dropped, kept.length);
    firstKept += dropped;
    return result;
  }
}
