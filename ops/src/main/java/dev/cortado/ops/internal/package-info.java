/** The operators of linear and recurrent layers, of padded sequences and of CTC. */
@NullMarked
package dev.cortado.ops.internal;

import org.jspecify.annotations.NullMarked;
