package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/**
 * A stream with lookahead. It waits only for the bytes that are asked for, so a live source is
 * decoded as it arrives.
 */
final class AudioInput extends InputStream {
  /** Lets a bit reader load a whole long at the last byte. */
  private static final int SLACK = Long.BYTES;

  private final InputStream stream;
  private byte[] buffer = new byte[(1 << 15) + SLACK];
  private int start;
  private int end;
  private long position;
  private boolean ended;

  AudioInput(InputStream stream) {
    this.stream = stream;
  }

  /** Returns how many bytes have been consumed. */
  long position() {
    return position;
  }

  /** Returns the array that holds the lookahead from {@link #start}, until the next fill. */
  byte[] buffer() {
    return buffer;
  }

  int start() {
    return start;
  }

  /** Returns the length of the lookahead. */
  @Override
  public int available() {
    return end - start;
  }

  /** Extends the lookahead to this many bytes, and returns false if the stream has fewer. */
  boolean fill(int bytes) throws IOException {
    while (end - start < bytes && !ended) {
      if (end == buffer.length - SLACK) {
        int length = end - start;
        byte[] target = length > buffer.length / 2 ? new byte[2 * buffer.length] : buffer;
        System.arraycopy(buffer, start, target, 0, length);
        buffer = target;
        start = 0;
        end = length;
      }
      int count = stream.read(buffer, end, buffer.length - SLACK - end);
      ended = count < 0;
      end += Math.max(0, count);
    }
    return end - start >= bytes;
  }

  boolean atEnd() throws IOException {
    return !fill(1);
  }

  /** Returns the byte at an offset ahead, or -1 beyond the end. */
  int peek(int offset) throws IOException {
    return fill(offset + 1) ? Byte.toUnsignedInt(buffer[start + offset]) : -1;
  }

  /** Returns whether these Latin-1 characters are at an offset ahead. */
  boolean has(int offset, String text) throws IOException {
    for (int i = 0; i < text.length(); i++) {
      if (peek(offset + i) != text.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  /** Returns a big-endian copy of the next bytes, which {@code part} names. */
  ByteBuffer peek(int length, String part) throws IOException {
    if (!fill(length)) {
      throw truncated(part);
    }
    return ByteBuffer.wrap(Arrays.copyOfRange(buffer, start, start + length))
        .order(ByteOrder.BIG_ENDIAN);
  }

  /** Like {@link #peek(int, String)}, and consumes them. */
  ByteBuffer take(int length, String part) throws IOException {
    ByteBuffer bytes = peek(length, part);
    discard(length, part);
    return bytes;
  }

  void discard(long length, String part) throws IOException {
    while (length > 0) {
      if (atEnd()) {
        throw truncated(part);
      }
      int count = (int) Math.min(length, available());
      start += count;
      position += count;
      length -= count;
    }
  }

  @Override
  public int read() throws IOException {
    int next = peek(0);
    discard(next < 0 ? 0 : 1, "a byte");
    return next;
  }

  @Override
  public int read(byte[] target, int offset, int length) throws IOException {
    if (length == 0 || atEnd()) {
      return length == 0 ? 0 : -1;
    }
    int count = Math.min(length, available());
    System.arraycopy(buffer, start, target, offset, count);
    discard(count, "a block");
    return count;
  }

  static IOException truncated(String part) {
    return new IOException("it is truncated: it ends within " + part);
  }
}
