/** The service through which the tape repeats random draws. */
@NullMarked
package dev.cortado.ops.internal.replay;

import org.jspecify.annotations.NullMarked;
