/**
 * The folder layout of {@code sentence-transformers}, which adds a list of modules to an encoder.
 *
 * <ul>
 *   <li>{@link SentenceConfig} reads the list and the settings, in the layouts of versions 2 to 6.
 *       Start here.
 *   <li>{@link SentenceNetwork} loads, runs and saves the modules.
 *   <li>{@link Pooling} reduces the vectors of a text's tokens to one.
 *   <li>{@link TorchActivations} gives the functions that these files name by PyTorch's classes.
 * </ul>
 *
 * <p>To add a kind of module, list it in {@link SentenceNetwork}'s constructor.
 */
@NullMarked
package dev.cortado.models.internal.sentence;

import org.jspecify.annotations.NullMarked;
