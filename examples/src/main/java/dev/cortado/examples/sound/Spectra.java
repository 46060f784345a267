package dev.cortado.examples.sound;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.examples.recognition.Features;
import dev.cortado.io.Audio;
import dev.cortado.io.LogMel;
import java.nio.file.Path;
import java.util.Map;

/** Log-mel spectra of recordings that are brought to one rate. */
public final class Spectra {
  /** The number of values in a spectrum. */
  public static final int BANDS = 40;

  /** The number of spectra in one frame of a model. */
  public static final int STACK = 3;

  private static final int WINDOW_MILLIS = 25;
  private static final int HOP_MILLIS = 10;

  private final int sampleRate;
  private final LogMel logMel;

  /** Creates the features for a rate in hertz. */
  public Spectra(int sampleRate) {
    this.sampleRate = sampleRate;
    logMel =
        LogMel.builder(sampleRate)
            .bands(BANDS)
            .windowMillis(WINDOW_MILLIS)
            .hopMillis(HOP_MILLIS)
            .build();
  }

  /** Returns the rate that recordings are brought to. */
  public int sampleRate() {
    return sampleRate;
  }

  /** Returns the settings that are saved with a model, which streams or does not. */
  public Map<String, Integer> settings(boolean streaming) {
    return Map.of(
        "streaming", streaming ? 1 : 0,
        "sample_rate", sampleRate,
        "bands", BANDS,
        "window_ms", WINDOW_MILLIS,
        "hop_ms", HOP_MILLIS,
        "stack", STACK);
  }

  /** Returns a recording's samples, in one channel and at this rate. */
  public NDArray sound(Path file) {
    Audio audio = Audio.read(file);
    if (audio.samples().size() == 0) {
      throw new CortadoException(file + " holds no sound");
    }
    return Features.requireFinite(file.toString(), audio.resample(sampleRate).mono());
  }

  /** Returns the spectra of a whole sound, of shape (steps, BANDS). */
  public NDArray of(NDArray sound) {
    return logMel.apply(sound);
  }

  /** Draws loud as dark, with the lowest band at the bottom. */
  public static NDArray picture(NDArray spectra) {
    return spectra.transpose().take(0, NDArray.arange(BANDS).neg().add(BANDS - 1)).neg();
  }

  LogMel.Stream stream() {
    return logMel.stream();
  }
}
