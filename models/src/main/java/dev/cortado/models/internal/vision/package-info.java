/**
 * Image classifiers, from a model's files to logits. Start at {@link ImageFamily}, which says how
 * each kind of folder is read and saved.
 *
 * <ul>
 *   <li>{@link Vit} and {@link ResNet} are the backbones, and {@link ImageNetwork} adds the head.
 *   <li>{@link Preprocessing} turns an image's bytes into pixel values. {@link ProcessorConfig}
 *       reads it from a preprocessor_config.json.
 *   <li>{@link ImageBytes} checks a caller's array.
 *   <li>{@link TimmResNet} translates timm's config.json and names.
 * </ul>
 *
 * <p>To add an architecture, write its {@link Backbone}, give it an {@link ImageFamily}, and add a
 * tiny model to {@code write_vision.py}.
 */
@NullMarked
package dev.cortado.models.internal.vision;

import org.jspecify.annotations.NullMarked;
