package dev.cortado.io.internal.audio;

import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Cuts blocks of any length into chunks of the length that is asked for. */
public final class SampleQueue {
  /** Gives the next block, or null at the end, after which it is not called again. */
  public interface Blocks {
    float @Nullable [] next() throws IOException;
  }

  private static final int FIRST_CAPACITY = 1 << 16;

  private final Blocks blocks;
  private float[] block = {};
  private int used;
  private boolean ended;

  public SampleQueue(Blocks blocks) {
    this.blocks = blocks;
  }

  /** Returns this many values, or fewer at the end. */
  public float[] take(int count) throws IOException {
    float[] chunk = new float[Math.min(count, FIRST_CAPACITY)];
    int filled = 0;
    while (filled < count && advance()) {
      int length = Math.min(count - filled, block.length - used);
      if (filled + length > chunk.length) {
        chunk = Arrays.copyOf(chunk, Math.clamp(2L * chunk.length, filled + length, count));
      }
      System.arraycopy(block, used, chunk, filled, length);
      used += length;
      filled += length;
    }
    return filled == chunk.length ? chunk : Arrays.copyOf(chunk, filled);
  }

  /** Returns up to this many values, without waiting for a second block. None mark the end. */
  public float[] takeReady(int count) throws IOException {
    return take(advance() ? Math.min(count, block.length - used) : 0);
  }

  private boolean advance() throws IOException {
    while (used == block.length && !ended) {
      float[] next = blocks.next();
      ended = next == null;
      if (next != null) {
        block = next;
        used = 0;
      }
    }
    return used < block.length;
  }
}
