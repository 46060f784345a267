/**
 * wav2vec 2.0 and its relatives XLS-R, MMS and HuBERT. Start with {@link Wav2Vec2}, which runs a
 * {@code FeatureEncoder} and then {@code ContextBlock}s, with {@code SpanMasks} between them in
 * training. {@link CtcVocabulary} reads and writes the tokenizer's files. A relative that differs
 * by a few options adds them here, and its {@code model_type} to {@code SpeechRecognizer}.
 */
@NullMarked
package dev.cortado.models.internal.wav2vec2;

import org.jspecify.annotations.NullMarked;
