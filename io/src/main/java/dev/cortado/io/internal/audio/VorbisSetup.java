package dev.cortado.io.internal.audio;

import java.io.IOException;

/**
 * Walks a Vorbis setup header, by section 4.2.4 of the Vorbis I specification, to the modes at its
 * end, which give each packet's length. It also bounds the tables that a decoder will allocate.
 */
final class VorbisSetup {
  private static final int SIGNATURE_BYTES = 7;
  private static final long MAX_CODEBOOK_VALUES = 1 << 22;

  private final byte[] packet;
  private long position = SIGNATURE_BYTES * Byte.SIZE;
  private long codebookValues;

  private VorbisSetup(byte[] packet) {
    this.packet = packet;
  }

  /** Returns, for each mode, whether its blocks are long. */
  static boolean[] longModes(byte[] packet, int channels) throws IOException {
    return new VorbisSetup(packet).walk(channels);
  }

  /** The specification's {@code ilog}. */
  static int width(int value) {
    return Integer.SIZE - Integer.numberOfLeadingZeros(value);
  }

  private boolean[] walk(int channels) throws IOException {
    int[] dimensions = new int[read(8) + 1];
    for (int book = 0; book < dimensions.length; book++) {
      dimensions[book] = codebook();
    }
    skip(16L * (read(6) + 1));
    for (int left = read(6) + 1; left > 0; left--) {
      floor();
    }
    for (int left = read(6) + 1; left > 0; left--) {
      residue(dimensions);
    }
    for (int left = read(6) + 1; left > 0; left--) {
      mapping(channels);
    }
    boolean[] longModes = new boolean[read(6) + 1];
    for (int mode = 0; mode < longModes.length; mode++) {
      longModes[mode] = flag();
      skip(16 + 16 + 8);
    }
    require(flag());
    return longModes;
  }

  /** Returns the number of dimensions. */
  private int codebook() throws IOException {
    require(read(24) == 0x56_4342);
    int dimensions = read(16);
    int entries = read(24);
    codebookValues += (long) dimensions * entries;
    require(dimensions > 0 && codebookValues <= MAX_CODEBOOK_VALUES);
    if (flag()) {
      skip(5);
      for (int entry = 0; entry < entries; ) {
        entry += read(width(entries - entry));
      }
    } else {
      boolean sparse = flag();
      for (int entry = 0; entry < entries; entry++) {
        skip(!sparse || flag() ? 5 : 0);
      }
    }
    int lookup = read(4);
    if (lookup > 0) {
      skip(32 + 32);
      int valueBits = read(4) + 1;
      long root = (long) Math.pow(entries + 0.5, 1.0 / dimensions);
      skip(1 + valueBits * (lookup == 1 ? root : (long) entries * dimensions));
    }
    return dimensions;
  }

  private void floor() throws IOException {
    if (read(16) == 0) {
      skip(8 + 16 + 16 + 6 + 8);
      skip(8L * (read(4) + 1));
      return;
    }
    int[] uses = new int[16];
    int classes = 0;
    for (int left = read(5); left > 0; left--) {
      int kind = read(4);
      uses[kind]++;
      classes = Math.max(classes, kind + 1);
    }
    long points = 0;
    for (int kind = 0; kind < classes; kind++) {
      points += uses[kind] * (read(3) + 1L);
      int subclasses = read(2);
      skip((subclasses > 0 ? 8 : 0) + (8L << subclasses));
    }
    skip(2);
    skip(points * read(4));
  }

  private void residue(int[] dimensions) throws IOException {
    skip(16 + 24 + 24 + 24);
    int classifications = read(6) + 1;
    int book = read(8);
    require(
        book < dimensions.length
            && dimensions[book] * Math.pow(classifications, dimensions[book])
                <= MAX_CODEBOOK_VALUES);
    long books = 0;
    for (int i = 0; i < classifications; i++) {
      books += Integer.bitCount(read(3));
      books += flag() ? Integer.bitCount(read(5)) : 0;
    }
    skip(8 * books);
  }

  private void mapping(int channels) throws IOException {
    skip(16);
    int submaps = flag() ? read(4) + 1 : 1;
    skip(flag() ? (read(8) + 1L) * 2 * width(channels - 1) : 0);
    skip(2 + (submaps > 1 ? 4L * channels : 0) + 24L * submaps);
  }

  private boolean flag() throws IOException {
    return read(1) == 1;
  }

  private int read(int bits) throws IOException {
    require(position + bits <= (long) packet.length * Byte.SIZE);
    int value = 0;
    for (int bit = 0; bit < bits; bit++, position++) {
      value |= (packet[(int) (position >> 3)] >> (position & 7) & 1) << bit;
    }
    return value;
  }

  private void skip(long bits) {
    position += bits;
  }

  private static void require(boolean valid) throws IOException {
    if (!valid) {
      throw new IOException("it is damaged: its Vorbis setup is malformed");
    }
  }
}
