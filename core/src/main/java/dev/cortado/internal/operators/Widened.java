package dev.cortado.internal.operators;

import dev.cortado.DType;
import dev.cortado.internal.ir.Expr;

/**
 * A number as a float64, and the little that this lacks of it. Only an int64 beyond 2^53 has a
 * rest, so the pair holds every value of every type exactly.
 */
record Widened(Expr value, Expr rest) {
  /** Without these bits, every int64 is a float64. */
  private static final long LOW_BITS = 0x7FF;

  static Widened of(Expr x) {
    if (x.type() != DType.INT64) {
      Expr value = x.cast(DType.FLOAT64);
      return new Widened(value, value.constant(0));
    }
    Expr high = x.and(~LOW_BITS).cast(DType.FLOAT64);
    Expr low = x.and(LOW_BITS).cast(DType.FLOAT64);
    Expr value = high.add(low);
    return new Widened(value, high.sub(value).add(low));
  }

  /** Returns a float64 that compares with the other's as the two numbers do. */
  Expr comparedWith(Widened other) {
    return value.eq(other.value).select(rest, value);
  }

  Expr plus(Widened other) {
    return corrected(value.add(other.value), rest.add(other.rest));
  }

  Expr minus(Widened other) {
    return corrected(value.sub(other.value), rest.sub(other.rest));
  }

  /** Adds, but keeps the sign of a zero. */
  private static Expr corrected(Expr result, Expr correction) {
    return correction.eq(0).select(result, result.add(correction));
  }
}
