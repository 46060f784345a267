package dev.cortado.ops.internal.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Axes;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.operators.Formula;
import java.util.List;

/**
 * Rounds a weight to codes, from the weight alone.
 *
 * <p>Each column is centered, and a narrow one is stretched to the usual width. In a language
 * model's output layer, the columns that meet the largest activations are nearly constant: GPT-2
 * has one of deviation 0.0008 that is multiplied by 220, so a step that suits the others would be
 * noise in every logit. Wide columns are not shrunk, which would make their own steps coarser.
 */
public final class Quantizer {
  /** The values of a block of rows, which bounds the temporary memory. */
  private static final long BLOCK = 1 << 18;

  /** Rounds of least squares for 4 bits. With 8, the range's ends are as good. */
  private static final int REFITS = 3;

  /** Stretching any further would only resolve the rounding errors of float32. */
  private static final double MIN_COLUMN_SCALE = 0x1p-12;

  private static final Formula SQUARED = new Formula(t -> t.a().sub(t.b()).square());
  private static final Formula SQUARE = new Formula(t -> t.a().square());
  private static final Formula DISTANCE = new Formula(t -> t.a().sub(t.b()).abs());
  private static final Formula VALUE = new Formula(t -> t.a());
  private static final Formula NORMALIZED = new Formula(t -> t.a().sub(t.b()).div(t.c()));
  private static final Formula CODE =
      new Formula(
          t -> {
            var zero = t.a().constant(0);
            var nearest = t.a().sub(t.b()).div(t.c()).round().max(zero).min(t.input(3));
            return t.c().gt(0).select(nearest, zero);
          });

  private Quantizer() {}

  /**
   * Quantizes a float weight (outputs, inputs) into new arrays in the current scope. Recording must
   * be off.
   *
   * @throws CortadoException if a value is not finite
   */
  public static QuantizedWeight quantize(NDArray weight, int bits, int groupSize) {
    long outputs = weight.size(0);
    CodeLayout layout = CodeLayout.forRows(weight.size(1), bits, groupSize);
    Shape shape = layout.shape(outputs, weight.size(1));
    try (Scope scope = Scope.open()) {
      NDArray columns = columns(weight);
      NDArray scales = columns.select(1, 0).copy();
      NDArray means = columns.select(1, 1).copy();
      NDArray codes = Factories.zeros(shape, DType.UINT8, weight.device());
      NDArray groups =
          Factories.zeros(Shape.of(outputs, shape.size(1), 2), FLOAT32, weight.device());
      long rows = Math.ceilDiv(BLOCK, weight.size(1));
      for (long first = 0; first < outputs; first += rows) {
        try (var _ = Scope.open()) {
          NDArray block =
              NORMALIZED.map(FLOAT32, weight.slice(0, first, first + rows), means, scales);
          round(
              block,
              layout,
              codes.slice(0, first, first + rows),
              groups.slice(0, first, first + rows));
        }
      }
      if (columns.isFinite().all().item() == 0 || groups.isFinite().all().item() == 0) {
        throw new CortadoException("it has values that are NaN, infinite or too large");
      }
      return new QuantizedWeight(scope.keep(codes), scope.keep(groups), scope.keep(columns));
    }
  }

  private static NDArray columns(NDArray weight) {
    Axes rows = Axes.of(0);
    NDArray mean = VALUE.reduce(Reduction.SUM, rows, weight).div(weight.size(0));
    NDArray deviation = SQUARED.reduce(Reduction.SUM, rows, weight, mean).sqrt();
    // A sparse column has a small deviation, but its few large values must not be stretched.
    NDArray reach = DISTANCE.reduce(Reduction.MAX, rows, weight, mean);
    NDArray scale = relative(deviation).maximum(relative(reach)).clip(MIN_COLUMN_SCALE, 1);
    NDArray plain = hasUnevenRows(weight);
    return NDArray.stack(List.of(scale.maskedFill(plain, 1), mean.maskedFill(plain, 0)), 1)
        .to(FLOAT32);
  }

  /**
   * Tells whether the largest row alone would decide the columns' means and widths for many of the
   * others, whose steps would then be as coarse as its own.
   */
  private static NDArray hasUnevenRows(NDArray weight) {
    NDArray squares = SQUARE.reduce(Reduction.SUM, Axes.of(1), weight);
    return squares.mul(2 * weight.size(0)).lt(squares.max()).to(FLOAT32).mean().gt(0.25);
  }

  private static NDArray relative(NDArray widths) {
    return widths.div(widths.mean().maximum(Float.MIN_NORMAL));
  }

  private static void round(NDArray block, CodeLayout layout, NDArray codes, NDArray groups) {
    long rows = block.size(0);
    long padding = codes.size(1) * layout.groupSize() - block.size(1);
    // Zero is the columns' mean, so it seldom widens a group's range.
    NDArray values =
        (padding == 0 ? block : block.pad(1, 0, padding)).reshape(rows, -1, layout.groupSize());
    NDArray top = Factories.full(Shape.of(), (1 << layout.bits()) - 1, FLOAT32, block.device());
    NDArray offset = values.min(2, true);
    NDArray scale = values.max(2, true).sub(offset).div(top);
    NDArray rounded = CODE.map(FLOAT32, values, offset, scale, top);
    for (int round = 0; layout.bits() == 4 && round < REFITS; round++) {
      NDArray middle = rounded.mean(2, true);
      NDArray centered = rounded.sub(middle);
      // Codes that are not all equal have a spread of at least 1/2.
      scale = centered.mul(values).sum(2, true).div(centered.square().sum(2, true).maximum(0.25));
      offset = values.mean(2, true).sub(scale.mul(middle));
      rounded = CODE.map(FLOAT32, values, offset, scale, top);
    }
    if (layout.bits() == 4) {
      NDArray halves = rounded.reshape(rows, -1, 2, RUN / 2);
      rounded = halves.select(2, 0).add(halves.select(2, 1).mul(16));
    }
    codes.assign(rounded.reshape(codes.shape()).to(DType.UINT8));
    groups.assign(NDArray.concat(List.of(scale, offset), 2));
  }
}
