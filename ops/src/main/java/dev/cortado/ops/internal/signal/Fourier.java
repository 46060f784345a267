package dev.cortado.ops.internal.signal;

import static dev.cortado.DType.FLOAT64;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.array.Factories;
import java.util.List;

/**
 * The discrete Fourier transform of rows (..., size, parts), which are real if they have one part,
 * as matrix products. A short row takes one product. A long one is split as by Cooley and Tukey,
 * or, if its size has no small factor, becomes a convolution as by Bluestein.
 */
final class Fourier {
  /** Up to this size, one real product is faster than two with twiddles and copies between them. */
  private static final int DIRECT_SIZE = 512;

  /** The largest factor that a split takes off, which bounds the work of a level. */
  private static final int MAX_RADIX = 64;

  /** Keeps the products of two indices within int64, also for Bluestein's longer rows. */
  static final long MAX_SIZE = 1 << 28;

  private final long size;

  /** The powers of exp(-2 pi i / size), of shape (size, 2). */
  private final NDArray roots;

  private Fourier(long size, NDArray like) {
    this.size = size;
    NDArray steps = Factories.arange(size, like.device());
    NDArray angles = steps.to(FLOAT64).mul(-2 * Math.PI / size);
    // Exact zeros keep the parts of a real signal's first and middle bins apart.
    NDArray quarters = steps.mul(4);
    NDArray cos = angles.cos().maskedFill(quarters.remainder(2 * size).eq(size), 0.0);
    NDArray sin = angles.sin().maskedFill(quarters.remainder(2 * size).eq(0), 0.0);
    roots = NDArray.stack(List.of(cos, sin), 1).to(like.dtype());
  }

  /** Returns the first bins of the spectrum, as (..., bins, 2). */
  static NDArray transform(NDArray rows, long bins) {
    return transform(rows, bins, rows.size(-1) == 1 ? DIRECT_SIZE : MAX_RADIX);
  }

  /** Returns the rows (..., size, 2) that have a complex spectrum. */
  static NDArray invert(NDArray spectrum) {
    long size = spectrum.size(-2);
    return conjugate(transform(conjugate(spectrum), size)).div(size);
  }

  static NDArray conjugate(NDArray complex) {
    return NDArray.stack(List.of(complex.select(-1, 0), complex.select(-1, 1).neg()), -1);
  }

  private static NDArray transform(NDArray rows, long bins, long directSize) {
    long size = rows.size(-2);
    long radix = size <= directSize ? 1 : (long) Math.min(Math.sqrt((double) size), MAX_RADIX);
    while (size % radix != 0) {
      radix--;
    }
    try (Scope scope = Scope.open()) {
      if (radix > 1) {
        return scope.keep(new Fourier(size, rows).split(rows, radix, bins));
      }
      return scope.keep(
          size <= DIRECT_SIZE ? new Fourier(size, rows).direct(rows, bins) : chirp(rows, bins));
    }
  }

  /** Transforms rows whose length divides the size. */
  private NDArray direct(NDArray rows, long bins) {
    long length = rows.size(-2);
    NDArray matrix = powers(length, bins, size / length);
    if (rows.size(-1) == 2) {
      matrix = NDArray.stack(List.of(matrix, timesI(matrix)), 1).flatten(0, 1);
    }
    return rows.flatten(-2).matmul(matrix.flatten(1)).unflatten(-1, bins, 2);
  }

  /** Sample b * j + r and bin k + a * m meet in the root (b * j * k) + (r * k) + (a * r * m). */
  private NDArray split(NDArray rows, long b, long bins) {
    long a = size / b;
    NDArray inner = transform(rows.unflatten(-2, a, b).transpose(-2, -3), a, MAX_RADIX);
    NDArray turned = times(inner, powers(b, a, 1));
    NDArray spectrum = direct(turned.transpose(-2, -3), Math.ceilDiv(bins, a));
    return spectrum.transpose(-2, -3).flatten(-3, -2).slice(-2, 0, bins);
  }

  /** Since 2 j k = j^2 + k^2 - (k - j)^2, the transform is a convolution between two chirps. */
  private static NDArray chirp(NDArray rows, long bins) {
    long size = rows.size(-2);
    long padded = Long.highestOneBit(size + bins - 2) * 2;
    NDArray squares = Factories.arange(size, rows.device()).square().remainder(2 * size);
    NDArray chirp = new Fourier(2 * size, rows).roots.take(0, squares);
    NDArray ahead = chirp.slice(0, 0, bins);
    NDArray behind = chirp.slice(0, 1, size).flip(0).pad(0, padded - bins - size + 1, 0);
    NDArray filter = transform(conjugate(NDArray.concat(List.of(ahead, behind), 0)), padded);
    NDArray spectrum = transform(times(rows, chirp).pad(-2, 0, padded - size), padded);
    return times(invert(times(spectrum, filter)).slice(-2, 0, bins), ahead);
  }

  /** Returns the roots (row * column * step), as (rows, columns, 2). */
  private NDArray powers(long rows, long columns, long step) {
    NDArray down = Factories.arange(rows, roots.device()).mul(step).unsqueeze(1);
    NDArray exponents = down.mul(Factories.arange(columns, roots.device())).remainder(size);
    return roots.take(0, exponents);
  }

  /** Multiplies real or complex numbers by complex ones, a part at a time to keep the rows long. */
  private static NDArray times(NDArray x, NDArray factors) {
    if (x.size(-1) == 1) {
      return x.mul(factors);
    }
    NDArray a = x.select(-1, 0);
    NDArray b = x.select(-1, 1);
    NDArray c = factors.select(-1, 0);
    NDArray d = factors.select(-1, 1);
    return NDArray.stack(List.of(a.mul(c).sub(b.mul(d)), a.mul(d).add(b.mul(c))), -1);
  }

  private static NDArray timesI(NDArray complex) {
    return NDArray.stack(List.of(complex.select(-1, 1).neg(), complex.select(-1, 0)), -1);
  }
}
