package dev.cortado.io.internal.audio;

import dev.cortado.io.internal.file.ByteSource;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;

/** Finds the length of a WAV file's data chunk, even if its writer left a placeholder size. */
record WavLength(ByteSource source, ByteOrder order, WavFormat format) {
  private static final int CHUNK_HEADER = 8;
  private static final int DS64_AT = 12;
  static final long SEE_DS64 = 0xFFFF_FFFFL;
  private static final Pattern CHUNK_NAME = Pattern.compile("[ -~]{4}");

  /** What ffmpeg, LAME, arecord, sox and GStreamer write when they cannot know the size. */
  private static final long[] PLACEHOLDERS = {
    0xFFFF_FFFFL, 0x7FFF_FFFFL, 0x8000_0000L, 0x7FFF_F000L, 0x7FFF_0000L
  };

  /** Some writers subtract a header from the largest size, or round it to a block. */
  private static final long PLACEHOLDER_SLACK = 1 << 16;

  private static final long MIN_PLACEHOLDER = 1 << 24;
  private static final int MAX_USUAL_FRAME_BYTES = 32;
  private static final int[] USUAL_RATES = {
    8000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000, 88_200, 96_000, 192_000
  };

  /** Returns the length of the data chunk whose content starts here. */
  long of(long start) throws IOException {
    long size = sizeAt(start - Integer.BYTES);
    long riffEnd = CHUNK_HEADER + sizeAt(Integer.BYTES);
    if ((size == SEE_DS64 || size == 0) && source.has(DS64_AT, "ds64")) {
      var sizes = source.bytes(DS64_AT + CHUNK_HEADER, 2 * Long.BYTES, "ds64");
      riffEnd = CHUNK_HEADER + sizes.getLong();
      size = sizes.getLong();
    }
    long left = source.size() - start;
    if (size < 0 || size == Long.MAX_VALUE) {
      return left;
    }
    long end = start + size + (size & 1);
    if (size <= left && onlyMetadataFrom(end)) {
      return size;
    }
    if (size == 0 || isPlaceholder(size, format)) {
      return left;
    }
    source.require(start, size, "the sound");
    if (riffEnd <= end && source.size() - end >= CHUNK_HEADER && !onlyZerosFrom(end)) {
      // Either trailing junk, or a recorder that was killed between two header updates.
      throw staleSize(size, (left - size) + " more");
    }
    return size;
  }

  static IOException staleSize(long size, String surplus) {
    return new IOException(
        "its header states %d bytes of sound, but %s follow; if they are sound too, repair it with sox --ignore-length, and otherwise with plain sox"
            .formatted(size, surplus));
  }

  static boolean isPlaceholder(long size, WavFormat format) {
    if (size < MIN_PLACEHOLDER || size > SEE_DS64) {
      return false;
    }
    if (Math.abs(size - (1L << 31)) <= PLACEHOLDER_SLACK || SEE_DS64 - size <= PLACEHOLDER_SLACK) {
      return true;
    }
    // sox takes its input's placeholder for a real size, and rescales it to the output format.
    for (long placeholder : PLACEHOLDERS) {
      for (int frameBytes = 1; frameBytes <= MAX_USUAL_FRAME_BYTES; frameBytes++) {
        for (int rate : USUAL_RATES) {
          double ratio = (double) format.sampleRate() / rate;
          long frames = placeholder / frameBytes;
          int error = (int) (Math.round(frames * ratio) * format.frameBytes() - size);
          if (Math.abs((long) error) <= (1 + ratio) * format.frameBytes()) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** Returns whether only complete chunks follow, and then perhaps an APE or ID3 tag. */
  private boolean onlyMetadataFrom(long position) throws IOException {
    while (position < source.size()
        && !source.has(position, "APETAGEX")
        && !(source.has(position, "ID3") && source.has(position + 4, "\0"))
        && !(source.has(position, "TAG") && source.size() - position == 128)) {
      if (source.size() - position < CHUNK_HEADER) {
        return false;
      }
      byte[] name = source.bytes(position, Integer.BYTES, "a chunk").array();
      long size = sizeAt(position + Integer.BYTES);
      position += CHUNK_HEADER + size;
      if (position > source.size()
          || !CHUNK_NAME.matcher(new String(name, StandardCharsets.ISO_8859_1)).matches()) {
        return false;
      }
      position += size & 1;
    }
    return true;
  }

  private boolean onlyZerosFrom(long position) throws IOException {
    var rest = new BufferedInputStream(source.stream(position, source.size() - position));
    int next;
    do {
      next = rest.read();
    } while (next == 0);
    return next < 0;
  }

  private long sizeAt(long position) throws IOException {
    return Integer.toUnsignedLong(
        source.bytes(position, Integer.BYTES, "a chunk's size").order(order).getInt());
  }
}
