/**
 * Recognition of speech and of lines of text. Start with {@link SpeechRecognizer}, which turns a
 * recording into a {@link Transcript}. A {@link CtcNetwork} is the part that is trained: extend it
 * for a network of your own.
 *
 * <p>A recognizer hands its samples to a {@code SpeechEngine}. A new family of models implements
 * that here, and keeps its architecture in an internal package, which may not name this one.
 *
 * <p>{@link LineRecognizer} does the same for an image, after {@code LineFeatures}. To train either
 * {@link Recognizer}, read a {@link Corpus}, batch it with a {@link CtcDataset}, and score it with
 * an {@link Evaluation}. {@code SavedRecognizer} is the format of the result. A new standard
 * network extends {@code StandardNetwork}, and gets a method and a case in {@link CtcNetworks}.
 */
@NullMarked
package dev.cortado.models.recognition;

import org.jspecify.annotations.NullMarked;
