package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What an encoder states in a first frame that holds no sound: Xing's or Fraunhofer's count of
 * frames, and LAME's extension. Each number is 0 if it is not stated.
 *
 * @param skipped decoded samples before the sound
 * @param padding decoded samples after it
 * @param bytes of all frames, this one included
 * @param checksum the CRC-16 of the other frames
 */
record Mp3Info(long frames, int skipped, int padding, long bytes, int checksum) {
  static final Mp3Info NONE = new Mp3Info(0, 0, 0, 0, 0);

  /** Every decoder adds this many samples to the encoder's delay. */
  private static final int DECODER_DELAY = 529;

  private static final int VBRI_AT = 36;
  private static final int LAME_BYTES = 36;

  /** The sizes of Xing's optional fields: frames, bytes, seek table and quality. */
  private static final int[] FIELD_BYTES = {4, 4, 100, 4};

  /** Returns the information in the frame that is next, or null if that is an ordinary frame. */
  static @Nullable Mp3Info peek(AudioInput input, Mp3Header header) throws IOException {
    int size = header.frameBytes();
    int at = Mp3Header.BYTES + header.sideBytes();
    if (size >= VBRI_AT + 18 && input.has(VBRI_AT, "VBRI")) {
      return new Mp3Info(
          Integer.toUnsignedLong(input.peek(size, "a frame").getInt(VBRI_AT + 14)), 0, 0, 0, 0);
    }
    if (size < at + 12 || !(input.has(at, "Xing") || input.has(at, "Info"))) {
      return null;
    }
    ByteBuffer frame = input.peek(size, "a frame");
    int flags = frame.getInt(at + 4);
    at += 8;
    long frames = (flags & 1) == 0 ? 0 : Integer.toUnsignedLong(frame.getInt(at));
    for (int field = 0; field < FIELD_BYTES.length; field++) {
      at += (flags >> field & 1) * FIELD_BYTES[field];
    }
    if (size < at + LAME_BYTES || !(input.has(at, "LAME") || input.has(at, "Lav"))) {
      return new Mp3Info(frames, 0, 0, 0, 0);
    }
    int delays = frame.getInt(at + 20);
    return new Mp3Info(
        frames,
        (delays >> 12 & 0xFFF) + DECODER_DELAY,
        Math.max(0, (delays & 0xFFF) - DECODER_DELAY),
        Integer.toUnsignedLong(frame.getInt(at + 28)),
        frame.getChar(at + 32));
  }
}
