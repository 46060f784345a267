/**
 * Back-off n-gram language models. Start at {@link NgramTables}, which scores words with a {@link
 * NgramVocabulary} and one {@link NgramLevel} for each order.
 *
 * <p>{@link ArpaReader} fills the tables from a file, whose lines and numbers {@link ArpaScanner}
 * parses, and {@link KneserNey} fills them from text. {@link ArpaWriter} writes them. Another
 * format or smoothing method is one more class that builds the levels in ascending order.
 */
@NullMarked
package dev.cortado.models.internal.ngram;

import org.jspecify.annotations.NullMarked;
