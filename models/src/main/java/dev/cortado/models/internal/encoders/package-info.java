/**
 * The BERT family: bidirectional transformers that give each token a vector.
 *
 * <ul>
 *   <li>{@link Encoder} runs {@link InputEmbeddings} and a stack of {@link EncoderBlock}s, whose
 *       sizes are an {@link EncoderConfig}. Start here. {@link PackedTokens} lets it skip padding.
 *   <li>{@link Bert}, {@link DistilBert}, {@link Roberta} and {@link MpNet} read their configs,
 *       name their weights and say where they differ.
 *   <li>{@link ClassifierNetwork} puts a head for sequences or for tokens on an encoder.
 *   <li>{@link Architecture} finds the class for a config's {@code model_type}.
 * </ul>
 *
 * <p>To add an architecture, extend {@link Encoder}, list it in {@link Architecture}, and add a
 * tiny model to {@code write_encoders.py}.
 */
@NullMarked
package dev.cortado.models.internal.encoders;

import org.jspecify.annotations.NullMarked;
