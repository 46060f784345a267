package dev.cortado.ops;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.internal.signal.DftOperator;
import dev.cortado.ops.internal.signal.StftOperator;

/**
 * Differentiable signal processing. Complex numbers have a last axis of size 2, for the real and
 * the imaginary part. A transform takes n log n time at any length n up to 2^28.
 *
 * {@snippet :
 * NDArray window = Signals.hannWindow(400, DType.FLOAT32);
 * NDArray power = Signals.stft(sounds, window, 400, 160, true).square().sum(-1);
 * }
 */
public final class Signals {
  private Signals() {}

  /** Returns the discrete Fourier transform of complex floats (..., n, 2), in the same shape. */
  public static NDArray fft(NDArray x) {
    return DftOperator.DFT.apply(new DftOperator.Settings(length("fft", x), false, false), x);
  }

  /** Returns the inverse of {@link #fft}, which includes a division by n. */
  public static NDArray ifft(NDArray x) {
    return DftOperator.DFT.apply(new DftOperator.Settings(length("ifft", x), true, false), x);
  }

  /** Returns the spectrum (..., n / 2 + 1, 2) of real floats (..., n), without its mirror image. */
  public static NDArray rfft(NDArray x) {
    Arguments.notNull("rfft", "x", x);
    Arguments.require(x.rank() > 0, "rfft", "the shape of x", x.shape(), "(..., n)");
    var settings = new DftOperator.Settings(x.size(-1), false, true);
    return Scopes.keeping(() -> DftOperator.DFT.apply(settings, x.unsqueeze(-1)));
  }

  /**
   * Returns the real signal (..., n) whose {@link #rfft} is a spectrum (..., bins, 2), which is
   * first cut or padded with zeros to n / 2 + 1 bins.
   */
  public static NDArray irfft(NDArray spectrum, long n) {
    length("irfft", spectrum);
    var settings = new DftOperator.Settings(n, true, true);
    return Scopes.keeping(() -> DftOperator.DFT.apply(settings, spectrum).squeeze(-1));
  }

  private static long length(String function, NDArray x) {
    Arguments.notNull(function, "the input", x);
    boolean isComplex = x.rank() >= 2 && x.size(-1) == 2;
    Arguments.require(isComplex, function, "the input's shape", x.shape(), "(..., n, 2)");
    return x.size(-2);
  }

  /**
   * Returns the short-time Fourier transform of floats (..., samples), as the real and imaginary
   * parts (..., fftSize / 2 + 1, frames, 2) in the signal's type. It equals {@code torch.stft}, and
   * has gradients for the signal and the window.
   *
   * @param window the weights of a frame, on any device. If it is shorter than {@code fftSize}, it
   *     is padded with zeros on both sides.
   * @param fftSize the samples in a frame
   * @param hop the samples from one frame to the next
   * @param centered whether frame i has its center, and not its start, at sample {@code i * hop}.
   *     The signal is then mirrored at its ends.
   */
  public static NDArray stft(
      NDArray signal, NDArray window, long fftSize, long hop, boolean centered) {
    Arguments.notNull("stft", "signal", signal);
    Arguments.notNull("stft", "window", window);
    var settings = new StftOperator.Settings(fftSize, hop, centered);
    return Scopes.keeping(
        () -> StftOperator.STFT.apply(settings, signal, window.to(signal.device())));
  }

  /** Returns the periodic Hann window of shape (length), as {@code torch.hann_window} does. */
  public static NDArray hannWindow(long length, DType dtype) {
    Arguments.atLeast("hannWindow", "length", length, 1);
    Arguments.notNull("hannWindow", "dtype", dtype);
    Arguments.require(dtype.isFloat(), "hannWindow", "dtype", dtype, "a float type");
    return Scopes.keeping(
        () -> {
          NDArray angles = NDArray.arange(length).to(DType.FLOAT64).mul(Math.PI / length);
          return (length == 1 ? NDArray.onesLike(angles) : angles.sin().square()).to(dtype);
        });
  }
}
