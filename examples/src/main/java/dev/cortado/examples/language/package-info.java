/** The texts that a language model learns from, and what can be done with one. */
@NullMarked
package dev.cortado.examples.language;

import org.jspecify.annotations.NullMarked;
