package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** The four bytes that start a frame of MPEG-1, 2 or 2.5 audio in layer III. */
record Mp3Header(int bits) {
  static final int BYTES = 4;

  private static final int[] SAMPLE_RATES = {44_100, 48_000, 32_000};
  private static final int[] MPEG1_KBPS = {
    0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320
  };
  private static final int[] LOW_RATE_KBPS = {
    0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160
  };

  /** Returns the header that is next, or null if there is none. */
  static @Nullable Mp3Header peek(AudioInput input) throws IOException {
    if (!input.fill(BYTES)) {
      return null;
    }
    Mp3Header header = new Mp3Header(input.peek(BYTES, "a frame").getInt());
    boolean valid =
        header.bits >>> 21 == 0x7FF
            && header.version() != 1
            && header.field(17, 2) == 1
            && header.field(12, 4) % 15 != 0
            && header.field(10, 2) != 3;
    return valid ? header : null;
  }

  boolean isMpeg1() {
    return version() == 3;
  }

  int sampleRate() {
    return SAMPLE_RATES[field(10, 2)] >> (isMpeg1() ? 0 : version() == 2 ? 1 : 2);
  }

  int channels() {
    return field(6, 2) == 3 ? 1 : 2;
  }

  /** Returns the number of samples in each channel. */
  int samples() {
    return isMpeg1() ? 1152 : 576;
  }

  int frameBytes() {
    int[] kbps = isMpeg1() ? MPEG1_KBPS : LOW_RATE_KBPS;
    return samples() * 125 * kbps[field(12, 4)] / sampleRate() + field(9, 1);
  }

  /** Returns a frame of this format that has no checksum and decodes to zeros. */
  byte[] silentFrame() {
    return ByteBuffer.allocate(frameBytes()).putInt(bits | 1 << 16).array();
  }

  /** Returns where the side information starts, after any checksum. */
  int sideStart() {
    return field(16, 1) == 0 ? BYTES + 2 : BYTES;
  }

  int sideBytes() {
    return isMpeg1() ? (channels() == 1 ? 17 : 32) : (channels() == 1 ? 9 : 17);
  }

  boolean hasFormatOf(Mp3Header other) {
    return sampleRate() == other.sampleRate() && channels() == other.channels();
  }

  private int version() {
    return field(19, 2);
  }

  private int field(int shift, int width) {
    return bits >>> shift & ((1 << width) - 1);
  }
}
