package dev.cortado.io.internal.mxnet;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.ops.CustomOperator;
import java.util.List;
import java.util.function.UnaryOperator;

/** Habits that MXNet's operators share. */
final class Conventions {
  private static final CustomOperator<Void> WITH_SLOPE =
      CustomOperator.builder("mxnet_slope", "x, value, slope -> y")
          .forward(call -> call.input(1))
          .gradient((call, _) -> call.outputGradient(0).mul(call.input(2)))
          .sample(() -> List.of(NDArray.ones(3), NDArray.ones(3), NDArray.ones(3)))
          .build();

  private Conventions() {}

  static boolean isRecorded(NDArray x) {
    return Autograd.isRecording() && x.requiresGrad();
  }

  /** Returns a value whose gradient reaches x times a slope, which has the shape of x. */
  static NDArray withSlope(NDArray x, NDArray value, NDArray slope) {
    return WITH_SLOPE.apply(x, value, slope);
  }

  /** Returns a maximum or minimum, of which every equal value gets the whole gradient. */
  static NDArray extreme(NDArray x, UnaryOperator<NDArray> reduceKeepingAxes) {
    if (!isRecorded(x)) {
      return reduceKeepingAxes.apply(x);
    }
    NDArray y = reduceKeepingAxes.apply(x.detach());
    return withSlope(x, y, x.detach().eq(y).to(x.dtype()));
  }

  /** Returns a result in the type of an input of integers, for which it is truncated. */
  static NDArray truncatedFor(NDArray x, NDArray result) {
    return x.dtype().isFloat() ? result : result.to(x.dtype());
  }

  static NDArray requireRank(NDArray x, int rank) {
    if (x.rank() != rank) {
      throw new CortadoException(
          "an input has the shape %s; expected %d axes".formatted(x.shape(), rank));
    }
    return x;
  }

  /** Reductions and their like give the shape (1) in place of (), in NumPy mode too. */
  static NDArray atLeast1d(NDArray x) {
    return x.rank() == 0 ? x.reshape(1) : x;
  }

  /** Returns indices or lengths, which may come as floats, as integers. */
  static NDArray indices(NDArray x) {
    return x.detach().to(DType.INT64);
  }

  /** Returns indices with those that are out of range moved to the nearer end. */
  static NDArray clipped(NDArray x, long size) {
    return indices(x).clip(0, size - 1);
  }

  /** Returns where the values of a condition, of any type, are not 0. */
  static NDArray truth(NDArray x) {
    return x.dtype().equals(DType.BOOL) ? x : x.ne(0);
  }

  /**
   * Returns x in the type of a partner in a product, if x is float32 and the partner another float.
   * The file's constants and masks stay float32 when the model is converted.
   */
  static NDArray beside(NDArray x, NDArray partner) {
    return x.dtype().equals(DType.FLOAT32) && partner.dtype().isFloat() ? x.to(partner.dtype()) : x;
  }

  /** Returns the type of x, or float32 in place of a half type. */
  static DType wideType(NDArray x) {
    return x.dtype().isFloat() ? Types.computed(x.dtype()) : x.dtype();
  }

  static NDArray wide(NDArray x) {
    return x.to(wideType(x));
  }

  /** Returns x as a matrix with one row for each entry of its first axis. */
  static NDArray rows(NDArray x) {
    return x.rank() < 2 ? x.reshape(-1, 1) : x.flatten(1);
  }

  /** Tells whether a layout for this many spatial axes has the channels last. */
  static boolean channelsLast(Attributes attributes, int rank) {
    String spatial = "DHW".substring(3 - rank);
    return attributes.choice("layout", "NC" + spatial, "N" + spatial + "C").endsWith("C");
  }

  /** Applies a function that wants an axis in another place. */
  static NDArray withAxisAt(NDArray x, int axis, int place, UnaryOperator<NDArray> function) {
    return Shapes.axis(axis, x.shape()) == Shapes.axis(place, x.shape())
        ? function.apply(x)
        : function.apply(x.moveAxis(axis, place)).moveAxis(place, axis);
  }

  /** Returns 0, 1, 2 and so on along one axis of x, with size 1 on the axes after it. */
  static NDArray positions(NDArray x, int axis) {
    NDArray positions = NDArray.arange(x.size(axis)).to(x.device());
    for (int later = Shapes.axis(axis, x.shape()) + 1; later < x.rank(); later++) {
      positions = positions.unsqueeze(-1);
    }
    return positions;
  }
}
