/**
 * The array file formats: safetensors, PyTorch's, .npy, .npz, MXNet's .params and IDX. Start with
 * {@link Npy}.
 *
 * <p>{@link ArrayFormats} picks an {@link ArrayReader}, which parses the headers into an {@link
 * ArrayIndex} of {@link StoredArray}s. These read their values on demand, so a {@link StoredState}
 * can stream them into a model.
 *
 * <p>To add a format:
 *
 * <ol>
 *   <li>Implement {@link ArrayReader}, or {@link ArrayFormat} to write it too. Check each size
 *       against the file with {@code ByteSource.require}. The formats' type codes are in {@link
 *       StoredType}. Block-quantized types need a {@code StoredArray.Values} that dequantizes.
 *   <li>List it in {@link ArrayFormats}. Loading weights and {@code cortado inspect} then work too.
 *   <li>Add a sample to the tests' {@code MutationSamples}, and a row to docs/files.md.
 * </ol>
 */
@NullMarked
package dev.cortado.io.internal.arrays;

import org.jspecify.annotations.NullMarked;
