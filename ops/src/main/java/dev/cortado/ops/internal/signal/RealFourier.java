package dev.cortado.ops.internal.signal;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Transfers;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * The discrete Fourier transform of real rows, as matrix products. A short row takes one product. A
 * long one is split once as by Cooley and Tukey, so that its matrices have about as many elements
 * as the row.
 */
final class RealFourier {
  /** Up to this size, one product is faster than two with the twiddles and copies between them. */
  private static final int DIRECT_SIZE = 512;

  /** Bounds a matrix to 2^26 elements. */
  private static final int MAX_FACTOR = 4096;

  private final int size;

  /** The powers of exp(-2 pi i / size), of shape (size, 2). */
  private final NDArray roots;

  private RealFourier(int size, NDArray like) {
    this.size = size;
    double[] values = new double[2 * size];
    for (int i = 0; i < size; i++) {
      values[2 * i] = StrictMath.cos(2 * Math.PI * i / size);
      values[2 * i + 1] = 2 * i % size == 0 ? 0 : -StrictMath.sin(2 * Math.PI * i / size);
    }
    Shape shape = Shape.of(size, 2);
    roots =
        Transfers.upload(MemorySegment.ofArray(values), shape, DType.FLOAT64, like.device())
            .to(like.dtype());
  }

  /** Maps (..., size) to the real and imaginary parts (..., size / 2 + 1, 2). */
  static NDArray transform(NDArray rows, int size) {
    int factor = smallerFactor(size);
    RealFourier fourier = new RealFourier(size, rows);
    return factor == 1 ? fourier.direct(rows, size, size / 2 + 1) : fourier.split(rows, factor);
  }

  /** Returns the largest factor up to the square root, or 1 if the row is not to be split. */
  static int smallerFactor(long size) {
    int factor = size <= DIRECT_SIZE ? 1 : (int) Math.min(Math.sqrt((double) size), MAX_FACTOR);
    while (size % factor != 0) {
      factor--;
    }
    if (size / factor > MAX_FACTOR) {
      throw new CortadoException(
          "the FFT size is %d; expected a product of two numbers up to %d, such as a power of two"
              .formatted(size, MAX_FACTOR));
    }
    return factor;
  }

  private NDArray direct(NDArray rows, int length, int bins) {
    return rows.matmul(powers(length, bins, size / length).flatten(1)).unflatten(-1, bins, 2);
  }

  /** Sample b * j + r and bin k + a * m meet in the root (b * j * k) + (r * k) + (a * r * m). */
  private NDArray split(NDArray rows, int a) {
    int b = size / a;
    int bins = size / 2 + 1;
    int kept = Math.ceilDiv(bins, a);
    NDArray inner = direct(rows.unflatten(-1, a, b).transpose(-1, -2), a, a);
    NDArray twiddles = powers(b, a, 1);
    NDArray turned =
        inner.slice(-1, 0, 1).mul(twiddles).add(inner.slice(-1, 1, 2).mul(timesI(twiddles)));
    NDArray outer = powers(b, kept, a);
    NDArray matrix = NDArray.stack(List.of(outer, timesI(outer)), 1).reshape(2L * b, 2L * kept);
    NDArray spectrum = turned.transpose(-2, -3).flatten(-2).matmul(matrix).unflatten(-1, kept, 2);
    return spectrum.transpose(-2, -3).flatten(-3, -2).slice(-2, 0, bins);
  }

  /** Returns the roots (row * column * step), as (rows, columns, 2). */
  private NDArray powers(int rows, int columns, int step) {
    NDArray down = Factories.arange(rows, roots.device()).mul(step).unsqueeze(1);
    NDArray exponents = down.mul(Factories.arange(columns, roots.device())).remainder(size);
    return roots.take(0, exponents.flatten()).reshape(rows, columns, 2);
  }

  private static NDArray timesI(NDArray complex) {
    return NDArray.stack(List.of(complex.select(-1, 1).neg(), complex.select(-1, 0)), -1);
  }
}
