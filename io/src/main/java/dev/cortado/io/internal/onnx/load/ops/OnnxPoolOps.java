package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.io.internal.onnx.load.ops.WindowAttributes.each;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.onnx.load.ops.WindowAttributes.Axis;
import dev.cortado.ops.Pooling;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** Pooling and unpooling. */
final class OnnxPoolOps extends OnnxFamily {
  OnnxPoolOps() {
    startFamily("Pooling");
    addMulti("MaxPool", 1, "x", 2, OnnxPoolOps::max);
    add("AveragePool", 1, "x", a -> average(a).compose((NodeCall c) -> c.input(0))::apply);
    add(
        "LpPool",
        1,
        "x",
        a -> {
          Function<NDArray, PoolWindows> pools = PoolWindows.of(a);
          double p = exponent(a);
          return c -> {
            PoolWindows pool = pools.apply(c.input(0));
            return pool.unfold(c.input(0).pad(pool.padding())).pNorm(p, pool.windowAxes());
          };
        });
    unary("GlobalAveragePool", 1, OnnxPoolOps::globalAverage);
    unary("GlobalMaxPool", 1, x -> globally(x, all -> all.max(-1)));
    add(
        "GlobalLpPool",
        1,
        "x",
        a -> {
          double p = exponent(a);
          return c -> globally(c.input(0), all -> all.pNorm(p, -1));
        });
    add("MaxUnpool", 9, "x indices #output_shape?", OnnxPoolOps::unpool);
  }

  private static MultiBody max(OnnxAttributes a) {
    Function<NDArray, PoolWindows> pools = PoolWindows.of(a);
    boolean columnMajor = a.flag("storage_order", false);
    boolean wantsIndices = a.hasOutput(1);
    return c -> {
      DType type = c.input(0).dtype();
      NDArray x = type.bytes() == 1 ? c.input(0).to(FLOAT32) : c.input(0);
      PoolWindows pool = pools.apply(x);
      NDArray y = pool.max(x);
      return wantsIndices
          ? List.of(y.to(type), pool.indices(x.detach(), y.detach(), columnMajor))
          : List.of(y.to(type));
    };
  }

  static UnaryOperator<NDArray> average(OnnxAttributes a) {
    Function<NDArray, PoolWindows> pools = PoolWindows.of(a);
    boolean countsPadding = a.flag("count_include_pad", false);
    return x -> pools.apply(x).average(x, countsPadding);
  }

  static NDArray globalAverage(NDArray x) {
    return x.rank() > 2 && x.rank() < 6
        ? Pooling.adaptiveAverage(x, 1)
        : globally(x, all -> all.mean(-1));
  }

  private static NDArray globally(NDArray x, UnaryOperator<NDArray> reduce) {
    OperatorChecks.hasRank("the input", x, Math.max(2, x.rank()), "(N, C, ...)");
    return reduce
        .apply(x.reshape(x.size(0), x.size(1), PoolWindows.plane(x).size()))
        .reshape(PoolWindows.pooledGlobally(x));
  }

  private static double exponent(OnnxAttributes a) {
    double p = a.version() < 2 ? a.number("p", 2) : a.size("p", 2);
    a.require(p > 0, "p", "more than 0");
    return p;
  }

  private static Body unpool(OnnxAttributes a) {
    WindowAttributes windows = WindowAttributes.of(a);
    a.require(windows.kernel().length > 0, "kernel_shape", "one to three sizes");
    a.require(!windows.isSame(), "auto_pad", "NOTSET");
    return c -> {
      NDArray x = c.input(0);
      NDArray indices = NodeCall.requireShape(1, c.input(1), x.shape());
      List<Axis> axes = windows.axes(x, windows.kernel());
      long[] sizes =
          each(axes, e -> (e.size() - 1) * e.stride() + e.span() - e.before() - e.after());
      Shape least = Shape.of(Shapes.splice(sizes, 0, 0, x.size(0), x.size(1)));
      Shape shape = c.has(2) ? Shape.of(c.longs(2)) : least;
      if (shape.rank() != x.rank()) {
        throw new CortadoException(
            "'output_shape' is %s; expected one like %s".formatted(shape, least));
      }
      if (!shape.equals(least)) {
        // MaxPool's indices refer to 'output_shape', but those of the specification's example to
        // the default shape. Only the intended reading puts each of them in its own window.
        NDArray isDefault = fit(indices, least, axes).and(fit(indices, shape, axes).not());
        NDArray moved = NDArray.zerosLike(indices);
        for (int axis = 0; axis < x.rank(); axis++) {
          moved = moved.mul(shape.size(axis)).add(coordinate(indices, least, axis));
        }
        indices = NDArray.where(isDefault, moved, indices);
      }
      NDArray zeros = NDArray.zeros(Shape.of(shape.size()), x.dtype(), x.device());
      return zeros.scatter(0, indices.flatten(), x.flatten()).reshape(shape);
    };
  }

  /** Returns whether every flat index into this shape lies in the window that it stands for. */
  private static NDArray fit(NDArray indices, Shape shape, List<Axis> axes) {
    NDArray inside = indices.lt(shape.size());
    for (int i = 0; i < axes.size(); i++) {
      Axis axis = axes.get(i);
      NDArray starts = NDArray.arange(axis.size()).mul(axis.stride()).sub(axis.before());
      starts = starts.to(indices.device()).reshape(Shapes.line(shape, i + 2, axis.size()));
      NDArray tap = coordinate(indices, shape, i + 2).sub(starts);
      inside = inside.and(tap.ge(0)).and(tap.lt(axis.span()));
    }
    return inside.all();
  }

  private static NDArray coordinate(NDArray indices, Shape shape, int axis) {
    long step = Shapes.part(shape, axis + 1, shape.rank()).size();
    return indices.floorDiv(step).remainder(shape.size(axis));
  }
}
