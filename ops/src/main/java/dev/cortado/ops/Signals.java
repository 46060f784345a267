package dev.cortado.ops;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.internal.signal.StftOperator;

/**
 * Differentiable signal processing.
 *
 * {@snippet :
 * NDArray window = Signals.hannWindow(400, DType.FLOAT32);
 * NDArray power = Signals.stft(sounds, window, 400, 160, true).square().sum(-1);
 * }
 */
public final class Signals {
  private Signals() {}

  /**
   * Returns the short-time Fourier transform of floats (..., samples), as the real and imaginary
   * parts (..., fftSize / 2 + 1, frames, 2) in the signal's type. It equals {@code torch.stft}, and
   * has gradients for the signal and the window.
   *
   * @param window the weights of a frame, on any device. If it is shorter than {@code fftSize}, it
   *     is padded with zeros on both sides.
   * @param fftSize the samples in a frame: any product of two numbers up to 4,096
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
