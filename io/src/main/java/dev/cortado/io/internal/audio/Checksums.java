package dev.cortado.io.internal.audio;

/** The CRCs of FLAC and Ogg, which take the high bit first and start at 0. The JDK has none. */
final class Checksums {
  private Checksums() {}

  static int[] table(int polynomial, int width) {
    int[] table = new int[256];
    for (int i = 0; i < table.length; i++) {
      int crc = i << (width - Byte.SIZE);
      for (int bit = 0; bit < Byte.SIZE; bit++) {
        crc = crc << 1 ^ (crc >>> (width - 1) & 1) * polynomial;
      }
      table[i] = crc;
    }
    return table;
  }

  static int crc(int[] table, int width, byte[] bytes, int start, int length) {
    int crc = 0;
    for (int i = start; i < start + length; i++) {
      crc = crc << Byte.SIZE ^ table[(crc >>> (width - Byte.SIZE) ^ bytes[i]) & 0xFF];
    }
    return crc & -1 >>> (Integer.SIZE - width);
  }
}
