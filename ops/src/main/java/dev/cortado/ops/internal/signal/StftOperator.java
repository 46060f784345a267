package dev.cortado.ops.internal.signal;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.op.Precision;

/** The short-time Fourier transform, as a composite. */
public final class StftOperator {
  public record Settings(long fftSize, long hop, boolean centered) {}

  public static final Operator<Settings> STFT =
      Operator.<Settings>named("stft", "signal, window -> spectrum", Precision.FULL)
          .summary(
              "`Signals.stft(signal, window, fftSize, hop, centered)`: the spectra of overlapping"
                  + " frames")
          .composite((settings, in) -> transform(settings, in[0], in[1]))
          .samples(
              s ->
                  s.add(new Settings(8, 3, true), s.normal(2, 13), s.normal(8))
                      .add(new Settings(7, 9, false), s.normal(19), s.normal(4))
                      .add(new Settings(4, 2, true), s.normal(0, 6), s.normal(3)))
          .largeSamples(s -> s.add(new Settings(400, 160, true), s.normal(8, 16000), s.normal(400)))
          .build();

  private StftOperator() {}

  private static NDArray transform(Settings settings, NDArray signal, NDArray window) {
    check(settings, signal, window);
    long size = settings.fftSize;
    DType type = Types.computed(signal.dtype());
    NDArray wide = signal.to(type);
    NDArray padded =
        settings.centered ? wide.pad(Padding.of(-1, size / 2, size / 2).reflect()) : wide;
    long missing = size - window.size(0);
    NDArray weights = window.to(type).pad(0, missing / 2, missing - missing / 2);
    NDArray frames = padded.unfold(-1, size, settings.hop).mul(weights);
    return Fourier.transform(frames.unsqueeze(-1), size / 2 + 1)
        .transpose(-2, -3)
        .to(signal.dtype());
  }

  private static void check(Settings settings, NDArray signal, NDArray window) {
    OperatorChecks.isFloat("the signal", signal);
    OperatorChecks.isFloat("the window", window);
    long size = settings.fftSize;
    if (size < 1 || settings.hop < 1) {
      throw new CortadoException(
          "the FFT size is %d and the hop %d; expected 1 or more".formatted(size, settings.hop));
    }
    DftOperator.checkLength(size);
    if (window.rank() != 1 || window.size(0) < 1 || window.size(0) > size) {
      throw new CortadoException(
          "the shape of the window is %s; expected (1) to (%d), the FFT size"
              .formatted(window.shape(), size));
    }
    long shortest = settings.centered ? size / 2 + 1 : size;
    if (signal.rank() == 0 || signal.size(-1) < shortest) {
      throw new CortadoException(
          "the shape of the signal is %s; expected (..., samples), with %d samples or more"
              .formatted(signal.shape(), shortest));
    }
  }
}
