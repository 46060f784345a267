package dev.cortado.models.recognition;

import dev.cortado.NDArray;

/** The standardization that the features of both speech and lines end with. */
final class Standardizing {
  /** Avoids division by zero for a blank image or a silent recording. */
  static final double VARIANCE_FLOOR = 1e-6;

  /** A step is speech if its energy is at least this share of the loudest's. */
  private static final double SPEECH = 1e-3;

  /**
   * Added to each band, as a share of that energy, so that digital silence is like a quiet room.
   */
  private static final double FLOOR = 1e-7;

  /** About the deviation of a band's logarithm in speech. */
  private static final double DEVIATION = 3;

  private Standardizing() {}

  /** Returns log-mel spectra (steps, bands) whose loud steps have a mean of 0 in each band. */
  static NDArray overSpeech(NDArray spectra) {
    if (spectra.size() == 0) {
      return spectra.copy();
    }
    NDArray energy = spectra.logSumExp(1, true);
    NDArray peak = energy.max();
    NDArray isSpeech = energy.ge(peak.add(StrictMath.log(SPEECH))).to(spectra.dtype());
    NDArray floored = spectra.logAddExp(peak.add(StrictMath.log(FLOOR)));
    return floored.sub(floored.mul(isSpeech).sum(0).div(isSpeech.sum())).div(DEVIATION);
  }

  /** Returns values of mean 0 and variance 1 over all axes, or over the first few. */
  static NDArray over(NDArray values, double varianceFloor, int... axes) {
    if (values.size() == 0) {
      return values.copy();
    }
    NDArray centered = values.sub(values.mean(axes));
    return centered.div(centered.mul(centered).mean(axes).add(varianceFloor).sqrt());
  }
}
