package dev.cortado.io.internal.audio;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** A page of an Ogg file, by RFC 3533, whose checksum is right. */
final class OggPage {
  static final int CONTINUED = 1;
  static final int FIRST = 2;
  static final int LAST = 4;

  /** A segment of this length is continued by the next one. */
  static final int FULL_SEGMENT = 255;

  private static final int HEADER = 27;
  private static final int CHECKSUM_AT = 22;
  private static final int[] CRC = Checksums.table(0x04C1_1DB7, Integer.SIZE);

  private final byte[] content;
  private final ByteBuffer bytes;

  private OggPage(byte[] content) {
    this.content = content;
    bytes = ByteBuffer.wrap(content).order(ByteOrder.LITTLE_ENDIAN);
  }

  static OggPage read(AudioInput input) throws IOException {
    long start = input.position();
    if (input.atEnd()) {
      throw new IOException("it is truncated: its last Ogg page is missing");
    }
    if (!input.has(0, "OggS\0") && input.fill(HEADER)) {
      throw new IOException("it is damaged: there is no Ogg page at byte " + start);
    }
    int segments = Byte.toUnsignedInt(input.peek(HEADER, "an Ogg page").get(HEADER - 1));
    int length = HEADER + segments;
    for (int i = 0; i < segments; i++) {
      length += Math.max(0, input.peek(HEADER + i));
    }
    OggPage page = new OggPage(input.take(length, "an Ogg page").array());
    if (page.bytes.getInt(CHECKSUM_AT) != page.seal()) {
      throw new IOException("it is damaged: the Ogg page at byte " + start + " fails its checksum");
    }
    return page;
  }

  /** Returns a page with one part of a packet, of fewer than 255 segments, and no position. */
  static byte[] write(int flags, int sequence, ByteBuffer part, boolean endsPacket) {
    int full = part.remaining() / FULL_SEGMENT;
    byte[] lengths = new byte[endsPacket ? full + 1 : full];
    Arrays.fill(lengths, (byte) (part.remaining() % FULL_SEGMENT));
    Arrays.fill(lengths, 0, full, (byte) FULL_SEGMENT);
    OggPage page = new OggPage(new byte[HEADER + lengths.length + part.remaining()]);
    page.bytes.put("OggS\0".getBytes(US_ASCII)).put((byte) flags).putLong(-1).putInt(0);
    page.bytes.putInt(sequence).putInt(0).put((byte) lengths.length).put(lengths).put(part);
    page.seal();
    return page.content;
  }

  boolean is(int flag) {
    return (bytes.get(5) & flag) != 0;
  }

  /** Returns the number of samples up to the last packet that ends here, or -1 if none does. */
  long granulePosition() {
    return bytes.getLong(6);
  }

  int serial() {
    return bytes.getInt(14);
  }

  int sequence() {
    return bytes.getInt(18);
  }

  int segments() {
    return Byte.toUnsignedInt(bytes.get(HEADER - 1));
  }

  int segmentLength(int segment) {
    return Byte.toUnsignedInt(bytes.get(HEADER + segment));
  }

  byte[] body() {
    return Arrays.copyOfRange(content, HEADER + segments(), bytes.limit());
  }

  /** Computes the checksum, and stores it. */
  private int seal() {
    bytes.putInt(CHECKSUM_AT, 0);
    int crc = Checksums.crc(CRC, Integer.SIZE, content, 0, bytes.limit());
    bytes.putInt(CHECKSUM_AT, crc);
    return crc;
  }
}
