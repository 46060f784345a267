/**
 * Forced alignment of a text as people write it, to a recording or line of any length. Start with
 * {@link Aligner}. It has {@code SpelledText} write the text in the network's classes, which is the
 * place for a new rule of spelling, {@code Anchors} find where text and speech surely meet, and
 * {@code BandedViterbi} find the best CTC path near those places.
 */
@NullMarked
package dev.cortado.models.internal.alignment;

import org.jspecify.annotations.NullMarked;
