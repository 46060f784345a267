package dev.cortado.io.internal.audio;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Writes WAV files of 16-bit integers or 32-bit floats, as RF64 if they exceed 4 GiB. */
public final class WavWriter {
  private static final int BLOCK = 1 << 16;
  private static final long MAX_SIZE = 0xFFFF_FFFFL;
  private static final int MAX_HEADER = 128;

  private WavWriter() {}

  /** Writes float32 samples of shape (frames, channels). */
  public static void write(NDArray samples, int sampleRate, boolean floats, OutputStream out)
      throws IOException {
    long frames = samples.size(0);
    long channels = samples.size(1);
    out.write(header(frames, channels, sampleRate, floats));
    long step = Math.max(1, BLOCK / channels);
    for (long first = 0; first < frames; first += step) {
      try (var _ = Scope.open()) {
        NDArray block = samples.detach().slice(0, first, Math.min(frames, first + step));
        out.write(encode(block.toFloatArray(), floats, first, channels));
      }
    }
  }

  static byte[] header(long frames, long channels, int sampleRate, boolean floats)
      throws IOException {
    int sampleBytes = floats ? Float.BYTES : Short.BYTES;
    long frameBytes = channels * sampleBytes;
    if (frameBytes > Character.MAX_VALUE || frameBytes * sampleRate > MAX_SIZE) {
      throw new IOException("WAV cannot hold %d channels at %d Hz".formatted(channels, sampleRate));
    }
    long dataBytes = frames * frameBytes;
    boolean large = dataBytes > MAX_SIZE - MAX_HEADER;
    ByteBuffer header = ByteBuffer.allocate(MAX_HEADER).order(ByteOrder.LITTLE_ENDIAN);
    header.put(ascii(large ? "RF64" : "RIFF")).putInt(-1).put(ascii("WAVE"));
    if (large) {
      header.put(ascii("ds64")).putInt(28).putLong(0).putLong(dataBytes).putLong(frames).putInt(0);
    }
    header.put(ascii("fmt ")).putInt(floats ? 18 : 16);
    header.putChar((char) (floats ? WavFormat.FLOAT : WavFormat.PCM)).putChar((char) channels);
    header.putInt(sampleRate).putInt((int) (frameBytes * sampleRate));
    header.putChar((char) frameBytes).putChar((char) (sampleBytes * Byte.SIZE));
    if (floats) {
      // Every encoding but PCM has the size of an extension, and a count of frames.
      header.putChar((char) 0).put(ascii("fact")).putInt(4).putInt(large ? -1 : (int) frames);
    }
    header.put(ascii("data")).putInt(large ? -1 : (int) dataBytes);
    long riffSize = header.position() - 8 + dataBytes;
    if (large) {
      header.putLong(20, riffSize);
    } else {
      header.putInt(4, (int) riffSize);
    }
    return Arrays.copyOf(header.array(), header.position());
  }

  private static byte[] encode(float[] values, boolean floats, long firstFrame, long channels)
      throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(values.length * (floats ? Float.BYTES : Short.BYTES));
    bytes.order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < values.length; i++) {
      if (!Float.isFinite(values[i])) {
        throw new IOException(
            "frame %d is %s; expected finite samples"
                .formatted(firstFrame + i / channels, values[i]));
      }
      if (floats) {
        bytes.putFloat(values[i]);
      } else {
        double rounded = Math.rint(values[i] * 0x1p15);
        bytes.putShort((short) Math.clamp(rounded, Short.MIN_VALUE, Short.MAX_VALUE));
      }
    }
    return bytes.array();
  }

  private static byte[] ascii(String text) {
    return text.getBytes(US_ASCII);
  }
}
