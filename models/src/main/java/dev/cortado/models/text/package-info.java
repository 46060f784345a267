/**
 * Pretrained models of text. Each task loads from {@link dev.cortado.models.ModelFiles}, and holds
 * a {@link Tokenizer}, which turns a text into an {@link Encoding} and several into a {@link
 * TokenBatch} of arrays.
 */
@NullMarked
package dev.cortado.models.text;

import org.jspecify.annotations.NullMarked;
