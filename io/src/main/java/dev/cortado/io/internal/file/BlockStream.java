package dev.cortado.io.internal.file;

import java.io.IOException;
import java.io.InputStream;
import java.util.Objects;

/** A stream of known length, for which a subclass implements only a bulk read. */
public abstract class BlockStream extends InputStream {
  private final long total;
  private long consumed;

  protected BlockStream(long total) {
    this.total = total;
  }

  /** Reads exactly {@code length} bytes. Calls come in order of position. */
  protected abstract void fill(long position, byte[] target, int offset, int length)
      throws IOException;

  @Override
  public final int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
  }

  @Override
  public final int read(byte[] target, int offset, int length) throws IOException {
    Objects.checkFromIndexSize(offset, length, target.length);
    int count = (int) Math.min(length, total - consumed);
    if (count == 0) {
      return length == 0 ? 0 : -1;
    }
    fill(consumed, target, offset, count);
    consumed += count;
    return count;
  }

  /** Moves on without reading, for a subclass whose content has random access. */
  protected final long advance(long count) {
    long skipped = Math.clamp(count, 0, total - consumed);
    consumed += skipped;
    return skipped;
  }

  @Override
  public final int available() {
    return (int) Math.min(Integer.MAX_VALUE, total - consumed);
  }
}
