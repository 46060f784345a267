/** {@link Config} reads and writes the JSON files of a model, with errors that name the key. */
@NullMarked
package dev.cortado.models.internal.config;

import org.jspecify.annotations.NullMarked;
