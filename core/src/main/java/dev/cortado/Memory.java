package dev.cortado;

import dev.cortado.internal.array.Backends;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.memory.MemoryPool;

/** Statistics and limits of the pool that one device's arrays are allocated from. */
public final class Memory {
  private final MemoryPool pool;

  private Memory(MemoryPool pool) {
    this.pool = pool;
  }

  /** Returns a device's pool. */
  public static Memory of(Device device) {
    Arguments.notNull("Memory.of", "device", device);
    return new Memory(Backends.of(device).pool());
  }

  /** Returns the bytes of the arrays that have been neither released nor collected. */
  public long liveBytes() {
    return pool.liveBytes();
  }

  /**
   * Returns the bytes of the rearranged copies of weights that kernels keep for speed. A copy is
   * freed when its weight changes or is freed, when memory runs short, and by {@link #trim()}.
   */
  public long packedBytes() {
    return pool.derivedBytes();
  }

  /** Returns the peak of the live and packed bytes, including kernels' scratch memory. */
  public long peakBytes() {
    return pool.peakBytes();
  }

  /** Resets {@link #peakBytes()} to the current live and packed bytes. */
  public void resetPeakBytes() {
    pool.resetPeakBytes();
  }

  /** Returns the bytes taken from the device: those that are live, packed, or cached for reuse. */
  public long reservedBytes() {
    return pool.reservedBytes();
  }

  /** Returns the number of allocations from the device, that is, of cache misses. */
  public long nativeAllocations() {
    return pool.nativeAllocations();
  }

  /**
   * Caps the reserved bytes; an allocation that cannot fit then throws. {@link Long#MAX_VALUE}
   * leaves only the device's own size as a limit, which for the CPU is what the machine, the
   * container and {@code -XX:MaxRAM} allow.
   */
  public void setLimit(long bytes) {
    if (bytes < 0) {
      throw new CortadoException("setLimit: got " + bytes + " bytes; expected 0 or more");
    }
    pool.setLimit(bytes);
  }

  /** Frees the arrays that are unreachable, and gives all cached memory back to the device. */
  public void trim() {
    pool.trim();
  }

  @Override
  public String toString() {
    return pool.device() + ": " + liveBytes() + " bytes live, " + reservedBytes() + " reserved";
  }
}
