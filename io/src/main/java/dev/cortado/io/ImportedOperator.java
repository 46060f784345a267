package dev.cortado.io;

import dev.cortado.NDArray;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * An operator of your own for an imported model, which {@link ImportOptions} supplies.
 *
 * {@snippet :
 * ImportedOperator swish = node -> {
 *   double beta = node.number("beta", 1);
 *   return in -> List.of(in.get(0).mul(in.get(0).mul(beta).sigmoid()));
 * };
 * }
 */
@FunctionalInterface
public interface ImportedOperator {
  /**
   * Returns the function from a node's inputs to its outputs. It is called while the model loads,
   * possibly more than once for a node. An attribute that it does not read fails the loading, and
   * so does a {@link dev.cortado.CortadoException} that it throws.
   *
   * <p>The function gets null for an input that is left out. It must not write into its inputs, and
   * may be called by many threads. If it is made of array operations, it differentiates and
   * compiles with the rest of the model.
   */
  UnaryOperator<List<NDArray>> bind(ImportedNode node);
}
