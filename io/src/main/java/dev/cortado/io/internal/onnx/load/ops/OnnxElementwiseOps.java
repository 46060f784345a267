package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.NodeCall;
import java.util.function.BinaryOperator;

/** Arithmetic, elementary functions, comparisons and logic. */
final class OnnxElementwiseOps extends OnnxFamily {
  OnnxElementwiseOps() {
    startFamily("Arithmetic");
    broadcasting("Add", NDArray::add);
    broadcasting("Sub", NDArray::sub);
    broadcasting("Mul", NDArray::mul);
    broadcasting("Div", OnnxElementwiseOps::divide);
    add("Pow", 1, "X Y", a -> oldBroadcast(a, OnnxElementwiseOps::power));
    add("Pow", 7, "X Y", _ -> OnnxElementwiseOps::power);
    add("Mod", 10, "A B", OnnxElementwiseOps::mod);
    variadic("Sum", NDArray::add);
    variadic("Max", NDArray::maximum);
    variadic("Min", NDArray::minimum);
    add("Mean", 1, "data...", _ -> c -> fold(c, NDArray::add).div(c.count()));
    add("Clip", 1, "input", OnnxElementwiseOps::clipToAttributes);
    add("Clip", 11, "input min? max?", _ -> c -> c.input(0).clip(bound(c, 1), bound(c, 2)));
    unary("Abs", 1, NDArray::abs);
    unary("Neg", 1, NDArray::neg);
    unary("Sign", 9, NDArray::sign);
    unary("Ceil", 1, NDArray::ceil);
    unary("Floor", 1, NDArray::floor);
    unary("Round", 11, NDArray::round);
    unary("Reciprocal", 1, NDArray::reciprocal);

    startFamily("Functions");
    unary("Sqrt", 1, NDArray::sqrt);
    unary("Exp", 1, NDArray::exp);
    unary("Log", 1, NDArray::log);
    unary("Erf", 9, x -> x.erf().to(x.dtype()));
    unary("Sin", 7, NDArray::sin);
    unary("Cos", 7, NDArray::cos);
    unary("Tan", 7, NDArray::tan);
    unary("Asin", 7, NDArray::asin);
    unary("Acos", 7, NDArray::acos);
    unary("Atan", 7, NDArray::atan);
    unary("Sinh", 9, NDArray::sinh);
    unary("Cosh", 9, NDArray::cosh);
    unary("Tanh", 1, NDArray::tanh);
    unary("Asinh", 9, NDArray::asinh);
    unary("Acosh", 9, NDArray::acosh);
    unary("Atanh", 9, NDArray::atanh);

    startFamily("Comparisons and logic");
    broadcasting("Equal", NDArray::eq);
    broadcasting("Greater", NDArray::gt);
    broadcasting("Less", NDArray::lt);
    binary("GreaterOrEqual", 12, NDArray::ge);
    binary("LessOrEqual", 12, NDArray::le);
    unary("IsNaN", 9, NDArray::isNaN);
    add("IsInf", 10, "X", OnnxElementwiseOps::isInfinite);
    add("Where", 9, "condition X Y", _ -> c -> NDArray.where(c.input(0), c.input(1), c.input(2)));
    broadcasting("And", NDArray::and);
    broadcasting("Or", NDArray::or);
    broadcasting("Xor", NDArray::xor);
    unary("Not", 1, NDArray::not);
    binary("BitwiseAnd", 18, NDArray::and);
    binary("BitwiseOr", 18, NDArray::or);
    binary("BitwiseXor", 18, NDArray::xor);
    unary("BitwiseNot", 18, NDArray::not);
    add("BitShift", 11, "X Y", OnnxElementwiseOps::shift);
  }

  private void broadcasting(String name, BinaryOperator<NDArray> f) {
    add(name, 1, "A B", a -> oldBroadcast(a, f));
    binary(name, 7, f);
  }

  private void variadic(String name, BinaryOperator<NDArray> f) {
    add(name, 1, "data...", _ -> c -> fold(c, f));
  }

  private static NDArray fold(NodeCall c, BinaryOperator<NDArray> f) {
    return c.inputs().stream().reduce(f).orElseThrow();
  }

