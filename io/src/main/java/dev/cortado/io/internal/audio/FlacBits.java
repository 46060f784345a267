package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads the bits of one FLAC frame, which stays in the input's lookahead for its checksums. */
final class FlacBits {
  /** Four times the largest frame of uncompressed samples. */
  private static final int MAX_FRAME_BYTES = 8 << 20;

  /** A long that is loaded at any bit has at least this many of the bits that follow. */
  private static final int WINDOW = Long.SIZE - 7;

  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.BIG_ENDIAN);
  private static final int[] CRC8 = Checksums.table(0x07, 8);
  private static final int[] CRC16 = Checksums.table(0x8005, 16);

  private final AudioInput input;

  /** In bits from the start of the frame. */
  private int position;

  FlacBits(AudioInput input) {
    this.input = input;
  }

  /** Reads up to 57 bits. */
  long unsigned(int bits) throws IOException {
    return bits == 0 ? 0 : take(bits) >>> (Long.SIZE - bits);
  }

  long signed(int bits) throws IOException {
    return bits == 0 ? 0 : take(bits) >> (Long.SIZE - bits);
  }

  int small(int bits) throws IOException {
    return (int) unsigned(bits);
  }

  /** Counts the zeros before the next one. */
  int unary() throws IOException {
    int zeros = 0;
    while (unsigned(1) == 0) {
      zeros++;
    }
    return zeros;
  }

  /** Fills a range with Rice-coded residuals. Most of a file's bits pass through this loop. */
  void rice(int parameter, long[] target, int from, int to) throws IOException {
    while (from < to) {
      byte[] bytes = input.buffer();
      int start = input.start();
      int limit = input.available() * Byte.SIZE;
      int at = position;
      for (; from < to; from++) {
        long window = (long) LONGS.get(bytes, start + (at >>> 3)) << (at & 7);
        int zeros = Long.numberOfLeadingZeros(window);
        int length = zeros + 1 + parameter;
        if (length > WINDOW || at + length > limit) {
          break;
        }
        // The shifted window still has the stop bit, which counts as one more zero.
        target[from] = unfold((window >>> -length) + ((long) (zeros - 1) << parameter));
        at += length;
      }
      position = at;
      if (from < to) {
        long quotient = unary();
        target[from++] = unfold(quotient << parameter | unsigned(parameter));
      }
    }
  }

  /** Reads the header's checksum, and returns whether it is right. */
  boolean checkHeader() throws IOException {
    unsigned(8);
    return crc(CRC8, 8) == 0;
  }

  /** Reads the padding and the frame's checksum, consumes the frame, and tells if it is right. */
  boolean finishFrame() throws IOException {
    unsigned((-position & 7) + 16);
    boolean right = crc(CRC16, 16) == 0;
    input.discard(position / Byte.SIZE, "a frame");
    position = 0;
    return right;
  }

  /** Returns the next bits at the top of a long. */
  private long take(int bits) throws IOException {
    int bytes = Math.ceilDiv(position + bits, Byte.SIZE);
    if (bytes > MAX_FRAME_BYTES) {
      throw new IOException("it is damaged: the frame at byte " + input.position() + " has no end");
    }
    if (!input.fill(bytes)) {
      throw new IOException(
          "it is truncated or damaged: it ends within the frame at byte " + input.position());
    }
    long window = (long) LONGS.get(input.buffer(), input.start() + (position >>> 3));
    window <<= position & 7;
    position += bits;
    return window;
  }

  private static long unfold(long folded) {
    return folded >>> 1 ^ -(folded & 1);
  }

  /** Returns the CRC of the frame so far, which is 0 after a correct checksum. */
  private int crc(int[] table, int width) {
    return Checksums.crc(table, width, input.buffer(), input.start(), position / Byte.SIZE);
  }
}
