/**
 * The speech example's helpers. A {@code Synthesizer} makes its data, {@code LiveTranscript} runs a
 * streaming model chunk by chunk, and {@code Spectrograms} draws for the report.
 */
@NullMarked
package dev.cortado.examples.audio;

import org.jspecify.annotations.NullMarked;
