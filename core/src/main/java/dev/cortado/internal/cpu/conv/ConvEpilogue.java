package dev.cortado.internal.cpu.conv;

import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.ColumnKernel.Role;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.matmul.Epilogue;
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
  private static final int MAX_COLUMNS = 1 << 15;

  private final Epilogue alongRows;
  private final @Nullable ColumnKernel downColumns;
  private final View[] views;
  private final Role[] roles;
  private final long channels;

  ConvEpilogue(Kernel.Map map) {
    alongRows = new Epilogue(map);
    views = CpuMap.operandsOf(map).toArray(new View[0]);
    Shape shape = map.outputs().getFirst().shape();
    channels = shape.size(1);
    List<Role> known = new ArrayList<>();
    for (View view : views) {
      long[] strides = view.broadcastTo(shape).strides();
      if (view.isContiguous() && view.shape().equals(shape)) {
        known.add(Role.ELEMENT);
      } else if (strides[0] == 0 && strides[1] <= 1) {
        known.add(strides[1] == 0 ? Role.SCALAR : Role.COLUMN);
      }
    }
    roles = known.toArray(new Role[0]);
    downColumns =
        roles.length == views.length && channels <= MAX_COLUMNS
            ? ColumnKernel.ofMap(map.program(), known.subList(0, map.inputs().size()))
            : null;
  }

  long scratchBytes() {
    return alongRows.scratchBytes();
  }

  double cost() {
    return alongRows.cost();
  }

  void run(long row, long column, long height, long width, long scratch) {
    if (downColumns == null) {
      alongRows.run(row, column, height, width, scratch);
      return;
    }
    long[] addresses = new long[views.length];
    for (int i = 0; i < views.length; i++) {
      long offset = roles[i] == Role.ELEMENT ? row * channels + column : column;
      addresses[i] = views[i].address() + (roles[i] == Role.SCALAR ? 0 : offset * Float.BYTES);
    }
    downColumns.run(addresses, (int) width, height, channels, channels);
  }
}
