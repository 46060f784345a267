package dev.cortado.models.internal.whisper;

/**
 * A token of a transcript.
 *
 * @param queries those of the alignment heads at the step that chose it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Token(int id, double logProbability, float[] queries) {}
