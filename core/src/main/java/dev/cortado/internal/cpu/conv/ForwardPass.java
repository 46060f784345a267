package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.kernel.ConvKernel;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A planned convolution with its epilogue, if any.
 *
 * @param bias gives the address of the bias as whole vectors, or 0 if there is none
 * @param whole computes all of the result, once the constants are loaded
 * @param byLines null unless parts of the result can be computed on their own
 */
record ForwardPass(
    ConvKernel.Forward kernel,
    KeptMaps constants,
    ToLongFunction<KernelWorkspace> bias,
    Consumer<KernelWorkspace> whole,
    @Nullable LineConvolution byLines)
    implements Runnable {
  @Override
  public void run() {
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      constants.load(workspace);
      whole.accept(workspace);
    }
  }
}
