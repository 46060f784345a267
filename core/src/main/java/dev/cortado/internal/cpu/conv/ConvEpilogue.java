package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.ColumnKernel.Role;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.loop.LoopNest;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A map with a row per pixel and a column per channel, run on blocks of a convolution's result.
 * Rows are often short, so a short program runs down the columns instead, with each channel's
 * coefficients in registers.
 */
final class ConvEpilogue {
  /** Within what a {@link ColumnKernel} takes. */
  private static final int MAX_COLUMNS = 1 << 15;

  private final View[] views;
  private final boolean[] isSums;
  private final LoopNest.Axis rows;
  private final LoopNest.Axis columns;
  private final RowKernel alongRows;
  private final @Nullable ColumnKernel downColumns;

  ConvEpilogue(Kernel.Map map, View sums) {
    List<View> operands = CpuMap.operandsOf(map);
    views = operands.toArray(new View[0]);
    List<LoopNest.Axis> axes = LoopNest.over(map.outputs().getFirst().shape(), operands).axes;
    rows = axes.get(0);
    columns = axes.get(1);
    alongRows = RowKernel.of(map.program(), columns.strides);
    isSums = new boolean[views.length];
    List<Role> roles = new ArrayList<>();
    for (int i = 0; i < views.length; i++) {
      isSums[i] = views[i].hold().storage().equals(sums.hold().storage());
      boolean dense = columns.strides[i] == views[i].dtype().bytes();
      if (dense && rows.strides[i] == columns.size * columns.strides[i]) {
        roles.add(Role.ELEMENT);
      } else if (i < map.inputs().size() && rows.strides[i] == 0) {
        roles.add(columns.strides[i] == 0 ? Role.SCALAR : Role.COLUMN);
      }
    }
    downColumns =
        roles.size() == views.length && columns.size <= MAX_COLUMNS && !alongRows.isStrided()
            ? ColumnKernel.ofMap(map.program(), roles.subList(0, map.inputs().size()))
            : null;
  }

  long scratchBytes() {
    return alongRows.scratchBytes();
  }

  double cost() {
    return (double) rows.size * columns.size * alongRows.cost();
  }

  /** Runs on a block. The sums, which the map may overwrite, count from the given address. */
  void run(long sums, long row, long column, long height, long width, long scratch) {
    long[] addresses = new long[views.length];
    for (int i = 0; i < views.length; i++) {
      long start = isSums[i] ? sums : views[i].address();
      addresses[i] = start + row * rows.strides[i] + column * columns.strides[i];
    }
    if (downColumns != null) {
      downColumns.run(addresses, (int) width, height, columns.size, columns.size);
    } else {
      alongRows.run(addresses, columns.strides, width, rows.strides, height, scratch);
    }
  }
}
