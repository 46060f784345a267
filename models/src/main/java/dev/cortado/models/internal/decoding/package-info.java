/**
 * Turns a CTC network's log-probabilities into words. Start at {@link CtcSearch}, which {@link
 * GreedySearch} and {@link PrefixSearch} implement.
 *
 * <p>{@link Spelling} says what each class prints, and {@link WordBreaks} where words end. {@link
 * PathReader} turns a path through the frames into {@link DecodedWord}s. The beam holds {@code
 * BeamPrefix}es, whose paths are chains of {@code Emission}s.
 *
 * <p>All knowledge of the language is a {@link ScorerState}, which reads one character at a time:
 * {@link LanguageScorer} for an n-gram model and a word list, which a {@link Lexicon} spells;
 * {@link HotwordScorer}; and {@link CallbackScorer} for the user's own. To add a kind, implement
 * that interface and join it to the others in {@code DecodingOptions.search}.
 */
@NullMarked
package dev.cortado.models.internal.decoding;

import org.jspecify.annotations.NullMarked;
