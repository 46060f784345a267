package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** A WAV file that is read in one pass. It ends where {@link WavLength} would end it. */
final class WavStream implements AudioDecoder {
  private static final int CHUNK_HEADER = 8;

  /** How much of what follows the stated size is examined, to tell metadata from more sound. */
  private static final int LOOKAHEAD = 1 << 20;

  private final AudioInput input;
  private final ByteOrder order;
  private final WavFormat format;
  private final long riffEnd;
  private final long start;
  private final long size;
  private final boolean placeholder;
  private long end;

  WavStream(AudioInput input) throws IOException {
    this.input = input;
    order = input.has(0, "RIFX") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    long riffStart = input.position() + CHUNK_HEADER;
    long riffSize = chunkSize();
    input.discard("WAVE".length(), "its header");
    WavFormat found = null;
    ByteBuffer ds64 = null;
    while (!input.has(0, "data")) {
      boolean isFormat = found == null && input.has(0, "fmt ");
      boolean isDs64 = input.has(0, "ds64");
      long bytes = chunkSize();
      if (isFormat) {
        int length = (int) Math.min(bytes, WavFormat.MAX_BYTES);
        found = WavFormat.parse(input.peek(length, "its format").order(order));
      } else if (isDs64) {
        ds64 = input.peek(2 * Long.BYTES, "ds64").order(ByteOrder.LITTLE_ENDIAN);
      }
      input.discard(bytes + (bytes & 1), "its header");
    }
    if (found == null) {
      throw new IOException("it has no format before its sound; read it from a Path");
    }
    format = found;
    long stated = chunkSize();
    if (ds64 != null && (stated == WavLength.SEE_DS64 || stated == 0)) {
      riffSize = ds64.getLong();
      stated = ds64.getLong();
    }
    riffEnd = riffStart + riffSize;
    start = input.position();
    boolean endless = stated < 0 || stated > Long.MAX_VALUE - start;
    size = endless ? Long.MAX_VALUE - start : stated;
    placeholder = endless || size == 0 || WavLength.isPlaceholder(size, format);
    end = start + size;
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
  public float @Nullable [] next() throws IOException {
    int frameBytes = format.frameBytes();
    long left = end - input.position();
    if (left < frameBytes && input.fill((int) left) && !continuesBeyondItsSize()) {
      return null;
    }
    if (!input.fill(frameBytes)) {
      if (placeholder) {
        return null;
      }
      throw new IOException(
          "it is truncated: the sound needs %d bytes, but %d are left"
              .formatted(size, input.position() + input.available() - start));
    }
    int bytes = (int) Math.min(input.available(), end - input.position());
    return format.decode(input.take(bytes - bytes % frameBytes, "the sound").order(order));
  }

  private boolean continuesBeyondItsSize() throws IOException {
    int next = (int) (end - input.position() + (size & 1));
    if (onlyMetadataFrom(next)) {
      return false;
    }
    if (placeholder) {
      end = Long.MAX_VALUE;
      return true;
    }
    if (riffEnd <= end + (size & 1) && input.fill(next + CHUNK_HEADER)) {
      input.discard(next, "the sound");
      while (!input.atEnd()) {
        if (input.read() != 0) {
          throw WavLength.staleSize(size, "more");
        }
      }
    }
    return false;
  }

  private boolean onlyMetadataFrom(long at) throws IOException {
    for (int chunks = 0; at < LOOKAHEAD && input.peek((int) at) >= 0; chunks++) {
      int here = (int) at;
      if (input.has(here, "APETAGEX")
          || (input.has(here, "ID3") && input.has(here + 4, "\0"))
          || (input.has(here, "TAG") && input.fill(here + 128) && !input.fill(here + 129))) {
        return true;
      }
      if (!input.fill(here + CHUNK_HEADER)) {
        return false;
      }
      ByteBuffer header = ByteBuffer.wrap(input.buffer(), input.start() + here, CHUNK_HEADER);
      for (int i = 0; i < Integer.BYTES; i++) {
        byte letter = header.get();
        if (letter < ' ' || letter > '~') {
          return false;
        }
      }
      long bytes = Integer.toUnsignedLong(header.order(order).getInt());
      at += CHUNK_HEADER + bytes;
      if (at >= LOOKAHEAD) {
        // Samples can look like the header of one large chunk, but hardly like two.
        return chunks > 0 || (size > 0 && input.fill(LOOKAHEAD));
      }
      if (!input.fill((int) at)) {
        return false;
      }
      at += bytes & 1;
    }
    return true;
  }

  private long chunkSize() throws IOException {
    return Integer.toUnsignedLong(input.take(CHUNK_HEADER, "its header").order(order).getInt(4));
  }
}