  /** Before opset 7, an attribute says at which axis of the first input the second one starts. */
  private static Body oldBroadcast(OnnxAttributes a, BinaryOperator<NDArray> f) {
    boolean aligned = a.has("axis") && a.flag("broadcast", false);
    a.ignore("broadcast");
    int axis = a.axis("axis", 0);
    return c -> {
      NDArray x = c.input(0);
      NDArray y = c.input(1);
      while (aligned && y.size() != 1 && Shapes.axis(axis, x.shape()) + y.rank() < x.rank()) {
        y = y.unsqueeze(-1);
      }
      return f.apply(x, y);
    };
  }

  /** Integers are divided toward zero. */
  static NDArray divide(NDArray a, NDArray b) {
    return a.dtype().isFloat() || b.dtype().isFloat() ? a.div(b) : a.sub(a.fmod(b)).floorDiv(b);
  }

  private static NDArray power(NodeCall c) {
    NDArray x = c.input(0);
    if (!x.dtype().isFloat() || !c.isOnHost(1) || c.shape(1).size() != 1) {
      return power(x, c.input(1));
    }
    // A known exponent picks a formula that is many times faster than the general power.
    double exponent = c.number(1);
    NDArray y = exponent == 3 && !Types.isHalf(x.dtype()) ? x.square().mul(x) : x.pow(exponent);
    return c.shape(1).rank() > x.rank() ? y.reshape(Shapes.broadcast(x.shape(), c.shape(1))) : y;
  }

  /** The result has the type of the base, whatever that of the exponent. */
  private static NDArray power(NDArray x, NDArray y) {
    if (x.dtype() == y.dtype()) {
      return x.pow(y);
    }
    boolean truncates = x.dtype().isInteger() && y.dtype().isFloat();
    return (truncates ? x.to(DType.FLOAT64) : x).pow(y).to(x.dtype());
  }

  private static Body mod(OnnxAttributes a) {
    boolean fmod = a.flag("fmod", false);
    return c -> fmod ? c.input(0).fmod(c.input(1)) : c.input(0).remainder(c.input(1));
  }

  private static Body clipToAttributes(OnnxAttributes a) {
    double low = a.number("min", -Float.MAX_VALUE);
    double high = a.number("max", Float.MAX_VALUE);
    return c -> {
      NDArray x = c.input(0);
      return x.clip(Factories.literal(low, x), Factories.literal(high, x));
    };
  }

  /** A bound that is omitted is the type's last finite value, so that it clips an infinity. */
  private static NDArray bound(NodeCall c, int index) {
    if (c.has(index)) {
      return c.input(index).rank() == 0 ? c.input(index) : c.input(index).reshape();
    }
    DType type = c.input(0).dtype();
    if (type.isFloat()) {
      return Factories.scalar(index == 1 ? -type.maxValue() : type.maxValue(), type, c.device());
    }
    return Factories.scalar(
        index == 1 ? Types.minInteger(type) : Types.maxInteger(type), type, c.device());
  }

  private static Body isInfinite(OnnxAttributes a) {
    boolean negative = a.flag("detect_negative", true);
    boolean positive = a.flag("detect_positive", true);
    return c -> {
      NDArray x = c.input(0);
      if (negative != positive) {
        return x.eq(positive ? Double.POSITIVE_INFINITY : Double.NEGATIVE_INFINITY);
      }
      return positive ? x.isInfinite() : NDArray.zeros(x.shape(), DType.BOOL, c.device());
    };
  }

  /** The operator takes only unsigned types, of which there is one here. */
  private static Body shift(OnnxAttributes a) {
    boolean left = a.requiredChoice("direction", "LEFT", "RIGHT").equals("LEFT");
    return c -> {
      if (c.input(0).dtype() != DType.UINT8) {
        throw new CortadoException("input 0 is " + c.input(0).dtype() + "; expected uint8");
      }
      NDArray x = c.input(0).to(DType.INT32);
      NDArray factor = c.input(1).to(DType.INT32).minimum(Byte.SIZE).rpow(2);
      return (left ? x.mul(factor) : x.floorDiv(factor)).to(DType.UINT8);
    };
  }
}
