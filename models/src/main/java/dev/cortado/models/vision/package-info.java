/**
 * Pretrained models of images. {@link ImageClassifier} labels image files or arrays, with the
 * model's own preprocessing, and gives its network to train. A new task goes here, and its
 * architecture in {@code internal.vision}.
 */
@NullMarked
package dev.cortado.models.vision;

import org.jspecify.annotations.NullMarked;
