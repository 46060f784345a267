package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.io.internal.onnx.load.ops.WindowAttributes.each;
import static java.lang.Double.NEGATIVE_INFINITY;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.onnx.load.ops.WindowAttributes.Axis;
import dev.cortado.ops.Pooling;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Pooling and unpooling. Windows that our kernels lack are views of a padded copy. */
final class OnnxPoolOps extends OnnxFamily {
  /** The windows over one input. */
  private record Pool(List<Axis> axes, boolean ceil) {
    static Function<NDArray, Pool> of(OnnxAttributes a) {
      WindowAttributes windows = WindowAttributes.of(a);
      a.require(windows.kernel().length > 0, "kernel_shape", "one to three sizes");
      boolean ceil = a.flag("ceil_mode", false);
      return x -> {
        var axes = windows.axes(x, windows.kernel()).stream().map(windows::autoPadded).toList();
        for (Axis axis : axes) {
          if (axis.count(ceil) < 1 || Math.max(axis.before(), axis.after()) >= axis.span()) {
            throw new CortadoException(
                "a window spans %d of %d values with the padding (%d, %d); expected it to fit, and to exceed the padding"
                    .formatted(axis.span(), axis.size(), axis.before(), axis.after()));
          }
        }
        return new Pool(axes, ceil);
      };
    }

    /** Returns these windows for our kernels, whose padding is even and at most half a window. */
    Optional<Pooling.Window> window() {
      return Stream.of(ceil, !ceil)
          .filter(mode -> axes.stream().allMatch(axis -> fitsKernel(axis, mode)))
          .findFirst()
          .map(mode -> unpadded().padding(each(axes, Axis::before)).ceilMode(mode));
    }

    private boolean fitsKernel(Axis axis, boolean mode) {
      return axis.before() <= axis.taps() / 2
          && axis.padded(axis.before(), axis.before()).count(mode) == axis.count(ceil);
    }

    private Pooling.Window unpadded() {
      return Pooling.window(each(axes, Axis::taps))
          .stride(each(axes, Axis::stride))
          .dilation(each(axes, Axis::dilation));
    }

    /** Returns the padding that makes the last window end with the axis. */
    Padding padding() {
      return WindowAttributes.padding(
          axes.stream()
              .map(
                  axis -> {
                    long reach = (axis.count(ceil) - 1) * axis.stride() + axis.span();
                    return axis.padded(axis.before(), reach - axis.before() - axis.size());
                  })
              .toList());
    }

    /** Returns a view of a padded array with each window's values on new leading axes. */
    NDArray unfold(NDArray padded) {
      NDArray view = padded;
      for (int i = 0; i < axes.size(); i++) {
        Axis axis = axes.get(i);
        view =
            view.unfold(i - axes.size(), axis.span(), axis.stride())
                .slice(-1, 0, axis.span(), axis.dilation())
                .moveAxis(-1, 0);
      }
      return view;
    }

    int[] windowAxes() {
      return IntStream.range(0, axes.size()).toArray();
    }

    NDArray sum(NDArray x) {
      return unfold(x.pad(padding())).sum(windowAxes());
    }

    NDArray max(NDArray x) {
      return window()
          .map(window -> Pooling.max(x, window))
          .orElseGet(() -> Pooling.max(x.pad(padding().constant(NEGATIVE_INFINITY)), unpadded()));
    }

    NDArray average(NDArray x, boolean countsPadding) {
      boolean plain =
          axes.stream()
              .allMatch(e -> e.dilation() == 1 && (!countsPadding || e.before() == e.after()));
      Optional<Pooling.Window> window = window().filter(_ -> plain);
      if (window.isPresent()) {
        return Pooling.average(x, window.get().countPadding(countsPadding));
      }
      NDArray wide = x.to(Types.computed(x.dtype()));
      NDArray ones = NDArray.ones(plane(x), wide.dtype(), x.device());
      Pool counted = this;
      if (countsPadding) {
        ones = ones.pad(WindowAttributes.padding(axes).constant(1));
        counted = new Pool(axes.stream().map(this::withPaddingInside).toList(), false);
      }
      return sum(wide).div(counted.sum(ones).maximum(1)).to(x.dtype());
    }

    /** Returns the same windows over an axis that includes its padding. */
    private Axis withPaddingInside(Axis axis) {
      long size = axis.before() + axis.size() + axis.after();
      long reach = (axis.count(ceil) - 1) * axis.stride() + axis.span();
      return new Axis(size, axis.taps(), axis.stride(), axis.dilation(), 0, reach - size);
    }

    /** Returns the flat position in x of each window's first maximum. */
    NDArray indices(NDArray x, NDArray maxima, boolean columnMajor) {
      Shape plane = plane(x);
      NDArray all = NDArray.arange(plane.size()).to(x.device());
      NDArray positions = unfold(all.reshape(plane).pad(padding().constant(Long.MAX_VALUE)));
      NDArray values = unfold(x.pad(padding()));
      NDArray loses = values.ne(maxima).and(values.isNaN().not());
      NDArray first =
          positions.broadcastTo(loses.shape()).maskedFill(loses, Long.MAX_VALUE).min(windowAxes());
      if (columnMajor) {
        long[] sizes = each(axes.reversed(), Axis::size);
        int[] reversed = Arrays.stream(windowAxes()).map(i -> sizes.length - 1 - i).toArray();
        first = all.reshape(sizes).permute(reversed).flatten().take(0, first);
      }
      NDArray planes = NDArray.arange(x.size(0) * x.size(1)).to(x.device()).mul(plane.size());
      return first.add(planes.reshape(pooledGlobally(x)));
    }
  }

  OnnxPoolOps() {
    startFamily("Pooling");
    addMulti("MaxPool", 1, "x", 2, OnnxPoolOps::max);
    add("AveragePool", 1, "x", a -> average(a).compose((NodeCall c) -> c.input(0))::apply);
    add(
        "LpPool",
        1,
        "x",
        a -> {
          Function<NDArray, Pool> pools = Pool.of(a);
          double p = exponent(a);
          return c -> {
            Pool pool = pools.apply(c.input(0));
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
    Function<NDArray, Pool> pools = Pool.of(a);
    boolean columnMajor = a.flag("storage_order", false);
    boolean wantsIndices = a.hasOutput(1);
    return c -> {
      DType type = c.input(0).dtype();
      NDArray x = type.bytes() == 1 ? c.input(0).to(FLOAT32) : c.input(0);
      Pool pool = pools.apply(x);
      NDArray y = pool.max(x);
      return wantsIndices
          ? List.of(y.to(type), pool.indices(x.detach(), y.detach(), columnMajor))
          : List.of(y.to(type));
    };
  }

  static UnaryOperator<NDArray> average(OnnxAttributes a) {
    Function<NDArray, Pool> pools = Pool.of(a);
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
        .apply(x.reshape(x.size(0), x.size(1), plane(x).size()))
        .reshape(pooledGlobally(x));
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

  /** Returns the shape (1, 1, ...) of one channel of one sample. */
  private static Shape plane(NDArray x) {
    return Shape.of(Shapes.splice(WindowAttributes.spatialSizes(x), 0, 0, 1, 1));
  }

  private static Shape pooledGlobally(NDArray x) {
    return Shapes.withSize(Shapes.line(x.shape(), 1, x.size(1)), 0, x.size(0));
  }
}
