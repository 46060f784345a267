/**
 * Audio decoding and signal processing. Start with {@link Wav}, which finds a file's chunks, and
 * uses {@link WavFormat} to decode the samples and {@link WavLength} to count them. {@code
 * Audio.resample} uses {@link Resampler}. {@code LogMel} chains {@link MirroredEnds}, {@link
 * Framer}, {@link PowerSpectrum} and {@link MelFilters}.
 *
 * <p>A new codec inside WAV goes into {@link WavFormat}. To add a container such as FLAC:
 *
 * <ol>
 *   <li>Write a decoder like {@link Wav}, from a {@code ByteSource} to a {@link AudioDecoder}.
 *   <li>Select it by its magic number in {@code Audio.decode}, and name it in the error for unknown
 *       content, in the Javadoc of {@code Audio} and among the extensions of the examples' {@code
 *       SpeechCorpus}.
 *   <li>Add a sample to the tests' {@code MutationSamples}, and describe it in docs/audio.md.
 * </ol>
 */
@NullMarked
package dev.cortado.io.internal.audio;

import org.jspecify.annotations.NullMarked;
