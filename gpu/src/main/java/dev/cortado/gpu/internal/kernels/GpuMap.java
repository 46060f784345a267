package dev.cortado.gpu.internal.kernels;

import dev.cortado.Shape;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;

/** Launches map.cu, the elementwise kernel. Writes to the first output are coalesced. */
public final class GpuMap {
  private static final int MAX_BATCH = 4;

  /** About as many threads as a device runs at once. Smaller maps take a thread per pack. */
  private static final long MIN_SIZE_TO_BATCH = RowGrid.RESIDENT_BLOCKS * Launcher.THREADS;

  private GpuMap() {}

  /** Copies between views of any strides and types. */
  public static void copy(Launcher launcher, View from, View to) {
    Program cast = Program.cast(from.dtype(), to.dtype());
    run(launcher, new Kernel.Map(cast, List.of(from), List.of(to)));
  }

  public static void run(Launcher launcher, Kernel.Map map) {
    Shape shape = map.outputs().getFirst().shape();
    if (shape.size() == 0) {
      return;
    }
    int inputs = map.inputs().size();
    List<View> views = viewsOf(map);
    GpuLoopNest single =
        GpuLoopNest.withPosition(shape, views, map.program()).orderedBy(inputs).merged();
    int width = single.innerStride(views.size()) > 1 ? 1 : Packs.width(views, single);
    GpuLoopNest loops = single.inPacks(width);
    List<KernelSource.Operand> operands = Packs.operands(views, loops, width);
    int batch = loops.count() < MIN_SIZE_TO_BATCH ? 1 : batch(map.inputs(), loops, width);
    long[] addresses = new long[loops.operands()];
    for (int i = 0; i < views.size(); i++) {
      addresses[i] = views.get(i).address();
    }
    KernelSource source =
        new KernelSource("map", "map_elements")
            .loops(loops)
            .constant("OPERANDS", loops.operands())
            .constant("WIDTH", width)
            .constant("BATCH", batch)
            .operands("INPUTS", operands.subList(0, inputs))
            .operands("OUTPUTS", operands.subList(inputs, operands.size()))
            .function("program", map.program());
    launcher
        .call(source)
        .with(loops.fields())
        .with(addresses)
        .with(updatesInPlace(map) ? launcher.errors.address() : 0)
        .forEach(Math.ceilDiv(loops.count(), batch));
  }

  /** Returns how many packs a thread must load to have a full vector of each input in flight. */
  private static int batch(List<View> inputs, GpuLoopNest loops, int width) {
    int bytes = Packs.BYTES;
    for (int i = 0; i < inputs.size(); i++) {
      if (loops.innerStride(i) != 0) {
        bytes = Math.min(bytes, width * inputs.get(i).dtype().bytes());
      }
    }
    return Math.min(MAX_BATCH, Packs.BYTES / bytes);
  }

  static List<View> viewsOf(Kernel.Map map) {
    List<View> views = new ArrayList<>(map.inputs());
    views.addAll(map.outputs());
    return views;
  }

  /** An in-place map, such as an optimizer step, must be skipped after a kernel has failed. */
  static boolean updatesInPlace(Kernel.Map map) {
    for (View output : map.outputs()) {
      for (View input : map.inputs()) {
        if (input.hold().storage().equals(output.hold().storage())) {
          return true;
        }
      }
    }
    return false;
  }
}
