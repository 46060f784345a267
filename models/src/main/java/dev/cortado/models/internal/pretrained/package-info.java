/**
 * What all tasks share between a folder and a network.
 *
 * <ul>
 *   <li>{@link ModelLoader} opens the weights, builds a network from them and refuses what it would
 *       have to ignore.
 *   <li>{@link PretrainedLayer} is the base of every architecture: each part is pulled from the
 *       weights and registered under the same name.
 *   <li>{@link ModelSaver} writes a folder that both Cortado and {@code transformers} load.
 * </ul>
 */
@NullMarked
package dev.cortado.models.internal.pretrained;

import org.jspecify.annotations.NullMarked;
