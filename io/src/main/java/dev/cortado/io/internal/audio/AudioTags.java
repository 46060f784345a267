package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Skips what taggers put before and after a recording: ID3, APE, Lyrics3 and zero padding. */
final class AudioTags {
  private static final int ID3V2_HEADER = 10;
  private static final int ID3V2_HAS_FOOTER = 0x10;
  private static final int ID3V1_BYTES = 128;
  private static final int ID3V1_EXTENSION_BYTES = 227;
  private static final int APE_HEADER = 32;
  private static final int APE_IS_HEADER = 1 << 29;

  /** How far to look for the footer of a tag that has no header. */
  private static final int MAX_HEADLESS_TAG = 1 << 16;

  private AudioTags() {}

  /** Skips the ID3v2 tags at the start of a file, and the padding that they fail to count. */
  static void skipLeading(AudioInput input) throws IOException {
    while (skipId3v2(input)) {
      skipZeros(input);
    }
  }

  /**
   * Skips any tags and padding, where a frame or the end of the file should be, and counts the
   * zeros.
   */
  static long skip(AudioInput input) throws IOException {
    long zeros = 0;
    long before;
    do {
      before = input.position();
      if (skipId3v2(input)) {
        continue;
      }
      if (input.has(0, "TAG+") && input.has(ID3V1_EXTENSION_BYTES, "TAG")) {
        input.discard(ID3V1_EXTENSION_BYTES, "a tag");
      } else if (input.has(0, "TAG")) {
        input.discard(ID3V1_BYTES, "a tag");
      } else if (input.has(0, "APETAGEX")) {
        ByteBuffer header = input.take(APE_HEADER, "a tag").order(ByteOrder.LITTLE_ENDIAN);
        boolean itemsFollow = (header.getInt(20) & APE_IS_HEADER) != 0;
        input.discard(itemsFollow ? Integer.toUnsignedLong(header.getInt(12)) : 0, "a tag");
      } else if (!skipHeadless(input)) {
        skipZeros(input);
        zeros += input.position() - before;
      }
    } while (input.position() > before);
    return zeros;
  }

  private static boolean skipId3v2(AudioInput input) throws IOException {
    if (!input.has(0, "ID3") || input.peek(3) > 4) {
      return false;
    }
    ByteBuffer header = input.take(ID3V2_HEADER, "an ID3 tag");
    long size = 0;
    for (int i = 6; i < ID3V2_HEADER; i++) {
      size = size << 7 | (header.get(i) & 0x7F);
    }
    boolean footer = (header.get(5) & ID3V2_HAS_FOOTER) != 0;
    input.discard(size + (footer ? ID3V2_HEADER : 0), "an ID3 tag");
    return true;
  }

  /** Lyrics3 and APE version 1 state their size only at their end. */
  private static boolean skipHeadless(AudioInput input) throws IOException {
    boolean lyrics = input.has(0, "LYRICSBEGIN");
    // An APE item starts with a little-endian length, flags, and then a printable key.
    if (!lyrics && !(input.has(2, "\0\0") && input.has(5, "\0\0\0") && input.peek(8) >= ' ')) {
      return false;
    }
    for (int at = 0; at < MAX_HEADLESS_TAG && input.peek(at) >= 0; at++) {
      if (lyrics && (input.has(at, "LYRICS200") || input.has(at, "LYRICSEND"))) {
        input.discard(at + "LYRICSEND".length(), "a tag");
        return true;
      }
      if (!lyrics && input.has(at, "APETAGEX")) {
        ByteBuffer tag = input.peek(at + APE_HEADER, "a tag").order(ByteOrder.LITTLE_ENDIAN);
        boolean startsHere = tag.getInt(at + 12) == at + APE_HEADER;
        input.discard(startsHere ? at + APE_HEADER : 0, "a tag");
        return startsHere;
      }
    }
    return false;
  }

  private static void skipZeros(AudioInput input) throws IOException {
    while (input.peek(0) == 0) {
      input.discard(1, "padding");
    }
  }
}
