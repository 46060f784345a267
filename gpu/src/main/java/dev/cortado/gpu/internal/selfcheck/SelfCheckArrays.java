package dev.cortado.gpu.internal.selfcheck;

import static java.lang.foreign.ValueLayout.JAVA_BOOLEAN;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.Downloads;
import dev.cortado.gpu.internal.driver.Uploads;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.memory.MemoryPool;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * The small row-major arrays of one {@link SelfCheck}. They are written and read without operators,
 * so that a graph capture does not record them and a pending error stays pending.
 */
public final class SelfCheckArrays implements AutoCloseable {
  private final MemoryPool pool;
  private final Uploads uploads;
  private final Downloads downloads;
  private final SplittableRandom random = new SplittableRandom(1);
  private final Map<Hold, MemorySegment> contents = new LinkedHashMap<>();

  SelfCheckArrays(MemoryPool pool, Uploads uploads, Downloads downloads) {
    this.pool = pool;
    this.uploads = uploads;
    this.downloads = downloads;
  }

  /** Returns odd eighths between -1 and 1, which every float type represents exactly. */
  public View random(DType type, long... sizes) {
    Shape shape = Shape.of(sizes);
    return of(type, shape, randomValues(shape.size()));
  }

  /** Returns values as {@link #random} draws them. */
  public double[] randomValues(long count) {
    return random.ints(count, -4, 4).mapToDouble(k -> k / 4.0 + 0.125).toArray();
  }

  /** Returns an array of the given values, padded with zeros. */
  public View of(DType type, Shape shape, double... values) {
    MemorySegment host = onHost(shape.size() * type.bytes());
    for (int i = 0; i < values.length; i++) {
      set(host, type, i, values[i]);
    }
    Hold hold = pool.allocate(host.byteSize());
    contents.put(hold, host);
    uploads.copy(host, hold.storage().address());
    return View.dense(hold, type, shape);
  }

  /** Resets every array to its initial values. */
  void restore() {
    contents.forEach((hold, host) -> uploads.copy(host, hold.storage().address()));
  }

  /** Reads the whole storage behind a view of floats. */
  double[] read(View view) {
    MemorySegment host = onHost(view.hold().storage().bytes());
    downloads.peek(view.hold().storage().address(), host);
    double[] values = new double[(int) (host.byteSize() / view.dtype().bytes())];
    Arrays.setAll(values, i -> get(host, view.dtype(), i));
    return values;
  }

  private static MemorySegment onHost(long bytes) {
    return MemorySegment.ofArray(new long[(int) (bytes / Long.BYTES + 1)]).asSlice(0, bytes);
  }

  private static void set(MemorySegment host, DType type, int i, double value) {
    if (type == DType.FLOAT16) {
      host.setAtIndex(JAVA_SHORT, i, Float.floatToFloat16((float) value));
    } else if (type == DType.BFLOAT16) {
      host.setAtIndex(JAVA_SHORT, i, (short) (Float.floatToIntBits((float) value) >> 16));
    } else if (type == DType.FLOAT32) {
      host.setAtIndex(JAVA_FLOAT, i, (float) value);
    } else if (type == DType.FLOAT64) {
      host.setAtIndex(JAVA_DOUBLE, i, value);
    } else if (type == DType.INT64) {
      host.setAtIndex(JAVA_LONG, i, (long) value);
    } else if (type == DType.BOOL) {
      host.setAtIndex(JAVA_BOOLEAN, i, value != 0);
    } else {
      throw Types.unsupported(type);
    }
  }

  private static double get(MemorySegment host, DType type, int i) {
    if (type == DType.FLOAT16) {
      return Float.float16ToFloat(host.getAtIndex(JAVA_SHORT, i));
    } else if (type == DType.BFLOAT16) {
      return Float.intBitsToFloat(host.getAtIndex(JAVA_SHORT, i) << 16);
    } else if (type == DType.FLOAT32) {
      return host.getAtIndex(JAVA_FLOAT, i);
    } else if (type == DType.FLOAT64) {
      return host.getAtIndex(JAVA_DOUBLE, i);
    }
    throw Types.unsupported(type);
  }

  @Override
  public void close() {
    contents.keySet().forEach(Hold::release);
  }
}
