package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.conv.Patches.SlidingWindow;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.loop.FiniteCheck;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.ConvKernel.Axis;
import dev.cortado.internal.kernel.ConvKernel.Geometry;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Plans a convolution ({@link #forward}), its input gradient ({@link #transposed}) or its weight
 * gradient ({@link #weightGradient}), as products with {@link Patches} or {@link WinogradTiles}.
 * Here images are (N, ..., groups, channels), and a weight is (taps..., input channels, groups,
 * output channels). Their addresses are 0 until a run moves them to those of the views.
 *
 * <p>Winograd's transforms subtract pixels from each other, which turns an infinity into NaN and
 * can overflow where the direct sum does not. A result that is not finite is therefore recomputed
 * directly.
 */
public final class CpuConvolution {
  /** The key of the kept answer to whether a weight is finite. */
  private record Finiteness() {}

  private final List<Axis> axes;
  private final long groups;
  private final ConvColumns columns;

  /** Prepares for products whose columns are the channels of these images. */
  private CpuConvolution(Geometry geometry, View images) {
    axes = geometry.axes();
    groups = geometry.groups();
    columns = new ConvColumns(images.dtype(), groups, images.shape().size(1) / groups);
  }

  public static Runnable prepare(ConvKernel kernel) {
    if (kernel.result().shape().size() == 0) {
      return () -> {};
    }
    return switch (kernel) {
      case ConvKernel.Forward k -> forwardPass(k);
      case ConvKernel.Transposed k ->
          inWorkspace(new CpuConvolution(k.geometry(), k.result()).transposed(k));
      case ConvKernel.WeightGradient k ->
          inWorkspace(
              workspace -> new CpuConvolution(k.geometry(), k.y()).weightGradient(k, workspace));
    };
  }

  public static Runnable prepare(Kernel.ConvMap kernel) {
    return forwardPass(kernel);
  }

  /** Plans a {@link ConvKernel.Forward} or a {@link Kernel.ConvMap} that is not empty. */
  static ForwardPass forwardPass(Kernel kernel) {
    if (kernel instanceof Kernel.ConvMap(var conv, var maps, var map)) {
      KeptMaps constants = new KeptMaps(maps);
      return new CpuConvolution(conv.geometry(), conv.result())
          .forward(conv, constants, constants.redirect(map));
    }
    ConvKernel.Forward conv = (ConvKernel.Forward) kernel;
    return new CpuConvolution(conv.geometry(), conv.result())
        .forward(conv, new KeptMaps(List.of()), null);
  }

  private static Runnable inWorkspace(Consumer<KernelWorkspace> work) {
    return () -> {
      try (KernelWorkspace workspace = new KernelWorkspace()) {
        work.accept(workspace);
      }
    };
  }

  private ForwardPass forward(
      ConvKernel.Forward kernel, KeptMaps constants, Kernel.@Nullable Map map) {
    ToLongFunction<KernelWorkspace> bias = workspace -> bias(kernel.bias(), workspace);
    if (map != null && columns.lanewise() && columns.parts() > 1) {
      // The columns of a block are not adjacent channels, so the map follows the whole.
      Runnable after = CpuMap.prepare(List.of(map));
      Consumer<KernelWorkspace> first = forward(kernel, constants, null).whole();
      return new ForwardPass(kernel, constants, bias, first.andThen(_ -> after.run()), null);
    }
    ConvEpilogue epilogue = map == null ? null : new ConvEpilogue(map, kernel.result());
    StridedArray x = images(kernel.x());
    StridedArray weight = columns.arrange(weight(kernel.weight()));
    StridedArray result = columns.arrange(images(kernel.result()));
    List<SlidingWindow> windows = windows(weight, result);
    LineConvolution direct =
        DepthwiseForward.supports(columns, x, windows, result)
            ? new DepthwiseForward(columns, x, windows, weight, epilogue)
            : new ConvForward(columns, Patches.of(x, windows, columns), weight, result, epilogue);
    WinogradFilter filter = winogradFilter(weight, false, result);
    WinogradPairs pairs =
        WinogradPairs.supports(x, windows, result)
            ? new WinogradPairs(columns, x, windows.getFirst(), weight, epilogue)
            : null;
    Consumer<KernelWorkspace> whole =
        workspace -> {
          long addend = bias.applyAsLong(workspace);
          long to = kernel.result().address();
          if (filter != null) {
            WinogradTiles tiles = winogradInput(kernel.x(), false, result, workspace);
            if (new WinogradForward(columns, tiles, filter, addend, result.movedBy(to), epilogue)
                .run(kernel.weight())) {
              return;
            }
          }
          if (pairs != null
              && pairs.run(kernel.weight(), addend, kernel.x().address(), to, workspace)) {
            return;
          }
          long from = direct.images().load(kernel.x().address(), workspace);
          direct.run(kernel.weight(), addend, from, to);
        };
    boolean byLines = filter == null && images(kernel.result()).isDenseFrom(0);
    return new ForwardPass(kernel, constants, bias, whole, byLines ? direct : null);
  }

  private Consumer<KernelWorkspace> transposed(ConvKernel.Transposed kernel) {
    StridedArray y = images(kernel.y());
    StridedArray weight = columns.arrange(weight(kernel.weight()).swap(-3, -1));
    StridedArray result = columns.arrange(images(kernel.result()));
    ConvPhases usual = new ConvPhases(axes, columns, y, weight, result, false);
    WinogradFilter filter = winogradFilter(weight, true, result);
    return workspace -> {
      long bias = bias(kernel.bias(), workspace);
      long to = kernel.result().address();
      if (filter != null) {
        WinogradTiles tiles = winogradInput(kernel.y(), true, result, workspace);
        if (new WinogradForward(columns, tiles, filter, bias, result.movedBy(to), null)
            .run(kernel.weight())) {
          return;
        }
      }
      ConvPhases phases =
          isFinite(kernel.weight(), workspace)
              ? usual
              : new ConvPhases(axes, columns, y, weight, result, true);
      phases.run(kernel.y().address(), kernel.weight(), bias, to, workspace);
    };
  }

  private static boolean isFinite(View weight, KernelWorkspace workspace) {
    LongConsumer check =
        address ->
            Raw.setLong(address, FiniteCheck.passes(StridedArray.of(weight), workspace) ? 1 : 0);
    try (Storage answer =
        Derived.findOrCompute(new Finiteness(), List.of(weight), Long.BYTES, check)) {
      return Raw.getInteger(answer.address(), Long.BYTES) != 0;
    }
  }

  private void weightGradient(ConvKernel.WeightGradient kernel, KernelWorkspace workspace) {
    StridedArray result =
        columns.arrange(weight(kernel.result())).movedBy(kernel.result().address());
    StridedArray y = columns.arrange(images(kernel.y())).movedBy(kernel.y().address());
    if (y.count() == 0) {
      result.zero();
      return;
    }
    if (suitsWinograd(result, y)) {
      WinogradTiles gradients = WinogradTiles.ofGradients(y, columns, workspace);
      WinogradTiles x = winogradInput(kernel.x(), false, y, workspace);
      if (new WinogradWeightGradient(x, gradients).run(result)) {
        return;
      }
    }
    Patches patches = Patches.of(images(kernel.x()), windows(result, y), columns);
    long x = patches.images.load(kernel.x().address(), workspace);
    long[] patch = result.select(-1, 0).select(-1, 0).sizes();
    new ConvWeightGradient(columns, patches, x, patch, y, workspace).run(result);
  }

  private boolean suitsWinograd(StridedArray weight, StridedArray y) {
    return groups == 1 && WinogradTiles.supports(axes, weight, y);
  }

  /** Returns null if the direct sum is the better way. */
  private @Nullable WinogradFilter winogradFilter(
      StridedArray weight, boolean transposed, StridedArray result) {
    return suitsWinograd(weight, result)
        ? new WinogradFilter(weight.select(-2, 0), transposed, columns.type(), columns.panelWidth())
        : null;
  }

  /** With stride 1, a transposed 3 x 3 convolution is a plain one with padding 2 - p. */
  private WinogradTiles winogradInput(
      View x, boolean transposed, StridedArray result, KernelWorkspace workspace) {
    long[] padding = {axes.get(0).padding(), axes.get(1).padding()};
    Arrays.setAll(padding, i -> transposed ? 2 - padding[i] : padding[i]);
    StridedArray images = images(x).movedBy(x.address());
    return new WinogradTiles(images, padding, WinogradTiles.SIDE, result, columns, workspace);
  }

  private List<SlidingWindow> windows(StridedArray weight, StridedArray y) {
    List<SlidingWindow> windows = new ArrayList<>();
    for (int i = 0; i < axes.size(); i++) {
      Axis axis = axes.get(i);
      windows.add(
          new SlidingWindow(
              -axis.padding(), y.size(1 + i), axis.stride(), weight.size(i), axis.dilation()));
    }
    return windows;
  }

  private StridedArray images(View view) {
    return inGroups(StridedArray.channelsLast(view).movedBy(-view.address()));
  }

  private StridedArray weight(View view) {
    return inGroups(StridedArray.channelsLast(view).movedBy(-view.address()).move(0, -1));
  }

  private StridedArray inGroups(StridedArray array) {
    return array.split(-1, groups, array.size(-1) / groups);
  }

  /** Returns the address of the bias as a row of whole vectors for each part, or 0 for none. */
  private long bias(@Nullable View view, KernelWorkspace workspace) {
    if (view == null) {
      return 0;
    }
    if (view.isContiguous()
        && view.dtype() == columns.type()
        && columns.count() == columns.padded()
        && (!columns.lanewise() || columns.parts() == 1)) {
      return view.address();
    }
    StridedArray rows =
        StridedArray.allocate(workspace, columns.type(), columns.parts(), columns.padded());
    rows.zero();
    columns.arrange(inGroups(StridedArray.of(view))).copyTo(rows.slice(1, 0, columns.count(), 1));
    return rows.address();
  }
}
