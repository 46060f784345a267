package dev.cortado.io.internal.audio;

import dev.cortado.io.internal.file.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The WAV container: RIFF, big-endian RIFX, and RF64 and BW64 with 64-bit sizes. */
final class Wav implements AudioDecoder {
  private static final int FILE_HEADER = 12;
  private static final int CHUNK_HEADER = 8;
  private static final int BLOCK_BYTES = 1 << 16;

  private final ByteSource source;
  private final ByteOrder order;
  private final WavFormat format;
  private final long frames;
  private final long end;
  private long position;

  Wav(ByteSource source) throws IOException {
    this.source = source;
    order = source.has(0, "RIFX") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    long formatStart = find("fmt ");
    int formatBytes = (int) Math.min(sizeBefore(formatStart), WavFormat.MAX_BYTES);
    format = WavFormat.parse(source.bytes(formatStart, formatBytes, "the format").order(order));
    position = find("data");
    frames = new WavLength(source, order, format).of(position) / format.frameBytes();
    end = position + frames * format.frameBytes();
  }

  static boolean startsAt(AudioInput input) throws IOException {
    return (input.has(0, "RIFF")
            || input.has(0, "RIFX")
            || input.has(0, "RF64")
            || input.has(0, "BW64"))
        && input.has(8, "WAVE");
  }

  @Override
  public int sampleRate() {
    return format.sampleRate();
  }

  @Override
  public int channels() {
    return format.channels();
  }

  @Override
  public long knownFrames() {
    return frames;
  }

  @Override
  public float @Nullable [] next() throws IOException {
    int length = (int) Math.min(end - position, BLOCK_BYTES - BLOCK_BYTES % format.frameBytes());
    if (length == 0) {
      return null;
    }
    ByteBuffer stored = source.bytes(position, length, "the sound").order(order);
    position += length;
    return format.decode(stored);
  }

  /** Returns where the content of the first chunk with this name starts. */
  private long find(String name) throws IOException {
    long position = FILE_HEADER;
    while (position + CHUNK_HEADER <= source.size()) {
      long start = position + CHUNK_HEADER;
      if (source.has(position, name)) {
        return start;
      }
      long size = sizeBefore(start);
      position = start + size + (size & 1);
    }
    throw new IOException("it is truncated or damaged: it has no '" + name.strip() + "' chunk");
  }

  private long sizeBefore(long start) throws IOException {
    ByteBuffer size = source.bytes(start - Integer.BYTES, Integer.BYTES, "a chunk's size");
    return Integer.toUnsignedLong(size.order(order).getInt());
  }
}
