/**
 * Pretrained models in the layout of the Hugging Face hub. Start with {@link ModelFiles}, which
 * finds the files of a model in a folder or on the hub, and give it to a task of the packages
 * {@code text} or {@code vision}.
 *
 * <p>{@link Lora} fine-tunes a network through small adapters, and {@link Quantization} stores its
 * weights in 8 or 4 bits.
 */
@NullMarked
package dev.cortado.models;

import org.jspecify.annotations.NullMarked;
