/**
 * Reads and writes array files, checkpoints, MXNet and ONNX models, audio, images, tables and text.
 *
 * <ul>
 *   <li>Arrays and weights: {@link ArrayFiles}. Training state: {@link Checkpoint} and {@link
 *       CheckpointFiles}.
 *   <li>Models: {@link OnnxModel} and {@link MxnetModel} import one, with {@link ImportOptions};
 *       {@link OnnxExport} exports one, and {@link FileSummary} describes a model or an array file.
 *   <li>Data: {@link Audio}, {@link AudioReader} and {@link LogMel}, {@link Images}, {@link Table},
 *       {@link Manifest} and {@link Texts}.
 * </ul>
 *
 * <p>A reader detects the format from a file's content, not from its name, and returns new CPU
 * arrays in the current scope. A failure is a {@link dev.cortado.CortadoException} that names the
 * file and the cause. See also the {@linkplain dev.cortado conventions} of the core.
 *
 * <p>To add a file format, follow the steps on the page of {@code internal.arrays}, {@code
 * internal.audio}, {@code internal.image} or {@code internal.table}, below this package.
 */
@NullMarked
package dev.cortado.io;

import org.jspecify.annotations.NullMarked;
