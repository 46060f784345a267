package dev.cortado.internal.cpu.attention;

import static dev.cortado.internal.cpu.emit.ColumnKernel.Role.CARRIED;
import static dev.cortado.internal.cpu.emit.ColumnKernel.Role.COLUMN;
import static dev.cortado.internal.cpu.emit.ColumnKernel.Role.ELEMENT;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.ColumnKernel.Definition;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Polynomial;
import java.util.List;
import java.util.function.Consumer;

/** Softmax and its gradient, on scores with a column per query. Comments list inputs → outputs. */
record SoftmaxLoops(DType type) {
  private static final double LN2 = Math.log(2);

  /** Adding this to a float32 leaves the nearest integer, plus the exponent's bias, in its bits. */
  private static final double ROUNDER = 0x1.8p23 + 127;

  /** The minimax polynomial of exp on [-ln 2 / 2, ln 2 / 2], with a relative error below 4e-9. */
  private static final double[] EXP = {
    1, 1, 0.499999934, 0.166665206, 0.0416683881, 0.00836871702, 0.00138145985
  };

  /** (scores, running max) → new max. A NaN score is detected later, in its exponential. */
  ColumnKernel maxScore() {
    return loop(
        "max",
        d -> {
          Expr score = d.input(ELEMENT, type);
          Expr best = d.input(CARRIED, type);
          d.carry(score.gt(best).select(score, best));
        });
  }

  /** (scores, max, zeros) → (exponentials, their sums). */
  ColumnKernel exponentials() {
    return loop(
        "exponentials",
        d -> {
          Expr power = shiftedExp(d);
          d.store(power, type);
          d.carry(d.input(CARRIED, type).add(power));
        });
  }

  /** (old max, new max, running sum, block's sum) → (rescale factor, new sum, 1 / new sum). */
  ColumnKernel totals() {
    return loop(
        "totals",
        d -> {
          Expr rescale = shiftedExp(d);
          Expr sum = d.input(COLUMN, type).fma(rescale, d.input(COLUMN, type));
          d.store(rescale, type);
          d.store(sum, type);
          d.store(sum.eq(0).select(sum, sum.constant(1).div(sum)), type);
        });
  }

  /** (a, b) → a * b. */
  ColumnKernel products() {
    return loop("products", d -> d.store(d.input(ELEMENT, type).mul(d.input(ELEMENT, type)), type));
  }

  /** (a, factors) → a * factors, but 0 wherever the factor is 0. */
  ColumnKernel maskedProducts() {
    return loop(
        "masked products",
        d -> {
          Expr value = d.input(ELEMENT, type);
          Expr factor = d.input(ELEMENT, type);
          d.store(factor.eq(0).select(factor, value.mul(factor)), type);
        });
  }

  /** (a, b, zeros) → column sums of a * b. */
  ColumnKernel dot() {
    return loop(
        "dot",
        d -> d.carry(d.input(ELEMENT, type).fma(d.input(ELEMENT, type), d.input(CARRIED, type))));
  }

  /** (scores, max, 1 / sum, dp, sum(p * dp)) → (probabilities p, score gradients). */
  ColumnKernel gradients() {
    return loop(
        "gradients",
        d -> {
          Expr probability = shiftedExp(d).mul(d.input(COLUMN, type));
          Expr deviation = d.input(ELEMENT, type).sub(d.input(COLUMN, type));
          d.store(probability, type);
          d.store(probability.mul(deviation).flushTiny(type), type);
        });
  }

  private Expr shiftedExp(Definition d) {
    return weight(d.input(ELEMENT, type).sub(d.input(COLUMN, type)));
  }

  /**
   * Returns exp(x) for an x that is not positive, or 0 if that is tiny. Knowing the range saves a
   * third of the work in float32, where exp(x) = 2^n exp(r).
   */
  static Expr weight(Expr x) {
    if (x.type() == DType.FLOAT64) {
      return x.exp().flushTiny(DType.FLOAT64);
    }
    Expr rounded = x.fma(x.constant(1 / LN2), x.constant(ROUNDER));
    Expr r = rounded.sub(ROUNDER).fma(x.constant(-LN2), x);
    Expr power = rounded.bitcast().shiftLeft(23).bitcast();
    Expr value = Polynomial.series(r, EXP.length, k -> EXP[k]).mul(power);
    return x.lt(-100 * LN2).select(x.constant(0), value);
  }

  private ColumnKernel loop(String name, Consumer<Definition> body) {
    return ColumnKernel.of(List.of(this, name), body);
  }
}
