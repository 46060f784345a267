package dev.cortado.graph.internal.plan;

import dev.cortado.internal.array.Backends;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.memory.Storage;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Joins a depthwise convolution of images to the convolutions before and after it. It does little
 * work for each value, so writing its input and its result to memory would take most of its time.
 */
final class ConvChaining {
  private ConvChaining() {}

  static Plan apply(Plan plan) {
    PlanEditor editor = new PlanEditor(plan);
    for (int index = 0; index < editor.size(); index++) {
      // A step is only ever removed after its turn.
      List<Kernel> kernels = partsOf(editor.get(index).kernel());
      ConvKernel.Forward conv = convOf(kernels.getLast());
      if (conv != null && Backends.of(conv.device()).supports(Kernel.ConvChain.class)) {
        joinToReader(plan, editor, index, kernels, conv);
      }
    }
    return editor.toPlan();
  }

  private static void joinToReader(
      Plan plan, PlanEditor editor, int index, List<Kernel> kernels, ConvKernel.Forward conv) {
    Storage result = PlanStep.bufferOf(conv.result());
    Integer target = editor.readers(result).higher(index);
    if (target == null
        || editor.readers(result).size() != 1
        || !editor.isValue(conv.result())
        || plan.kept().contains(result)
        || !kernels.getLast().outputs().stream().map(PlanStep::bufferOf).allMatch(result::equals)
        || !editor.canMove(index, target)) {
      return;
    }
    PlanStep step = editor.get(index);
    PlanStep reader = editor.get(target);
    ConvKernel.Forward next = convOf(reader.kernel());
    if (next == null
        || !ViewKey.of(next.x()).equals(ViewKey.of(conv.result()))
        || reader.kernel().inputs().stream()
                .filter(v -> PlanStep.bufferOf(v).equals(result))
                .count()
            > 1
        || !Collections.disjoint(step.reads(), reader.writes())) {
      return;
    }
    if (isDepthwise(conv) ? !isDepthwise(next) : isDepthwise(next) && kernels.size() == 1) {
      List<Kernel> all = Stream.concat(kernels.stream(), Stream.of(reader.kernel())).toList();
      editor.set(index, null);
      editor.set(target, reader.absorbing(step, new Kernel.ConvChain(all)));
    }
  }

  private static List<Kernel> partsOf(Kernel kernel) {
    return kernel instanceof Kernel.ConvChain chain ? chain.kernels() : List.of(kernel);
  }

  /** Returns a kernel's convolution, or null unless it has one of images that are not empty. */
  private static ConvKernel.@Nullable Forward convOf(Kernel kernel) {
    Kernel first = kernel instanceof Kernel.ConvMap both ? both.conv() : kernel;
    return first instanceof ConvKernel.Forward conv
            && conv.geometry().axes().size() == 2
            && conv.result().shape().size() > 0
        ? conv
        : null;
  }

  private static boolean isDepthwise(ConvKernel.Forward conv) {
    return conv.geometry().groups() > 1 && conv.weight().shape().size(1) == 1;
  }
}
