/**
 * {@link Config} reads and writes the JSON files of a model, with errors that name the key. {@link
 * HubNames} has the names of weights that {@code transformers} has changed, and {@link ModelTypes}
 * recognizes the oldest configs.
 */
@NullMarked
package dev.cortado.models.internal.config;

import org.jspecify.annotations.NullMarked;
