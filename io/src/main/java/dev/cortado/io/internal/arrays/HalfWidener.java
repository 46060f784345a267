package dev.cortado.io.internal.arrays;

import dev.cortado.DType;
import dev.cortado.io.internal.file.ArrayChunks.Filler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.ShortBuffer;

/**
 * Fills with float32 from 16-bit floats, as most language models are stored. In a cold JVM these
 * loops reach full speed long before a generated kernel has been compiled.
 */
final class HalfWidener implements Filler {
  /** Small blocks stay in the cache, and many calls get the loops compiled early. */
  private static final int BLOCK = 2048;

  private final boolean bfloat;
  private final Filler source;
  private final short[] halves = new short[BLOCK];
  private final float[] floats = new float[BLOCK];

  HalfWidener(DType type, Filler source) {
    bfloat = type == DType.BFLOAT16;
    this.source = source;
  }

  @Override
  public void fill(ByteBuffer buffer) throws IOException {
    int count = buffer.limit() / Float.BYTES;
    source.fill(buffer.limit(count * Short.BYTES));
    ShortBuffer from = buffer.rewind().asShortBuffer();
    FloatBuffer to = buffer.limit(count * Float.BYTES).asFloatBuffer();
    // From the end, so that no value is overwritten before it is read.
    for (int end = count; end > 0; end -= BLOCK) {
      int length = Math.min(end, BLOCK);
      from.get(end - length, halves, 0, length);
      if (bfloat) {
        widenBfloat16(halves, floats);
      } else {
        widenFloat16(halves, floats);
      }
      to.put(end - length, floats, 0, length);
    }
  }

  private static void widenBfloat16(short[] from, float[] to) {
    for (int i = 0; i < BLOCK; i++) {
      to[i] = Float.intBitsToFloat(from[i] << Short.SIZE);
    }
  }

  private static void widenFloat16(short[] from, float[] to) {
    for (int i = 0; i < BLOCK; i++) {
      to[i] = Float.float16ToFloat(from[i]);
    }
  }
}
