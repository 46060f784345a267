/**
 * ONNX's operators, as ordinary array operations.
 *
 * <p>Start at {@link OnnxOperators}, which lists the families. The constructor of each {@link
 * OnnxFamily} lists its operators. An entry reads a node's {@link OnnxAttributes} at loading, and
 * returns the body that each run calls.
 *
 * <p>To add an operator, add an entry to its family for each version that changed its meaning. Read
 * every attribute outside the body: one that was not read is reported as unsupported. Mark the
 * inputs that are read on the host or never trained. Make new arrays on the call's device.
 */
@NullMarked
package dev.cortado.io.internal.onnx.load.ops;

import org.jspecify.annotations.NullMarked;
