/**
 * The regular expressions of tokenizer.json, which are in Oniguruma's dialect. The JDK's engine
 * reads some of them differently, can overflow the stack, and cannot be stopped.
 *
 * <p>Start at {@link Regex}. {@link RegexParser} turns a pattern into {@link Instruction}s, with a
 * {@link CharacterClass} for each set, and {@link Backtracker} runs them within a budget. New
 * syntax is a case in the parser, and a pattern in {@code write_tokenizers.py}.
 */
@NullMarked
package dev.cortado.models.internal.tokenizer.regex;

import org.jspecify.annotations.NullMarked;
