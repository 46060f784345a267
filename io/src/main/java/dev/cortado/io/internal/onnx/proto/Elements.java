package dev.cortado.io.internal.onnx.proto;

import dev.cortado.io.internal.file.ArrayChunks;
import dev.cortado.io.internal.file.BlockStream;
import dev.cortado.io.internal.protobuf.ProtoReader;
import java.io.IOException;
import java.io.InputStream;

/** The bits of a tensor's elements, one at a time, for those that are not stored as plain bytes. */
interface Elements {
  long next() throws IOException;

  /** Reads little-endian numbers of some bytes each, without their sign. */
  static Elements of(InputStream stream, int width) {
    return new Elements() {
      private byte[] block = new byte[0];
      private int position;

      @Override
      public long next() throws IOException {
        if (position == block.length) {
          block = stream.readNBytes(ArrayChunks.BYTES);
          position = 0;
        }
        long bits = 0;
        for (int i = 0; i < width; i++) {
          bits |= Byte.toUnsignedLong(block[position++]) << (Byte.SIZE * i);
        }
        return bits;
      }
    };
  }

  /** Reads all occurrences of a repeated field. The width is 0 for integers. */
  static Elements of(ProtoReader in, int field, int width) {
    return () -> {
      while (!in.hasNumber()) {
        if (!in.next(field)) {
          throw new IOException("it changed while it was read");
        }
        in.enterNumbers(width);
      }
      return in.number();
    };
  }

  /** Splits bytes into integers of 2 or 4 bits, the lowest first. */
  default Elements unpacked(int bits, boolean signed) {
    Elements bytes = this;
    return new Elements() {
      private long current;
      private int used = Byte.SIZE;

      @Override
      public long next() throws IOException {
        if (used == Byte.SIZE) {
          current = bytes.next();
          used = 0;
        }
        used += bits;
        long top = current << (Long.SIZE - used);
        return signed ? top >> (Long.SIZE - bits) : top >>> (Long.SIZE - bits);
      }
    };
  }

  /** Returns the next elements as little-endian bytes. */
  default InputStream stream(long count, int width) {
    return new BlockStream(count * width) {
      private long bits;
      private int left;

      @Override
      protected void fill(long position, byte[] target, int offset, int length) throws IOException {
        for (int i = 0; i < length; i++, left--, bits >>>= Byte.SIZE) {
          if (left == 0) {
            bits = next();
            left = width;
          }
          target[offset + i] = (byte) bits;
        }
      }
    };
  }
}
