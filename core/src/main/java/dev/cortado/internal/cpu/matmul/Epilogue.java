package dev.cortado.internal.cpu.matmul;

import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.loop.LoopNest.Axis;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.List;

/** An elementwise map fused into a matmul, run on each block while it is still in the cache. */
public final class Epilogue {
  private final View[] views;
  private final Axis rows;
  private final Axis columns;
  private final RowKernel kernel;

  public Epilogue(Kernel.Map map) {
    List<View> operands = CpuMap.operandsOf(map);
    List<Axis> axes = CpuMap.nestOf(map).axes;
    views = operands.toArray(new View[0]);
    rows = axes.get(0);
    columns = axes.get(1);
    kernel = RowKernel.of(map.program(), columns.strides);
  }

  public long scratchBytes() {
    return kernel.scratchBytes();
  }

  public double cost() {
    return (double) rows.size * columns.size * kernel.cost();
  }

  public void run(long row, long column, long height, long width, long scratch) {
    long[] addresses = new long[rows.strides.length];
    for (int i = 0; i < addresses.length; i++) {
      long start = i < views.length ? views[i].address() : 0;
      addresses[i] = start + row * rows.strides[i] + column * columns.strides[i];
    }
    kernel.run(addresses, columns.strides, width, rows.strides, height, scratch);
  }

  void runAll() {
    Workers.run(1, 1, scratchBytes(), (_, scratch) -> run(0, 0, rows.size, columns.size, scratch));
  }
}
