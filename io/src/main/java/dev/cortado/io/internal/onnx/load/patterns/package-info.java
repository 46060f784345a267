/**
 * Recognizes the layers that exporters take apart, so that they reach their own kernels.
 *
 * <p>Start at {@link Patterns}. Each pattern looks back from one node through a {@link GraphIndex},
 * and returns a {@link Match}: the values that the layer reads, and a body. Ranks and types are not
 * known until a run, so a body may decline, and then the original nodes run as a subgraph.
 *
 * <p>To add a pattern, write such a function and list it in {@code Patterns}, which checks that
 * nothing else reads a value inside the match.
 */
@NullMarked
package dev.cortado.io.internal.onnx.load.patterns;

import org.jspecify.annotations.NullMarked;
