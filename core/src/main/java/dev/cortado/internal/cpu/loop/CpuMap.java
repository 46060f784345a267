package dev.cortado.internal.cpu.loop;

import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.LoopNest.Axis;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;

/** Runs an elementwise program over strided arrays, in parallel tiles. */
public final class CpuMap {
  private CpuMap() {}

  public static void run(Kernel.Map map) {
    Shape shape = map.outputs().getFirst().shape();
    View[] inputs = map.inputs().toArray(new View[0]);
    if (shape.size() > 0
        && !tryRunAsOneRow(map.program(), inputs, map.outputs().toArray(new View[0]))) {
      run(map.program(), nestOf(map));
    }
  }

  /** Plans independent maps to run as one parallel job. */
  public static Runnable prepare(List<Kernel.Map> all) {
    List<Kernel.Map> maps =
        all.stream().filter(map -> map.outputs().getFirst().shape().size() > 0).toList();
    List<TiledLoop> loops =
        maps.stream().map(map -> new TiledLoop(map.program(), nestOf(map), null)).toList();
    View[][] views =
        maps.stream().map(map -> operandsOf(map).toArray(new View[0])).toArray(View[][]::new);
    if (loops.size() == 1) {
      Kernel.Map only = maps.getFirst();
      if (loops.getFirst().isLongAndStrided()) {
        // It may be a transposed copy, which only run detects. Replanning is cheap at this size.
        return () -> run(only);
      }
      TiledLoop loop = loops.getFirst();
      return () -> {
        loop.updateAddresses(views[0]);
        loop.run();
      };
    }
    return () -> {
      for (int i = 0; i < views.length; i++) {
        loops.get(i).updateAddresses(views[i]);
      }
      TiledLoop.runTogether(loops);
    };
  }

  public static List<View> operandsOf(Kernel.Map map) {
    List<View> views = new ArrayList<>(map.inputs());
    views.addAll(map.outputs());
    return views;
  }

  /** Returns the loops over a map's operands, and over the position if its program uses that. */
  public static LoopNest nestOf(Kernel.Map map) {
    Shape shape = map.outputs().getFirst().shape();
    LoopNest nest = LoopNest.over(shape, operandsOf(map));
    return map.program().usesPosition() ? nest.plus(0, View.rowMajorStrides(shape)) : nest;
  }

  /** The fast path for small contiguous arrays, where planning would cost more than the work. */
  public static boolean tryRunAsOneRow(Program program, View[] inputs, View[] outputs) {
    long count = outputs[0].shape().size();
    if (count == 0 || !TiledLoop.isOneTile(count) || inputs.length > Long.SIZE) {
      return false;
    }
    int operands = inputs.length + outputs.length;
    long[] addresses = new long[operands + 1];
    long broadcast = 0;
    for (int i = 0; i < operands; i++) {
      View view = i < inputs.length ? inputs[i] : outputs[i - inputs.length];
      long size = view.shape().size();
      if (!view.isContiguous() || (size != count && size != 1)) {
        return false;
      }
      broadcast |= size == count ? 0 : 1L << i;
      addresses[i] = view.address();
    }
    RowKernel kernel = RowKernel.dense(program, broadcast);
    if (kernel.scratchBytes() == 0) {
      kernel.run(addresses, count, 0);
    } else {
      Workers.runElementwise(
          1, 1, kernel.scratchBytes(), (_, scratch) -> kernel.run(addresses, count, scratch));
    }
    return true;
  }

  /** Runs a program over a nest, which lists the program's inputs and then its outputs. */
  public static void run(Program program, LoopNest nest) {
    if (nest.size() > 0 && !Transposes.tryRun(program, nest)) {
      new TiledLoop(program, nest, null).run();
    }
  }

  /**
   * Runs a program over a nest once per step of an extra axis. For each element the steps run in
   * order on one thread, so the program can accumulate into an operand with stride 0 on that axis.
   */
  static void accumulate(Program program, LoopNest nest, Axis steps) {
    if (nest.size() > 0 && steps.size > 0) {
      new TiledLoop(program, nest, steps).run();
    }
  }
}
