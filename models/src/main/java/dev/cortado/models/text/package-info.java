/**
 * Pretrained models of text. Each task loads from {@link dev.cortado.models.ModelFiles}, and holds
 * a {@link Tokenizer}, which turns a text into an {@link Encoding} and several into a {@link
 * TokenBatch} of arrays.
 *
 * <p>{@link Embedder}, {@link Reranker}, {@link TextClassifier} and {@link TokenClassifier} run a
 * {@link TextNetwork}. A task of that kind turns texts into ids with {@code TextInputs}, and gives
 * them to {@code Batcher}, which groups them by length and returns each one's values.
 *
 * <p>To fine-tune a classifier, a {@link TrainingSet} turns labeled text into {@link
 * TrainingBatch}es.
 *
 * <p>{@link TextGenerator} picks one token after another, with the parts of {@code
 * internal.generation}, and {@code CompletionWriter} turns them into a {@link Completion}.
 */
@NullMarked
package dev.cortado.models.text;

import org.jspecify.annotations.NullMarked;
