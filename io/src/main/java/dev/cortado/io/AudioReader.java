package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.audio.AudioDecoder;
import dev.cortado.io.internal.audio.AudioFormats;
import dev.cortado.io.internal.audio.MonoBlocks;
import dev.cortado.io.internal.audio.SampleQueue;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/**
 * Reads a recording chunk by chunk, in memory that does not grow with its length. It takes the
 * formats of {@link Audio}, and gives the same samples. Damage is reported by the read that reaches
 * it, and by every later one. A reader is for one thread at a time.
 */
public final class AudioReader implements AutoCloseable {
  private static final int MAX_VALUES = Integer.MAX_VALUE - 8;

  private final String name;
  private final Closeable resource;
  private final int sampleRate;
  private final int channels;
  private final SampleQueue samples;
  private @Nullable SampleQueue mono;
  private int monoRate;
  private @Nullable IOException failure;

  private AudioReader(String name, Closeable resource, AudioDecoder decoder) {
    this.name = name;
    this.resource = resource;
    sampleRate = decoder.sampleRate();
    channels = decoder.channels();
    samples = new SampleQueue(decoder::next);
  }

  /** Opens a file or a named pipe, and reads its header. */
  public static AudioReader open(Path path) {
    Arguments.notNull("cannot read audio", "path", path);
    Closeable resource = () -> {};
    try {
      try {
        if (Files.readAttributes(path, BasicFileAttributes.class).isOther()
            && path.getFileSystem().equals(FileSystems.getDefault())) {
          InputStream pipe = Files.newInputStream(path);
          resource = pipe;
          return new AudioReader(path.toString(), pipe, AudioFormats.open(pipe));
        }
        ByteSource source = ByteSource.open(path);
        resource = source;
        return new AudioReader(path.toString(), source, source.decode(AudioFormats::open));
      } catch (IOException | RuntimeException e) {
        resource.close();
        throw e;
      }
    } catch (IOException e) {
      throw cannotRead(path.toString(), e);
    }
  }

  /** Reads the header from a stream, which may be live, and which {@link #close} leaves open. */
  public static AudioReader open(InputStream stream) {
    Arguments.notNull("cannot read audio", "stream", stream);
    try {
      return new AudioReader("a stream", () -> {}, AudioFormats.open(stream));
    } catch (IOException e) {
      throw cannotRead("a stream", e);
    }
  }

  /** Returns the recording's sample rate in Hz. */
  public int sampleRate() {
    return sampleRate;
  }

  /** Returns the recording's number of channels. */
  public int channels() {
    return channels;
  }

  /**
   * Returns the next {@code frames} frames: fewer only at the end, and then none. The samples
   * belong to the current scope.
   */
  public Audio read(int frames) {
    Arguments.atLeast("AudioReader.read", "frames", frames, 1);
    if (mono != null) {
      throw new CortadoException(
          "AudioReader.read: readMono has read ahead; use only one of them on a reader");
    }
    float[] values = take(samples, Math.min(frames, MAX_VALUES / channels) * channels);
    return new Audio(NDArray.of(values, values.length / channels, channels), sampleRate);
  }

  /**
   * Returns the next {@code frames} samples of the mean of the channels, at a rate in Hz: fewer
   * only at the end, and then none. Joined, they equal the whole mean, resampled. After this call,
   * the rest must be read by this method and at this rate.
   */
  public float[] readMono(int frames, int sampleRate) {
    Arguments.atLeast("AudioReader.readMono", "frames", frames, 1);
    if (mono == null) {
      mono = new SampleQueue(new MonoBlocks(samples, channels, this.sampleRate, sampleRate));
      monoRate = sampleRate;
    }
    Arguments.require(
        sampleRate == monoRate,
        "AudioReader.readMono",
        "sampleRate",
        sampleRate,
        monoRate + ", as in the first call");
    return take(mono, Math.min(frames, MAX_VALUES));
  }

  /** Closes the file, if this reader opened one. */
  @Override
  public void close() {
    failure = new IOException("its reader is closed");
    try {
      resource.close();
    } catch (IOException e) {
      throw FileErrors.cannot("close " + name, e);
    }
  }

  /** Returns the file's path, or "a stream". */
  @Override
  public String toString() {
    return name;
  }

  private float[] take(SampleQueue queue, int count) {
    if (failure == null) {
      try {
        return queue.take(count);
      } catch (IOException e) {
        failure = e;
      }
    }
    throw cannotRead(name, failure);
  }

  private static CortadoException cannotRead(String name, IOException cause) {
    return FileErrors.cannot("read audio from " + name, cause);
  }
}
