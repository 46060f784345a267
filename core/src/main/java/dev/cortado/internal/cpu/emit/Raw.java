package dev.cortado.internal.cpu.emit;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.Map;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/**
 * Reads and writes host memory by address.
 *
 * <p>Using one constant segment lets the JIT remove every bounds check from a kernel. That is safe
 * because operators validate shapes before a launch, and kernels check indices, labels and lengths
 * as they read them. For tests, {@code -Dcortado.checkAccess=true} checks each access against the
 * live allocations.
 */
public final class Raw {
  /** The whole address space. */
  @SuppressWarnings("restricted")
  public static final MemorySegment ALL = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

  public static final boolean CHECKED = Boolean.getBoolean("cortado.checkAccess");

  /** Masking an address with this before a loop proves to the JIT that it is inside ALL. */
  public static final long ADDRESS_MASK = (1L << 56) - 1;

  private static final ConcurrentNavigableMap<Long, Long> ENDS = new ConcurrentSkipListMap<>();

  private Raw() {}

  /** Registers a live allocation for access checks. A size of 0 removes it. */
  public static void declare(long address, long bytes) {
    if (bytes == 0) {
      ENDS.remove(address);
    } else {
      ENDS.put(address, address + bytes);
    }
  }

  /** Returns the address, after checking it if checks are on. */
  public static long check(long address, long bytes) {
    if (CHECKED && bytes > 0) {
      Map.Entry<Long, Long> block = ENDS.floorEntry(address);
      if (block == null || address + bytes > block.getValue()) {
        throw new IndexOutOfBoundsException(
            bytes + " bytes at 0x" + Long.toHexString(address) + " are not in a live allocation");
      }
    }
    return address;
  }

  /** Like {@link #check}, but also applies {@link #ADDRESS_MASK}. */
  public static long masked(long address, long bytes) {
    return check(address, bytes) & ADDRESS_MASK;
  }

  public static MemorySegment segment(long address, long bytes) {
    return ALL.asSlice(check(address, bytes), bytes);
  }

  public static long getInteger(long address, int bytes) {
    return bytes == 8
        ? ALL.get(ValueLayout.JAVA_LONG_UNALIGNED, masked(address, 8))
        : ALL.get(ValueLayout.JAVA_INT_UNALIGNED, masked(address, 4));
  }

  public static void setLong(long address, long value) {
    ALL.set(ValueLayout.JAVA_LONG_UNALIGNED, masked(address, 8), value);
  }

  public static float getFloat(long address) {
    return ALL.get(ValueLayout.JAVA_FLOAT_UNALIGNED, masked(address, 4));
  }

  public static void setFloat(long address, float value) {
    ALL.set(ValueLayout.JAVA_FLOAT_UNALIGNED, masked(address, 4), value);
  }

  public static double getDouble(long address) {
    return ALL.get(ValueLayout.JAVA_DOUBLE_UNALIGNED, masked(address, 8));
  }

  public static void setDouble(long address, double value) {
    ALL.set(ValueLayout.JAVA_DOUBLE_UNALIGNED, masked(address, 8), value);
  }

  public static void read(long address, double[] values) {
    long from = check(address, 8L * values.length);
    MemorySegment.copy(ALL, ValueLayout.JAVA_DOUBLE_UNALIGNED, from, values, 0, values.length);
  }

  public static void write(double[] values, long address) {
    long to = check(address, 8L * values.length);
    MemorySegment.copy(values, 0, ALL, ValueLayout.JAVA_DOUBLE_UNALIGNED, to, values.length);
  }

  public static void write(long[] values, long address) {
    long to = check(address, 8L * values.length);
    MemorySegment.copy(values, 0, ALL, ValueLayout.JAVA_LONG_UNALIGNED, to, values.length);
  }

  public static void copy(long from, long to, long bytes) {
    MemorySegment.copy(ALL, check(from, bytes), ALL, check(to, bytes), bytes);
  }

  /** Touches each cache line in order, which loads them faster than scattered reads do. */
  public static void prefetch(long address, long bytes) {
    int sum = 0;
    for (long at = 0; at < bytes; at += 64) {
      sum += ALL.get(ValueLayout.JAVA_BYTE, masked(address + at, 1));
    }
    if (sum == Integer.MIN_VALUE) {
      // The JIT would drop reads whose result has no effect.
      Thread.onSpinWait();
    }
  }

  public static void zero(long address, long bytes) {
    segment(address, bytes).fill((byte) 0);
  }
}
