package dev.cortado.spark;

import java.io.Serializable;

/** One of the means that a batch's loss adds up. A class, since Kryo takes no records. */
final class LossTerm implements Serializable {
  /** Which of the loss function's operator calls gave the mean, counted from 0. */
  final int call;

  /** The mean's denominator: a number of samples or tokens, or a sum of weights. */
  final double count;

  /** The shape of the array whose plain mean it is, or empty if it is another quotient. */
  final long[] shape;

  /** The product of the Java numbers that the mean was multiplied by. */
  final double coefficient;

  LossTerm(int call, double count, long... shape) {
    this(call, count, shape, 1);
  }

  private LossTerm(int call, double count, long[] shape, double coefficient) {
    this.coefficient = coefficient;
    this.call = call;
    this.count = count;
    this.shape = shape;
  }

  LossTerm dividedBy(double divisor) {
    return new LossTerm(call, count, shape, coefficient / divisor);
  }

  /** Tells whether this is a plain mean that its coefficient turns into a sum over a count. */
  boolean rescalesToACount() {
    double rescaled = count / coefficient;
    // The bound keeps a random coefficient, as in mixup, from passing by chance.
    double tolerance = Math.min(1e-6 * rescaled, 0.01);
    return shape.length > 0 && Math.abs(rescaled - Math.rint(rescaled)) <= tolerance;
  }
}
