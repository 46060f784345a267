/**
 * Recognition of speech and of lines of text. Start with {@link SpeechRecognizer}, which turns a
 * recording into a {@link Transcript}. A {@link CtcNetwork} is the part that is trained: extend it
 * for a network of your own.
 *
 * <p>A recognizer hands its samples to a {@code SpeechEngine}. A new family of models implements
 * that here, and keeps its architecture in an internal package, which may not name this one.
 */
@NullMarked
package dev.cortado.models.recognition;

import org.jspecify.annotations.NullMarked;
