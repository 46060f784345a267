/**
 * Tokenizers, as the files of the Hugging Face hub describe them. Start at {@link Pipeline}, which
 * takes a text through these steps:
 *
 * <ol>
 *   <li>{@link AddedTokenFinder} takes out the added tokens, before and after normalizing.
 *   <li>Each {@link TextNormalizer} rewrites the {@link AlignedText}, which keeps the offsets.
 *   <li>Each {@link PreTokenizer} splits it into {@link Words}.
 *   <li>A {@link TokenModel} cuts each word into tokens: {@link WordPiece}, {@link Bpe} or {@link
 *       Unigram}.
 * </ol>
 *
 * <p>{@link Truncation} then cuts the tokens, and a {@link Template} adds the special ones. {@link
 * TokenDecoder} goes the other way. {@link TokenizerLoader} builds them all from the files.
 *
 * <p>To add a part, give it a case in its table ({@link Normalizers}, {@link PreTokenizers}, {@link
 * PostProcessors} or {@link TokenDecoders}) and a tokenizer in {@code write_tokenizers.py}.
 */
@NullMarked
package dev.cortado.models.internal.tokenizer;

import org.jspecify.annotations.NullMarked;
