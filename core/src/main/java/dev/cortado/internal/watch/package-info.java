/** Hooks in the value classes, which may depend on no other package. */
@NullMarked
package dev.cortado.internal.watch;

import org.jspecify.annotations.NullMarked;
