package dev.cortado.io.internal.protobuf;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A pull parser for protobuf: after each {@link #next}, read, {@link #enter} or {@link #skip} the
 * field. Every length is checked against the enclosing message, and skipping never recurses, so a
 * malformed file cannot exhaust the heap or the stack.
 */
public final class ProtoReader {
  private static final int MAX_NAME_BYTES = 1 << 16;
  private static final int MAX_TEXT_BYTES = 1 << 24;

  private final CodedInputStream in;
  private final Deque<Integer> outerLimits = new ArrayDeque<>();
  private int tag;
  private int numberWidth;

  /** Where the packed numbers end, or -1 before a number that is not packed. */
  private long numbersEnd;

  public ProtoReader(InputStream stream, int size) throws IOException {
    in = CodedInputStream.newInstance(stream);
    outerLimits.push(in.pushLimit(size));
  }

  /** Moves to the next field, or at the end of a message leaves it and returns false. */
  public boolean next() throws IOException {
    if (in.getBytesUntilLimit() <= 0) {
      in.popLimit(outerLimits.pop());
      return false;
    }
    tag = in.readTag();
    if (tag == 0) {
      throw new IOException("it is truncated at byte " + position());
    }
    return true;
  }

  public int field() {
    return WireFormat.getTagFieldNumber(tag);
  }

  /** Moves to the next occurrence of a field, and skips all other fields. */
  public boolean next(int wanted) throws IOException {
    while (next()) {
      if (field() == wanted) {
        return true;
      }
      skip();
    }
    return false;
  }

  /** Descends into the nested message that the current field holds. */
  public void enter() throws IOException {
    outerLimits.push(in.pushLimit(length()));
  }

  public long int64() throws IOException {
    expect(WireFormat.WIRETYPE_VARINT, "a number");
    return in.readInt64();
  }

  public float float32() throws IOException {
    expect(WireFormat.WIRETYPE_FIXED32, "a float");
    return in.readFloat();
  }

  /** Returns whether the current field holds a length and bytes, as packed numbers do. */
  public boolean isDelimited() {
    return WireFormat.getTagWireType(tag) == WireFormat.WIRETYPE_LENGTH_DELIMITED;
  }

  /**
   * Starts on a field of repeated numbers, which holds one of them or, if it is packed, many.
   *
   * @param width the bytes of a float or a double, or 0 for integers
   */
  public void enterNumbers(int width) throws IOException {
    numberWidth = width;
    if (isDelimited()) {
      int length = length();
      numbersEnd = position() + length;
    } else {
      int fixed = width == Float.BYTES ? WireFormat.WIRETYPE_FIXED32 : WireFormat.WIRETYPE_FIXED64;
      expect(width == 0 ? WireFormat.WIRETYPE_VARINT : fixed, "a number");
      numbersEnd = -1;
    }
  }

  public boolean hasNumber() {
    return numbersEnd < 0 || position() < numbersEnd;
  }

  /** Returns the next integer after {@link #enterNumbers}, or the bits of the next float. */
  public long number() throws IOException {
    long bits =
        switch (numberWidth) {
          case Float.BYTES -> Integer.toUnsignedLong(in.readRawLittleEndian32());
          case Double.BYTES -> in.readRawLittleEndian64();
          default -> in.readInt64();
        };
    if (numbersEnd < 0) {
      numbersEnd = 0;
    } else if (position() > numbersEnd) {
      throw new IOException("it is damaged: a number is cut off at byte " + numbersEnd);
    }
    return bits;
  }

  /** Reads a string of at most 64 KiB. */
  public String name() throws IOException {
    return text(MAX_NAME_BYTES, "a name");
  }

  /** Reads a string of at most 16 MiB. */
  public String text() throws IOException {
    return text(MAX_TEXT_BYTES, "a text");
  }

  /** Skips a length-delimited field, and returns its length. */
  public int skipBytes() throws IOException {
    int length = length();
    in.skipRawBytes(length);
    return length;
  }

  public void skip() throws IOException {
    switch (WireFormat.getTagWireType(tag)) {
      case WireFormat.WIRETYPE_VARINT, WireFormat.WIRETYPE_FIXED32, WireFormat.WIRETYPE_FIXED64 ->
          in.skipField(tag);
      default -> skipBytes();
    }
  }

  public long position() {
    return in.getTotalBytesRead();
  }

  /** Returns the position at which the current message ends. */
  public long end() {
    return position() + in.getBytesUntilLimit();
  }

  private String text(int limit, String what) throws IOException {
    int length = length();
    if (length > limit) {
      throw new IOException("%s has %d bytes; expected %d at most".formatted(what, length, limit));
    }
    return new String(in.readRawBytes(length), StandardCharsets.UTF_8);
  }

  private int length() throws IOException {
    expect(WireFormat.WIRETYPE_LENGTH_DELIMITED, "a length");
    long length = in.readUInt64();
    if (length < 0 || length > in.getBytesUntilLimit()) {
      throw new IOException(
          "it is truncated or damaged: the field at byte %d needs %s bytes, but %d are left"
              .formatted(position(), Long.toUnsignedString(length), in.getBytesUntilLimit()));
    }
    return (int) length;
  }

  private void expect(int wireType, String what) throws IOException {
    if (WireFormat.getTagWireType(tag) != wireType) {
      throw new IOException("it is damaged: expected " + what + " at byte " + position());
    }
  }
}
