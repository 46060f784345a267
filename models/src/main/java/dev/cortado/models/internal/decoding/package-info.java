/**
 * Turns a CTC network's log-probabilities into words. Start at {@link CtcSearch}.
 *
 * <p>{@link Spelling} says what each class prints, and {@link WordBreaks} where words end. {@link
 * PathReader} turns one class for each frame into {@link DecodedWord}s.
 */
@NullMarked
package dev.cortado.models.internal.decoding;

import org.jspecify.annotations.NullMarked;
