package dev.cortado.models.internal.whisper;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.LogMel;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.util.Arrays;
import java.util.List;

/** The log-mel features of one window of sound, as a model's preprocessor_config.json has them. */
public final class WhisperFeatures {
  public static final int RATE = 16_000;

  /** The samples of a frame of the encoder's output, which is the unit of Whisper's times. */
  static final int STEP = 320;

  private static final int HOP = 160;
  private static final int FFT_SIZE = 400;

  private final LogMel logMel;
  private final int frames;

  WhisperFeatures(ModelFiles files, WhisperSizes sizes) {
    frames = sizes.frames();
    // Version 5 of transformers saves the settings inside the processor's, and prefers those.
    Config config =
        files
            .find("processor_config.json")
            .map(Config::read)
            .filter(processor -> processor.has("feature_extractor"))
            .map(processor -> processor.object("feature_extractor"))
            .orElseGet(() -> Config.read(files.get("preprocessor_config.json")));
    config.require("feature_extractor_type", "WhisperFeatureExtractor");
    config.require("sampling_rate", RATE);
    config.require("hop_length", HOP);
    config.require("n_fft", FFT_SIZE);
    config.require("padding_value", 0);
    config.require("padding_side", "right");
    config.require("dither", 0);
    config.require("do_normalize", false);
    if (config.size("feature_size", 80) != sizes.bands()) {
      throw config.invalid("feature_size", sizes.bands() + ", the model's num_mel_bins");
    }
    if ((long) config.size("chunk_length", 30) * RATE != (long) frames * HOP) {
      throw config.invalid(
          "chunk_length", "a second for each 50 of the model's max_source_positions");
    }
    if (window() < 2 * RATE) {
      throw config.invalid("chunk_length", "2 seconds or more");
    }
    logMel = LogMel.whisper(sizes.bands());
  }

  /** Returns the samples of a window. */
  public int window() {
    return frames * HOP;
  }

  /** Returns how many frames {@link #of} computes for some samples. It repeats the last. */
  static int varyingFrames(float[] samples) {
    return (samples.length + 2 * FFT_SIZE) / HOP;
  }

  /** Returns the features (frames, bands) of up to a window of samples, padded with silence. */
  public NDArray of(float[] samples) {
    try (Scope scope = Scope.open()) {
      // All frames that lie wholly in the padding are equal, so only the first few are computed.
      int length = Math.min(window(), samples.length + 2 * FFT_SIZE);
      NDArray sound = logMel.apply(NDArray.of(Arrays.copyOf(samples, length)));
      NDArray rest = sound.get(-1).broadcastTo(Shape.of(frames - sound.size(0), sound.size(1)));
      return scope.keep(NDArray.concat(List.of(sound, rest), 0));
    }
  }
}
