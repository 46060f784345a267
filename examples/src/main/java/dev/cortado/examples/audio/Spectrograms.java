package dev.cortado.examples.audio;

import dev.cortado.NDArray;
import dev.cortado.models.recognition.Sample;
import dev.cortado.models.recognition.SpeechFeatures;

/** Draws recordings for the report. */
public final class Spectrograms {
  /** Any recording can be drawn at this rate, whatever its own. */
  private static final SpeechFeatures SPECTRA = SpeechFeatures.logMel(8000);

  private Spectrograms() {}

  /** Returns an image in which louder is darker, and the lowest band is at the bottom. */
  public static NDArray of(Sample recording) {
    NDArray upsideDown = NDArray.arange(SPECTRA.size()).neg().add(SPECTRA.size() - 1);
    return SPECTRA.apply(recording.audio()).transpose().take(0, upsideDown).neg();
  }
}
