/**
 * Causal language models. Start at {@link LanguageNetwork}, which puts an output layer on a {@link
 * Decoder}: {@link Gpt2} or {@link Llama}. Their blocks attend through a {@link CausalContext}, so
 * the same code serves a padded batch and a step on a cache. {@link LlamaConfig} reads the options
 * of Llama and its near twins.
 *
 * <p>To add an architecture, extend {@link Decoder}, name it in {@link LanguageNetwork#load}, and
 * give it a case in {@code write_decoders.py}.
 */
@NullMarked
package dev.cortado.models.internal.decoders;

import org.jspecify.annotations.NullMarked;
