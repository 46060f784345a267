/**
 * Character properties as the reference tokenizers see them. Those mix several versions of Unicode,
 * and a model knows only the tokens that they gave it, so the JDK's tables will not do.
 *
 * <p>Start at {@link Unicode}. The tables are in the resource {@code properties.txt}, which {@code
 * write_unicode.py} measures by running the reference on every code point; add a property there.
 */
@NullMarked
package dev.cortado.models.internal.tokenizer.unicode;

import org.jspecify.annotations.NullMarked;
