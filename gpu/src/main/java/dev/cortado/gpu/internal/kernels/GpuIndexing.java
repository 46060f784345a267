package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.List;

/** Launches gather.cu and scatter.cu. {@link GpuSortedScatter} takes scatters of long lines. */
public final class GpuIndexing {
  // Operand numbers: the array accessed in order, the indices, and the indexed array.
  private static final int SEQUENTIAL = 0;
  static final int INDICES = 1;
  private static final int INDEXED = 2;

  /** With this many lines, a thread for each keeps a device busy. */
  private static final long RESIDENT_THREADS = 1 << 16;

  /** One thread adds this many updates sooner than they could be sorted. */
  private static final long MAX_UPDATES_UNSORTED = 16;

  private GpuIndexing() {}

  public static void gather(Launcher launcher, Kernel.Gather gather) {
    View output = gather.output();
    if (output.shape().size() == 0) {
      return;
    }
    GpuLoopNest single =
        loops(output, gather.indices(), gather.source(), gather.axis())
            .orderedBy(SEQUENTIAL)
            .merged();
    int width = packWidth(output, gather.indices(), gather.source(), gather.axis(), single);
    GpuLoopNest loops = single.inPacks(width);
    KernelSource source =
        new KernelSource("gather", "gather")
            .constant("WIDTH", width)
            .loops(loops)
            .type("Element", output.dtype())
            .type("IndexValue", gather.indices().dtype());
    launcher
        .call(source)
        .with(loops.fields())
        .pointers(output, gather.indices(), gather.source())
        .with(indexedAxis(gather.source(), gather.axis()))
        .with(launcher.errors.address())
        .forEach(loops.count());
  }

  public static void scatterAdd(Launcher launcher, Kernel.ScatterAdd scatter) {
    View updates = scatter.updates();
    View output = scatter.output();
    if (updates.shape().size() == 0) {
      return;
    }
    GpuLoopNest all = loops(updates, scatter.indices(), output, scatter.axis());
    boolean ofBools = output.dtype() == DType.BOOL;
    GpuLoopNest lines =
        (ofBools ? all.orderedBy(INDICES) : all.moving(INDEXED).orderedBy(INDEXED)).merged();
    GpuLoopNest along =
        ofBools ? new GpuLoopNest(List.of(), all.operands()) : all.broadcasting(INDEXED);
    if (along.count() > MAX_UPDATES_UNSORTED && lines.count() < RESIDENT_THREADS) {
      GpuSortedScatter.run(launcher, scatter, lines, along);
      return;
    }
    KernelSource source =
        new KernelSource("scatter", "scatter_add")
            .loops(lines, along)
            .type("Update", updates.dtype())
            .type("IndexValue", scatter.indices().dtype())
            .type("Sum", output.dtype())
            .constant("OF_BOOLS", ofBools ? 1 : 0)
            .function("add_update", scatter.addition());
    int rank = GpuLoopNest.paddedRank(lines, along);
    launcher
        .call(source)
        .with(lines.fields(rank))
        .with(along.fields(rank))
        .pointers(updates, scatter.indices(), output)
        .with(indexedAxis(output, scatter.axis()))
        .with(launcher.errors.address())
        .forEach(lines.count());
  }

  /** Returns the width of packs along the innermost loop, whose elements must share an index. */
  static int packWidth(
      View sequential, View indices, View indexed, int axis, GpuLoopNest... nested) {
    GpuLoopNest inner = nested[0];
    if (inner.innerStride(SEQUENTIAL) != 1
        || inner.innerStride(INDICES) != 0
        || inner.innerStride(INDEXED) != 1) {
      return 1;
    }
    int width = Packs.width(List.of(sequential, indices, indexed), nested);
    return indexed.strides()[axis] % width == 0 ? width : 1;
  }

  /** Returns loops in which the indexed array has stride 0 along the indexed axis. */
  private static GpuLoopNest loops(View sequential, View indices, View indexed, int axis) {
    long[] others = indexed.strides();
    others[axis] = 0;
    Shape shape = sequential.shape();
    return GpuLoopNest.over(
        shape, List.of(sequential.strides(), indices.broadcastTo(shape).strides(), others));
  }

  static long[] indexedAxis(View indexed, int axis) {
    return new long[] {axis, indexed.shape().size(axis), indexed.strides()[axis]};
  }
}
