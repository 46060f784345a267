package dev.cortado.internal.cpu.conv;

import dev.cortado.Shape;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;

/**
 * Small maps of weights, such as the scales of a batch norm, whose results are kept until the
 * weights change. One thread at a time may use an instance.
 */
final class KeptMaps {
  /** The key of a kept result. */
  private record Recipe(Program program, Shape shape, List<Long> strides) {}

  /** A map that writes to a placeholder, which is pointed at the kept memory. */
  private record Kept(Recipe recipe, List<View> inputs, Storage result, Runnable work) {
    void load(KernelWorkspace workspace) {
      LongConsumer fill =
          address -> {
            result.pointAt(address);
            work.run();
          };
      result.pointAt(workspace.keep(Derived.findOrCompute(recipe, inputs, result.bytes(), fill)));
    }
  }

  private final Map<Storage, Hold> placeholders = new HashMap<>();
  private final List<Kept> all = new ArrayList<>();

  /** Takes maps that each fill one whole buffer. */
  KeptMaps(List<Kernel.Map> maps) {
    for (Kernel.Map map : maps) {
      View output = map.outputs().getFirst();
      Storage buffer = output.hold().storage();
      Hold placeholder = buffer.pool().placeholder(buffer.bytes());
      placeholders.put(buffer, placeholder);
      List<Long> strides = Arrays.stream(output.strides()).boxed().toList();
      all.add(
          new Kept(
              new Recipe(map.program(), output.shape(), strides),
              map.inputs(),
              placeholder.storage(),
              CpuMap.prepare(List.of(redirect(map)))));
    }
  }

  /** Returns a map that uses the kept results in place of the buffers that the maps fill. */
  Kernel.Map redirect(Kernel.Map map) {
    return (Kernel.Map)
        map.withViews(
            view -> view.heldBy(placeholders.getOrDefault(view.hold().storage(), view.hold())));
  }

  /** Provides the results, until the workspace closes. */
  void load(KernelWorkspace workspace) {
    for (Kept kept : all) {
      kept.load(workspace);
    }
  }
}
