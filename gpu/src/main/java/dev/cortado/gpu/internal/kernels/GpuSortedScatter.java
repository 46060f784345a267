package dev.cortado.gpu.internal.kernels;

import static dev.cortado.gpu.internal.kernels.GpuIndexing.INDICES;

import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.List;

/** Sorts a scatter's indices, and launches scatter_sorted.cu, which defines the terms used here. */
final class GpuSortedScatter {
  /** A block of each level holds two to this power blocks of the level below. */
  private static final int LEVEL_BITS = 5;

  private static final ProgramCache KEYS = new ProgramCache();

  private GpuSortedScatter() {}

  /** Takes the loops over the output's lines, and the loop along each. */
  static void run(
      Launcher launcher, Kernel.ScatterAdd scatter, GpuLoopNest lines, GpuLoopNest along) {
    View updates = scatter.updates();
    View output = scatter.output();
    View indices = scatter.indices().broadcastTo(updates.shape());
    int axis = scatter.axis();
    long length = along.count();
    GpuLoopNest groups = lines.moving(INDICES).merged();
    GpuLoopNest single = lines.broadcasting(INDICES).merged();
    int width = GpuIndexing.packWidth(updates, indices, output, axis, single, groups, along);
    GpuLoopNest columns = single.inPacks(width);
    long packs = groups.count() * columns.count();
    int levels = 0;
    long blocks = 0;
    // A level pays for its launch only if a run can have several of its blocks.
    while (length >> (LEVEL_BITS * (levels + 1)) > 1) {
      levels++;
      blocks += length >> (LEVEL_BITS * levels);
    }
    boolean wide = Math.max(length, output.shape().size(axis)) > GpuSort.NARROW_LIMIT;
    try (ScratchArrays scratch = new ScratchArrays(output)) {
      Program keys = keys(indices.dtype(), wide);
      View entries =
          GpuSort.entries(
              launcher,
              scratch,
              new GpuSort.Lines(indices, axis, groups.select(INDICES, INDICES), keys, wide));
      View partials = scratch.dense(output.dtype(), packs, blocks, width);
      KernelSource source =
          new KernelSource("scatter_sorted", "scatter_runs")
              .loops(groups, columns, along)
              .type("Update", updates.dtype())
              .type("IndexValue", indices.dtype())
              .type("Sum", output.dtype())
              .constant("WIDTH", width)
              .constant("WIDE_ENTRIES", wide ? 1 : 0)
              .constant("LEVEL_BITS", LEVEL_BITS)
              .function("add_update", scatter.addition())
              .function(
                  "add_partial", new Kernel.ScatterAdd(partials, axis, indices, output).addition());
      int rank = GpuLoopNest.paddedRank(groups, columns);
      long[] shared = {
        length,
        updates.strides()[axis],
        indices.strides()[axis],
        levels,
        updates.address(),
        entries.address(),
        partials.address()
      };
      for (int level = 1; level <= levels; level++) {
        launcher
            .call(source.withKernel("scatter_partials"))
            .with(shared)
            .with(groups.fields(rank))
            .with(columns.fields(rank))
            .with(level)
            .forEach(packs * (length >> (LEVEL_BITS * level)));
      }
      launcher
          .call(source)
          .with(shared)
          .with(groups.fields(rank))
          .with(columns.fields(rank))
          .pointers(indices, output)
          .with(GpuIndexing.indexedAxis(output, axis))
          .with(launcher.errors.address())
          .forEach(packs * length);
    }
  }

  /** Indices that a narrow key cannot hold get one that is also out of range. */
  private static Program keys(DType type, boolean wide) {
    return KEYS.get(
        List.of(type, wide),
        builder -> {
          Expr index = builder.input(type).cast(DType.INT64);
          Expr limit = index.constant(GpuSort.NARROW_LIMIT);
          builder.output(wide ? index : index.lt(0).select(limit, index.min(limit)), DType.INT64);
        });
  }
}
