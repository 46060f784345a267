/**
 * Array files, checkpoints, MXNet's and ONNX's models, audio, images, tables and text.
 *
 * <p>A reader goes by a file's content, not by its name, and its arrays are new ones on the CPU, in
 * the current scope. A failure is a {@link dev.cortado.CortadoException} that names the file and
 * the cause. See also the {@linkplain dev.cortado conventions} of the core.
 */
@NullMarked
package dev.cortado.io;

import org.jspecify.annotations.NullMarked;
