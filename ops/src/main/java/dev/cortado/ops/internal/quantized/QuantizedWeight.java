package dev.cortado.ops.internal.quantized;

import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.check.Errors;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.operators.Formula;
import dev.cortado.internal.operators.Terms;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A weight (outputs, inputs) whose value is {@code (code * a + b) * c + d}, with the pair (a, b) of
 * its group and the pair (c, d) of its column.
 *
 * <p>It travels as a {@link #standIn}, so that a layer needs no code of its own for it, and code
 * that needs floats fails instead of ignoring it.
 *
 * @param codes uint8 (outputs, groups, bytes), in a {@link CodeLayout}
 * @param groups (outputs, groups, 2)
 * @param columns (inputs, 2)
 */
public record QuantizedWeight(NDArray codes, NDArray groups, NDArray columns)
    implements Hold.Substitute {
  private static final Formula BYTE = new Formula(t -> value(t, t.input(4)));

  /** This is in arithmetic, because ONNX cannot shift signed integers. */
  private static final Formula NIBBLE =
      new Formula(
          t -> {
            Expr high = t.input(4).mul(1.0 / 16).cast(DType.INT32).cast(t.a().type());
            return value(t, t.input(5).gt(0).select(high, t.input(4).sub(high.mul(16))));
          });

  private static Expr value(Terms t, Expr code) {
    return code.fma(t.a(), t.b()).fma(t.c(), t.input(3));
  }

  /** Returns the weight that an array stands in for, or null if it is an ordinary one. */
  public static @Nullable QuantizedWeight of(@Nullable NDArray array) {
    return array != null && Array.of(array).hold().substitute() instanceof QuantizedWeight weight
        ? weight
        : null;
  }

  /** Returns a released array with the weight's shape and device, and the type of its results. */
  public NDArray standIn(DType type) {
    Hold hold = Backends.of(codes.device()).pool().allocate(0);
    NDArray array = Array.owning(View.dense(hold, type, Shape.of(outputs(), inputs())));
    hold.releaseFor(this);
    return array;
  }

  @Override
  public String refusal() {
    return "the weight of shape %s is quantized, so only Functional.linear and Functional.embedding can use it; leave it out with Quantization's excluding(name), or call Quantization.dequantize(model)"
        .formatted(Shape.of(outputs(), inputs()));
  }

  /** Returns the layout of the codes, or throws if the arrays do not fit each other. */
  public CodeLayout layout() {
    OperatorChecks.isFloat("the array of groups", groups);
    OperatorChecks.isFloat("the array of columns", columns);
    OperatorChecks.hasRank("the array of columns", columns, 2, "(inputs, 2)");
    OperatorChecks.hasShape("the array of columns", columns, Shape.of(inputs(), 2), "(inputs, 2)");
    if (codes.dtype() != DType.UINT8) {
      throw new CortadoException("the codes are " + codes.dtype() + "; expected uint8");
    }
    CodeLayout layout = CodeLayout.of(codes.shape(), inputs());
    Shape pairs = Shapes.withSize(codes.shape(), -1, 2);
    OperatorChecks.hasShape("the array of groups", groups, pairs, "(outputs, groups, 2)");
    return layout;
  }

  public long outputs() {
    return codes.size(0);
  }

  public long inputs() {
    return columns.size(0);
  }

  public List<NDArray> arrays() {
    return List.of(codes, groups, columns);
  }

  /** Returns the values of the rows at indices (...), as (..., inputs). */
  public NDArray lookUp(NDArray indices, DType type) {
    return Errors.naming(
        "embedding",
        () ->
            Scopes.keeping(
                () -> {
                  NDArray flat = indices.flatten();
                  NDArray rows =
                      new QuantizedWeight(codes.take(0, flat), groups.take(0, flat), columns)
                          .values(type);
                  long[] sizes = indices.shape().toArray();
                  return rows.reshape(Shapes.splice(sizes, sizes.length, 0, inputs()));
                }));
  }

  /** Returns views of some rows. */
  public QuantizedWeight slice(long start, long end) {
    return new QuantizedWeight(codes.slice(0, start, end), groups.slice(0, start, end), columns);
  }

  /** Returns the weight as floats, rounded once. */
  public NDArray values(DType type) {
    CodeLayout layout = layout();
    return Scopes.keeping(
        () -> {
          long count = codes.size(1);
          long padded = count * layout.groupSize();
          // The axes: outputs, groups, runs, the halves of a byte, and the bytes of a run.
          long runs = layout.groupSize() / RUN;
          long halves = 8 / layout.bits();
          NDArray bytes = codes.reshape(outputs(), count, runs, 1, layout.runBytes());
          NDArray ofGroup = groups.reshape(outputs(), count, 1, 1, 1, 2);
          NDArray ofColumn =
              (padded == inputs() ? columns : columns.pad(0, 0, padded - inputs()))
                  .transpose()
                  .contiguous()
                  .reshape(2, count, runs, halves, layout.runBytes());
          NDArray a = ofGroup.select(-1, 0);
          NDArray b = ofGroup.select(-1, 1);
          NDArray c = ofColumn.get(0);
          NDArray d = ofColumn.get(1);
          NDArray values =
              halves == 1
                  ? BYTE.map(type, a, b, c, d, bytes)
                  : NIBBLE.map(
                      type,
                      a,
                      b,
                      c,
                      d,
                      bytes,
                      Factories.arange(2, codes.device()).to(DType.FLOAT32).unsqueeze(1));
          return values.reshape(outputs(), padded).slice(1, 0, inputs());
        });
  }
}
