package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.audio.AudioDecoder;
import dev.cortado.io.internal.audio.AudioFormats;
import dev.cortado.io.internal.audio.Resampler;
import dev.cortado.io.internal.audio.WavWriter;
import dev.cortado.io.internal.audio.WholeRecording;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.regex.Pattern;

/**
 * A recording in memory. It is read from WAV, FLAC, AIFF or AU, and with optional dependencies from
 * MP3 or Ogg Vorbis; the content decides the format. {@link AudioReader} reads one in chunks.
 */
public final class Audio {
  /** More channels than this, and than frames, show that the axes are swapped. */
  private static final int MAX_USUAL_CHANNELS = 64;

  private static final Pattern OTHER_FORMAT =
      Pattern.compile("(?is).*\\.(flac|mp3|ogg|oga|opus|m4a|aac|aiff?|aifc|au|webm)");

  private final NDArray samples;
  private final int sampleRate;

  Audio(NDArray samples, int sampleRate) {
    this.samples = samples;
    this.sampleRate = sampleRate;
  }

  /** Returns a recording of one channel, with a copy of samples whose full scale is 1. */
  public static Audio of(float[] samples, int sampleRate) {
    Arguments.notNull("Audio.of", "samples", samples);
    Arguments.atLeast("Audio.of", "sampleRate", sampleRate, 1);
    return new Audio(NDArray.of(samples, samples.length, 1), sampleRate);
  }

  /**
   * Returns a recording of floats of shape (frames) or (frames, channels), whose full scale is 1.
   * It shares the memory of a float32 array on the CPU, and copies any other. The samples belong to
   * the current scope.
   */
  public static Audio of(NDArray samples, int sampleRate) {
    Arguments.notNull("Audio.of", "samples", samples);
    Arguments.atLeast("Audio.of", "sampleRate", sampleRate, 1);
    if (!samples.dtype().isFloat()) {
      throw new CortadoException(
          "Audio.of: got %s samples; expected floats with full scale at 1, so divide 16-bit values by 32768"
              .formatted(samples.dtype()));
    }
    long frames = samples.rank() == 0 ? 0 : samples.size(0);
    long channels = samples.rank() == 1 ? 1 : samples.rank() == 2 ? samples.size(1) : 0;
    if (channels == 0 || channels > Math.max(frames, MAX_USUAL_CHANNELS)) {
      throw new CortadoException(
          "Audio.of: got shape %s; expected (frames) or (frames, channels), so transpose (channels, frames)"
              .formatted(samples.shape()));
    }
    try (Scope scope = Scope.open()) {
      NDArray values = samples.detach().to(Device.cpu()).to(DType.FLOAT32);
      return new Audio(scope.keep(values.reshape(frames, channels)), sampleRate);
    }
  }

  /** Reads a file. The samples belong to the current scope. */
  public static Audio read(Path path) {
    return ByteSource.read("audio", path, Audio::decode);
  }

  /** Like {@link #read(Path)}, from a stream that is read to its end and left open. */
  public static Audio read(InputStream stream) {
    return ByteSource.read("audio", stream, Audio::decode);
  }

  /** Like {@link #read(Path)}, from a file's bytes. */
  public static Audio read(byte[] bytes) {
    return ByteSource.read("audio", bytes, Audio::decode);
  }

  /** Returns the samples, not a copy: float32, (frames, channels), with full scale at 1. */
  public NDArray samples() {
    return samples;
  }

  /** Returns the mean of the channels as a new float32 array of shape (frames). */
  public NDArray mono() {
    return samples.mean(1);
  }

  /**
   * Returns the recording at another rate, with {@code ceil(frames * sampleRate / sampleRate())}
   * frames, or itself if it has that rate. Frequencies above half the lower rate are filtered out.
   */
  public Audio resample(int sampleRate) {
    return sampleRate == this.sampleRate
        ? this
        : new Audio(new Resampler(this.sampleRate, sampleRate).apply(samples), sampleRate);
  }

  /** Returns the sample rate in Hz. */
  public int sampleRate() {
    return sampleRate;
  }

  /** Returns the number of samples in each channel. */
  public long frames() {
    return samples.size(0);
  }

  /**
   * Writes a WAV file of 16-bit samples, atomically. Samples beyond full scale are clipped, and
   * those that are not finite are an error.
   */
  public void write(Path path) {
    writeWav(path, /* floats= */ false);
  }

  /** Like {@link #write}, with 32-bit floats, so that nothing is rounded or clipped. */
  public void writeFloat(Path path) {
    writeWav(path, /* floats= */ true);
  }

  @Override
  public String toString() {
    return "Audio" + samples.shape() + " at " + sampleRate + " Hz";
  }

  private void writeWav(Path path, boolean floats) {
    Arguments.notNull("cannot write audio", "path", path);
    try {
      if (OTHER_FORMAT.matcher(path.toString()).matches()) {
        throw new IOException("only WAV can be written; name the file .wav");
      }
      AtomicFile.write(path, out -> WavWriter.write(samples, sampleRate, floats, out));
    } catch (IOException e) {
      throw FileErrors.cannot("write audio to " + path, e);
    }
  }

  private static Audio decode(ByteSource source) throws IOException {
    AudioDecoder decoder = AudioFormats.open(source);
    return new Audio(WholeRecording.read(decoder), decoder.sampleRate());
  }
}
