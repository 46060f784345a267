/** Prepares a parsed ONNX graph to run. Start at {@link OnnxProgram}. */
@NullMarked
package dev.cortado.io.internal.onnx.load.program;

import org.jspecify.annotations.NullMarked;
