/**
 * What the OCR and speech examples share. Start with {@code RecognizerTraining}, which follows a
 * {@code Recipe} with the library's {@code CtcDataset}. {@code Scoring} tests a saved model.
 */
@NullMarked
package dev.cortado.examples.recognition;

import org.jspecify.annotations.NullMarked;
