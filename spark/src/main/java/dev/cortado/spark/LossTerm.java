package dev.cortado.spark;

import java.io.Serializable;
import java.util.Arrays;

/** One of the means or sums that a batch's loss adds up. A class, since Kryo takes no records. */
final class LossTerm implements Serializable {
  enum Kind {
    PLAIN_MEAN,
    QUOTIENT,
    OVER_JAVA_COUNT,
    SUM
  }

  final Kind kind;

  /** Which of the loss function's operator calls gave the mean, counted from 0. */
  final int call;

  /**
   * The mean's denominator: a number of samples or tokens, or a sum of weights. A sum has the
   * number of samples, or 0 if it is 0.
   */
  final double count;

  /** The shape of the array of a plain mean, or of a sum over a count made in Java; else empty. */
  final long[] shape;

  /** The product of the Java numbers that the mean was multiplied by. */
  final double coefficient;

  LossTerm(int call, double count, long... shape) {
    this(shape.length > 0 ? Kind.PLAIN_MEAN : Kind.QUOTIENT, call, count, shape, 1);
  }

  private LossTerm(Kind kind, int call, double count, long[] shape, double coefficient) {
    this.kind = kind;
    this.coefficient = coefficient;
    this.call = call;
    this.count = count;
    this.shape = shape;
  }

  static LossTerm ofSum(int call, int samples) {
    return new LossTerm(Kind.SUM, call, samples, new long[0], 1);
  }

  static LossTerm overJavaCount(int call, double count, long[] shape) {
    return new LossTerm(Kind.OVER_JAVA_COUNT, call, count, shape, 1);
  }

  static long sizeOf(long[] shape) {
    return Arrays.stream(shape).reduce(1, (a, b) -> a * b);
  }

  LossTerm dividedBy(double divisor) {
    return new LossTerm(kind, call, count, shape, coefficient / divisor);
  }

  /** Tells whether this is a plain mean that its coefficient turns into a sum over a count. */
  boolean rescalesToACount() {
    double rescaled = count / coefficient;
    // The bound keeps a random coefficient, as in mixup, from passing by chance.
    double tolerance = Math.min(1e-6 * rescaled, 0.01);
    return kind == Kind.PLAIN_MEAN && Math.abs(rescaled - Math.rint(rescaled)) <= tolerance;
  }
}
