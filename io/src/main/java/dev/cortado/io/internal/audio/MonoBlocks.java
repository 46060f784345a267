package dev.cortado.io.internal.audio;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Mixes a recording's channels, and resamples the result. */
public final class MonoBlocks implements SampleQueue.Blocks {
  private static final int BLOCK = 1 << 16;

  private final SampleQueue input;
  private final int channels;
  private final int blockFrames;
  private final StreamingResampler resampler;
  private boolean ended;

  public MonoBlocks(SampleQueue input, int channels, int from, int to) {
    this.input = input;
    this.channels = channels;
    resampler = new StreamingResampler(from, to);
    blockFrames = Math.max(1, BLOCK / Math.max(channels, to / from));
  }

  @Override
  public float @Nullable [] next() throws IOException {
    if (ended) {
      return null;
    }
    float[] block = input.takeReady(blockFrames * channels);
    ended = block.length == 0;
    return ended ? resampler.finish() : resampler.push(channels == 1 ? block : mix(block));
  }

  private float[] mix(float[] block) {
    float[] mono = new float[block.length / channels];
    for (int frame = 0, at = 0; frame < mono.length; frame++) {
      double sum = 0;
      for (int channel = 0; channel < channels; channel++) {
        sum += block[at++];
      }
      mono[frame] = (float) (sum / channels);
    }
    return mono;
  }
}
