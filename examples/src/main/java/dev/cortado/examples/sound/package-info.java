/** The speech example's features, its made-up voices, and its model for live sound. */
@NullMarked
package dev.cortado.examples.sound;

import org.jspecify.annotations.NullMarked;
