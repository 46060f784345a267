/** The checks of arguments, and the wording of errors, that all modules share. */
@NullMarked
package dev.cortado.internal.check;

import org.jspecify.annotations.NullMarked;
