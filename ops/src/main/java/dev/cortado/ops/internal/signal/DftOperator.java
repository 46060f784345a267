package dev.cortado.ops.internal.signal;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.op.Precision;
import java.util.List;

/**
 * The discrete Fourier transform along the second last axis, as a composite. The last axis holds a
 * real part, and optionally an imaginary one.
 */
public final class DftOperator {
  /**
   * The kind of transform.
   *
   * @param length the samples of the signal, to fit which the input is cut or padded with zeros
   * @param oneSided whether the signal is real, and the spectrum has only its first half
   */
  public record Settings(long length, boolean inverse, boolean oneSided) {}

  public static final Operator<Settings> DFT =
      Operator.<Settings>named("dft", "x -> y", Precision.FULL)
          .summary("`Signals.fft(x)`, `ifft`, `rfft`, `irfft`: the discrete Fourier transform")
          .composite((settings, in) -> transform(settings, in[0]))
          .upcastInputs()
          .samples(
              s ->
                  s.add(new Settings(6, false, false), s.normal(3, 6, 2))
                      .add(new Settings(9, false, true), s.normal(3, 7, 1))
                      .add(new Settings(66, true, false), s.normal(66, 2))
                      .add(new Settings(6, true, true), s.normal(2, 5, 2))
                      .add(new Settings(4, false, false), s.normal(0, 4, 2)))
          .largeSamples(s -> s.add(new Settings(4096, false, false), s.normal(64, 4096, 2)))
          .build();

  private DftOperator() {}

  static void checkLength(long length) {
    if (length < 1 || length > Fourier.MAX_SIZE) {
      throw new CortadoException(
          "the length of the transform is %d; expected 1 to %d"
              .formatted(length, Fourier.MAX_SIZE));
    }
  }

  private static NDArray transform(Settings settings, NDArray x) {
    OperatorChecks.isFloat("the input", x);
    long length = settings.length;
    boolean real = settings.oneSided && !settings.inverse;
    if (x.rank() < 2 || (x.size(-1) != 1 && (real || x.size(-1) != 2))) {
      throw new CortadoException(
          "the input has shape %s; expected %s"
              .formatted(x.shape(), real ? "a real signal" : "(..., samples, 2)"));
    }
    checkLength(length);
    long bins = settings.oneSided ? length / 2 + 1 : length;
    if (!settings.inverse) {
      return Fourier.transform(fitted(x, length), bins);
    }
    NDArray spectrum = fitted(x, bins).pad(-1, 0, 2 - x.size(-1));
    if (!settings.oneSided) {
      return Fourier.invert(spectrum);
    }
    NDArray mirrored = Fourier.conjugate(spectrum.slice(-2, 1, length - bins + 1).flip(-2));
    return Fourier.invert(NDArray.concat(List.of(spectrum, mirrored), -2)).slice(-1, 0, 1).copy();
  }

  private static NDArray fitted(NDArray x, long length) {
    return x.size(-2) < length ? x.pad(-2, 0, length - x.size(-2)) : x.slice(-2, 0, length);
  }
}
