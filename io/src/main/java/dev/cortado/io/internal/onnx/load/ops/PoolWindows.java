package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.io.internal.onnx.load.ops.WindowAttributes.each;
import static java.lang.Double.NEGATIVE_INFINITY;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.onnx.load.ops.WindowAttributes.Axis;
import dev.cortado.ops.Pooling;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The pooling windows over one input. Those that our kernels lack are views of a padded copy. */
record PoolWindows(List<Axis> axes, boolean ceil) {
  static Function<NDArray, PoolWindows> of(OnnxAttributes a) {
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
      return new PoolWindows(axes, ceil);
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
    PoolWindows counted = this;
    if (countsPadding) {
      ones = ones.pad(WindowAttributes.padding(axes).constant(1));
      counted = new PoolWindows(axes.stream().map(this::withPaddingInside).toList(), false);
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

  /** Returns the shape (1, 1, ...) of one channel of one sample. */
  static Shape plane(NDArray x) {
    return Shape.of(Shapes.splice(WindowAttributes.spatialSizes(x), 0, 0, 1, 1));
  }

  static Shape pooledGlobally(NDArray x) {
    return Shapes.withSize(Shapes.line(x.shape(), 1, x.size(1)), 0, x.size(0));
  }
}
