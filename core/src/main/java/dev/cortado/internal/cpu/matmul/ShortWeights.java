package dev.cortado.internal.cpu.matmul;

import static dev.cortado.internal.cpu.emit.ShortFloats.STEP;
import static dev.cortado.internal.cpu.loop.Alignment.LINE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.ShortFloats;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * An exact copy of a float32 weight in half the bytes. Many models were trained or published in 16
 * bits, and a product with one vector takes as long as reading the weight does.
 *
 * @param storage a cache line with the format, and then the rows
 */
record ShortWeights(Storage storage, long depth) implements AutoCloseable {
  private static final List<ShortFloats> FORMATS = List.of(ShortFloats.values());

  private static final int WORDS = STEP / 2;

  /** A smaller weight is likely to be in the cache. */
  private static final long MIN_ELEMENTS = 1 << 16;

  /** The bits that no value of 16 bits has. */
  private static final int LOW_BITS = (1 << 13) - 1;

  /** Returns the kept copy of a view, given as dense rows, or null if it has none. */
  static @Nullable ShortWeights find(View view, Matrix rows, long count, long depth) {
    if (rows.type() != DType.FLOAT32
        || count * depth < MIN_ELEMENTS
        || (Raw.getInteger(rows.address(), Float.BYTES) & LOW_BITS) != 0) {
      return null;
    }
    Storage kept =
        Derived.findIfPossible(
            List.of(ShortWeights.class, rows.rowStride(), depth),
            List.of(view),
            LINE + count * depth * Short.BYTES,
            to -> FORMATS.stream().anyMatch(format -> fill(format, rows, count, depth, to)));
    return kept == null ? null : new ShortWeights(kept, depth);
  }

  private static boolean fill(ShortFloats format, Matrix rows, long count, long depth, long to) {
    Raw.ALL.set(JAVA_INT, Raw.masked(to, Integer.BYTES), FORMATS.indexOf(format));
    ColumnKernel encoder = format.encoder();
    AtomicBoolean fits = new AtomicBoolean(true);
    ParallelFor.run(
        count,
        2.0 * count * depth,
        WORDS * Integer.BYTES,
        (first, end, faults) -> {
          Raw.zero(faults, WORDS * Integer.BYTES);
          for (long row = first; row < end && fits.get(); row++) {
            long words = to + LINE + row * depth * Short.BYTES;
            long[] addresses = {rows.at(row, 0), rows.at(row, WORDS), faults, words, faults};
            encoder.run(addresses, WORDS, depth / STEP, STEP, WORDS);
            for (long i = 0; i < WORDS; i++) {
              if (Raw.getInteger(faults + i * Integer.BYTES, Integer.BYTES) != 0) {
                fits.set(false);
              }
            }
          }
        });
    return fits.get();
  }

  ShortFloats format() {
    return FORMATS.get((int) Raw.getInteger(storage.address(), Integer.BYTES));
  }

  /** Returns the layout of the rows, which holds for columns that start a step. */
  Matrix rows() {
    return Matrix.rowMajor(storage.address() + LINE, DType.BFLOAT16, depth);
  }

  @Override
  public void close() {
    storage.close();
  }
}
