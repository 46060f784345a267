/**
 * Finds the speech in a recording of any length, in bounded memory and without a model.
 *
 * <p>Start with {@link Activity}, which measures frames of 10 ms through {@code OctaveBands}, and
 * tells speech from silence, noise and hum by how much it changes, whatever its loudness. {@link
 * Segmenter} uses it to cut a recording into pieces for a model that needs whole utterances, and
 * {@link SpeechGate} to keep long pauses from a streaming one. {@link Seam} joins the outputs of
 * two pieces that overlap, {@code NoiseChange} finds where a padded clip begins, and {@link
 * Downmix} mixes channels. A new kind of model adds a {@link Segmenter.Style}.
 */
@NullMarked
package dev.cortado.models.internal.speech;

import org.jspecify.annotations.NullMarked;
