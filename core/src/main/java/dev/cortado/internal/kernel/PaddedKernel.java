package dev.cortado.internal.kernel;

import java.util.ArrayList;
import java.util.List;

/**
 * Optional: a kernel on a batch of sequences that may skip the rows of padding. Such a row may hold
 * anything in the inputs, and is undefined in the outputs unless they are cleared.
 *
 * @param kernel a 2-D map or product, a norm of rows, or self-attention
 * @param live contiguous bools, false for each row of padding, in the order of the rows in memory
 * @param sumsRows whether the rows are the depth of a product. Their terms must be 0.
 * @param cleared contiguous outputs (rows, width) whose skipped rows are set to 0
 */
public record PaddedKernel(Kernel kernel, View live, boolean sumsRows, List<View> cleared)
    implements Kernel {
  @Override
  public List<View> inputs() {
    List<View> inputs = new ArrayList<>(kernel.inputs());
    inputs.add(live);
    return inputs;
  }

  @Override
  public List<View> outputs() {
    return kernel.outputs();
  }
}
