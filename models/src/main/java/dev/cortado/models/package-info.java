/**
 * Pretrained models in the layout of the Hugging Face hub. Start with {@link ModelFiles}, which
 * finds the files of a model in a folder or on the hub, and give it to a task of the packages
 * {@code text} or {@code vision}.
 */
@NullMarked
package dev.cortado.models;

import org.jspecify.annotations.NullMarked;
