/**
 * Loads an ONNX model as a graph of {@code internal.imported}.
 *
 * <p>Start at {@link LinkedOnnx}, which takes the messages that {@code onnx.proto} decodes through
 * these steps, and reads no weight before the last:
 *
 * <ol>
 *   <li>{@link FunctionInliner} expands local functions, and gives each value a name of its own.
 *   <li>{@link GraphLinker} orders the nodes, and passes outer values into subgraphs.
 *   <li>The graph is cut to the outputs that are wanted, and {@link TypeSupport} and the operator
 *       table in {@code ops} list all that is unsupported in the rest.
 *   <li>The tensors are read, and {@link LoadedOnnx} has {@code program} prepare the graph to run.
 * </ol>
 *
 * <p>{@link InputChecks} compares the inputs of a call with their declarations. {@link
 * WeightPlaces} finds where tuned weights go in a copy of the file. To add an operator, see {@code
 * ops}.
 */
@NullMarked
package dev.cortado.io.internal.onnx.load;

import org.jspecify.annotations.NullMarked;
