/** The pictures that a classifier learns from, and its results. */
@NullMarked
package dev.cortado.examples.pictures;

import org.jspecify.annotations.NullMarked;
