/**
 * Audio decoding and signal processing. Start with {@link AudioFormats}, which chooses an {@link
 * AudioDecoder} by the first bytes of an {@link AudioInput}:
 *
 * <ul>
 *   <li>{@link Wav} for a file and {@link WavStream} for a stream, with {@link WavFormat} to decode
 *       the samples and {@link WavLength} to count them. {@link WavWriter} writes the format.
 *   <li>{@link FlacDecoder}, with {@link FlacFrame} and {@link FlacBits}.
 *   <li>{@link JdkAudio} for AIFF and AU.
 *   <li>{@link ProviderDecoder}, which feeds a Java Sound provider with the checked packets of an
 *       {@link Mp3Stream} or a {@link VorbisStream}.
 * </ul>
 *
 * <p>{@link WholeRecording} gathers a decoder's blocks for {@code Audio}, and {@link SampleQueue}
 * cuts them into chunks for {@code AudioReader}. {@link Resampler} changes the rate of an array,
 * and {@link StreamingResampler} that of chunks. {@code LogMel} chains {@link MirroredEnds}, {@link
 * Framer}, {@link PowerSpectrum} and {@link MelFilters}.
 *
 * <p>A new codec inside WAV goes into {@link WavFormat}. To add a container:
 *
 * <ol>
 *   <li>Write an {@link AudioDecoder}, or a {@link CodedStream} if a provider has the codec.
 *   <li>Select it in {@link AudioFormats}. Name it in the error of {@link OtherAudio}, in the
 *       Javadoc of {@code Audio} and among the extensions of speech corpora.
 *   <li>Add a sample to the tests' {@code MutationSamples}, and describe it in docs/audio.md.
 * </ol>
 */
@NullMarked
package dev.cortado.io.internal.audio;

import org.jspecify.annotations.NullMarked;
