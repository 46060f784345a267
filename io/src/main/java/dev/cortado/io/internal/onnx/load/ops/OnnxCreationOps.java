package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.RangeFactories;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import java.util.function.Function;

/** Casts, and operators that fill an array. */
final class OnnxCreationOps extends OnnxFamily {
  private static final ProgramCache BIT_CASTS = new ProgramCache();

  OnnxCreationOps() {
    startFamily("Casts and fills");
    add("Cast", 6, "input", OnnxCreationOps::cast);
    add("CastLike", 15, "input target_type", OnnxCreationOps::castLike);
    add("BitCast", 26, "!input", OnnxCreationOps::bitCast);
    add("ConstantOfShape", 9, "#input", OnnxCreationOps::constantOfShape);
    add("EyeLike", 9, "input", OnnxCreationOps::eyeLike);
    add("Range", 11, "#start #limit #delta", _ -> OnnxCreationOps::range);
    add("OneHot", 9, "!indices #depth !values", a -> oneHot(a.axis("axis", -1), false));
    add("OneHot", 11, "!indices #depth !values", a -> oneHot(a.axis("axis", -1), true));
  }

  /** Returns the type that the attribute "dtype" names, or else that of the first input. */
  static Function<NodeCall, DType> typeOrInputs(OnnxAttributes a) {
    if (!a.has("dtype")) {
      return c -> c.input(0).dtype();
    }
    DType type = a.dtype("dtype");
    return c -> c.type(type);
  }

  private static Body cast(OnnxAttributes a) {
    ignoreFloat8Rounding(a);
    DType type = a.dtype("to");
    return c -> c.input(0).to(c.type(type));
  }

  private static Body castLike(OnnxAttributes a) {
    ignoreFloat8Rounding(a);
    return c -> c.input(0).to(c.input(1).dtype());
  }

  private static void ignoreFloat8Rounding(OnnxAttributes a) {
    a.ignore("saturate", "round_mode");
  }

  private static Body bitCast(OnnxAttributes a) {
    DType to = a.dtype("to");
    return c -> {
      NDArray x = c.input(0).detach();
      DType from = x.dtype();
      if (from.bytes() != to.bytes()) {
        throw new CortadoException(
            "the input is %s; expected a type as wide as %s".formatted(from, to));
      } else if (from == to || to.bytes() == 1) {
        return x.to(to);
      } else if (Types.isHalf(to)) {
        // Kernels widen 16-bit floats as they load them, so only the host sees their bits.
        return NDArray.of(x.toByteBuffer(), x.shape(), to).to(c.device());
      }
      return Launch.map(BIT_CASTS.get(from, p -> p.output(p.input(from).bitcast(), to)), x);
    };
  }

  private static Body constantOfShape(OnnxAttributes a) {
    NDArray value = a.has("value") ? a.tensor("value") : NDArray.zeros(1);
    a.require(value.size() == 1, "value", "one element");
    DType type = value.dtype();
    if (type.isFloat()) {
      double number = value.item();
      return c ->
          NDArray.full(
              Shape.of(c.longs(0)), fitted(number, c.type(type)), c.type(type), c.device());
    }
    long integer = value.toLongArray()[0];
    return c -> NDArray.full(Shape.of(c.longs(0)), integer, type, c.device());
  }

  private static Body eyeLike(OnnxAttributes a) {
    Function<NodeCall, DType> type = typeOrInputs(a);
    long offset = a.integer("k", 0);
    return c -> {
      OperatorChecks.hasRank("the input", c.input(0), 2, "a matrix");
      return NDArray.ones(c.input(0).shape(), type.apply(c), c.device()).triu(offset).tril(offset);
    };
  }

  private static NDArray range(NodeCall c) {
    DType type = c.input(0).dtype();
    if (!type.isFloat()) {
      long start = c.integer(0);
      long step = c.integer(2);
      long end = step > 0 ? Math.max(start, c.integer(1)) : Math.min(start, c.integer(1));
      return RangeFactories.arange(start, end, step, c.device()).to(type);
    }
    double start = c.number(0);
    double step = c.number(2);
    double distance = c.number(1) - start;
    double count = Math.ceil((type == DType.FLOAT64 ? distance : (float) distance) / step);
    if (!Double.isFinite(count)) {
      throw new CortadoException(
          "steps of %s do not lead from %s to %s".formatted(step, start, c.number(1)));
    }
    NDArray steps = RangeFactories.arange(0, Math.max(count, 0), 1, DType.FLOAT64, c.device());
    return steps.mul(step).add(start).to(type);
  }

  /** An index that is out of range gives only the off value. */
  private static Body oneHot(int given, boolean negativeIndices) {
    return c -> {
      NDArray indices = c.input(0).to(DType.INT64);
      int axis = Shapes.newAxis(given, indices.shape());
      long depth = c.integer(1);
      NDArray hot =
          (negativeIndices ? OnnxIndexOps.fromEnd(indices, depth) : indices).unsqueeze(axis);
      NDArray classes =
          Factories.arange(depth, c.device()).reshape(Shapes.line(hot.shape(), axis, depth));
      NDArray values = c.input(2).reshape(2);
      return NDArray.where(hot.eq(classes), values.get(1), values.get(0));
    };
  }
}
