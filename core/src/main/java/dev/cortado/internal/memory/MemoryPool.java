package dev.cortado.internal.memory;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The caching allocator of one device.
 *
 * <p>The garbage collector cannot see native memory, so the pool forces a collection when the bytes
 * in use pass a watermark. It then sets the watermark well above the reachable bytes, which keeps
 * collections rare. The watermark and the cache stay within {@link Allocator#softLimit}.
 */
public final class MemoryPool {
  private static final long GARBAGE_ALLOWANCE = 320L << 20;
  private static final long CACHE_ALLOWANCE = 640L << 20;

  /** The cache grows with the reachable blocks, counting at most this much of their padding. */
  private static final long SLACK_ALLOWANCE = 128L << 20;

  /** Querying the device's capacity is slow, and every device has this much. */
  private static final long MIN_CAPACITY = 16L << 20;

  private static final List<LongConsumer> LISTENERS = new CopyOnWriteArrayList<>();

  private final Device device;
  private final Allocator allocator;
  private final BlockCache cache;
  private final DerivedCache derived = new DerivedCache(this);
  private final List<Lease> leases = new ArrayList<>();

  /** Cleared by any garbage collection, after which it is worth scanning the leases. */
  private WeakReference<Object> collectionMarker = new WeakReference<>(new Object());

  private long liveBytes;
  private long derivedBytes;
  private long peakBytes;
  private long blockBytesInUse;
  private long reservedBytes;
  private long nativeAllocations;
  private long limit = Long.MAX_VALUE;

  /** The bytes in use above which the pool forces a garbage collection. */
  private long watermark = GARBAGE_ALLOWANCE;

  /** The reserved bytes above which the pool frees cached blocks. */
  private long cacheBound = CACHE_ALLOWANCE;

  /** Whether the watermark and the cache bound have been limited by the device's size. */
  private boolean boundsFitted;

  public MemoryPool(Device device, Allocator allocator) {
    this.device = device;
    this.allocator = allocator;
    cache = new BlockCache(allocator.wantsRepeatableAddresses());
  }

  public Device device() {
    return device;
  }

  public DerivedCache derived() {
    return derived;
  }

  /**
   * Calls a listener with each change in any pool's live bytes, on the thread that causes it and
   * under the pool's lock. Returns an action that removes the listener.
   */
  public static Runnable addListener(LongConsumer listener) {
    LISTENERS.add(listener);
    return () -> LISTENERS.remove(listener);
  }

  private void changeLiveBytes(long change) {
    liveBytes += change;
    if (!LISTENERS.isEmpty()) {
      LISTENERS.forEach(listener -> listener.accept(change));
    }
  }

  /** Returns a hold, in no scope, on uninitialized memory. */
  public synchronized Hold allocate(long bytes) {
    return register(borrow(bytes));
  }

  /**
   * Like {@link #allocate}, but takes no memory. When the address is needed, the provider must call
   * {@link Storage#takeOver}, or throw.
   */
  public synchronized Hold allocateLater(long bytes, Consumer<Storage> provider) {
    Storage storage = new Storage(this, 0, bytes, -1);
    storage.provider = provider;
    return register(storage);
  }

  /** Returns a hold on a storage without memory; see {@link Storage#pointAt}. Never release it. */
  public Hold placeholder(long bytes) {
    return new Hold(new Storage(this, 0, bytes, -1));
  }

  /** Returns uninitialized scratch memory, which the caller must close. */
  public synchronized Storage borrow(long bytes) {
    int wanted = BlockCache.classOf(bytes);
    if (blockBytesInUse + BlockCache.sizeOf(wanted) > watermark) {
      collect(Math.min(bytes, allocator.capacity()));
    } else if (collectionMarker.refersTo(null)) {
      sweep();
    }
    int found = cache.findFrom(wanted);
    long address = found < 0 ? grow(wanted) : 0;
    if (found < 0 && address == 0) {
      derived.clear();
      collect(0);
      found = cache.findFrom(wanted);
      address = found < 0 ? growAfterTrimming(wanted, bytes) : 0;
    }
    changeLiveBytes(bytes);
    return found < 0 ? use(address, bytes, wanted) : use(cache.take(found), bytes, found);
  }

  /**
   * Returns memory for derived data, or null if memory is short or the data would exceed both an
   * allowance and a quarter of the live bytes.
   */
  @Nullable Storage tryBorrowDerived(long bytes, long allowance) {
    int sizeClass = BlockCache.classOf(bytes);
    long inUse = blockBytesInUse + BlockCache.sizeOf(sizeClass);
    if (derivedBytes + bytes > Math.max(allowance, liveBytes / 4)
        || inUse > limit / 2
        || (inUse > MIN_CAPACITY && inUse > allocator.capacity() / 2)) {
      return null;
    }
    long address = cache.findFrom(sizeClass) == sizeClass ? cache.take(sizeClass) : grow(sizeClass);
    if (address == 0) {
      return null;
    }
    derivedBytes += bytes;
    Storage data = use(address, bytes, sizeClass);
    data.isDerived = true;
    return data;
  }

  private Storage use(long address, long bytes, int sizeClass) {
    peakBytes = Math.max(peakBytes, liveBytes + derivedBytes);
    blockBytesInUse += BlockCache.sizeOf(sizeClass);
    allocator.inUse(address, bytes);
    return new Storage(this, address, bytes, sizeClass);
  }

  /** Like {@link #borrow}, but ignores {@link #setLimit}. */
  public synchronized Storage borrowBeyondLimit(long bytes) {
    long cap = limit;
    limit = Long.MAX_VALUE;
    try {
      return borrow(bytes);
    } finally {
      limit = cap;
    }
  }

  /** Returns a new block's address, or 0 if the limit or the device's memory is exhausted. */
  private long grow(int sizeClass) {
    long size = BlockCache.sizeOf(sizeClass);
    if (!boundsFitted && reservedBytes + size > MIN_CAPACITY) {
      setBounds(0, 0);
    }
    trimTo(cacheBound - size);
    long total = reservedBytes + size;
    if (total > limit || (total > MIN_CAPACITY && total > allocator.capacity())) {
      return 0;
    }
    long address = allocator.allocate(size);
    if (address != 0) {
      reservedBytes = total;
      nativeAllocations++;
    }
    return address;
  }

  private long growAfterTrimming(int sizeClass, long bytes) {
    trimTo(0);
    long address = grow(sizeClass);
    if (address == 0) {
      throw new CortadoException(
          String.format(
              "out of memory on %s: asked for %s bytes (a block of %s) with %s in use and"
                  + " %s reserved, of at most %s; release arrays or use smaller ones",
              device,
              bytes,
              BlockCache.sizeOf(sizeClass),
              liveBytes,
              reservedBytes,
              Math.min(limit, allocator.capacity())));
    }
    return address;
  }

  private void setBounds(long reachableBytes, long excessSlackBytes) {
    long ceiling = allocator.softLimit(reachableBytes);
    watermark = Math.min(ceiling, reachableBytes * 3 / 2 + GARBAGE_ALLOWANCE);
    cacheBound = Math.min(ceiling, 2 * (reachableBytes - excessSlackBytes) + CACHE_ALLOWANCE);
    boundsFitted = true;
  }

  /** Forces a garbage collection and resets the bounds, counting the pending request as live. */
  private void collect(long requested) {
    long aboutToAllocate = requested == 0 ? 0 : BlockCache.sizeOf(BlockCache.classOf(requested));
    GarbageCollector.collect();
    sweep();
    long reachableBytes = blockBytesInUse + aboutToAllocate;
    setBounds(
        reachableBytes, Math.max(0, reachableBytes - liveBytes - requested - SLACK_ALLOWANCE));
    trimTo(cacheBound);
  }

  /** Ends the holds that the garbage collector has found unreachable. */
  private void sweep() {
    collectionMarker = new WeakReference<>(new Object());
    for (int i = leases.size() - 1; i >= 0; i--) {
      if (leases.get(i).refersTo(null)) {
        unregister(leases.get(i));
      }
    }
  }

  private void trimTo(long bytes) {
    while (reservedBytes > bytes) {
      int sizeClass = cache.findLargest();
      if (sizeClass < 0) {
        return;
      }
      allocator.free(cache.take(sizeClass));
      reservedBytes -= BlockCache.sizeOf(sizeClass);
    }
  }

  /** Returns a hold for a reference that the caller has already counted. */
  synchronized Hold hold(Storage storage) {
    if (collectionMarker.refersTo(null)) {
      sweep();
    }
    return register(storage);
  }

  private Hold register(Storage storage) {
    Hold hold = new Hold(storage);
    hold.lease.index = leases.size();
    leases.add(hold.lease);
    return hold;
  }

  synchronized void end(Lease lease) {
    if (!lease.isEnded()) {
      unregister(lease);
    }
  }

  private void unregister(Lease lease) {
    Lease last = leases.removeLast();
    if (last.index != lease.index) {
      last.index = lease.index;
      leases.set(lease.index, last);
    }
    lease.index = Lease.ENDED;
    if (lease.storage.decrementRefCount()) {
      cacheBlock(lease.storage);
    }
  }

  synchronized void recycle(Storage storage) {
    cacheBlock(storage);
  }

  private void cacheBlock(Storage storage) {
    if (storage.isDeferred()) {
      return;
    }
    allocator.inUse(storage.address(), 0);
    derived.forget(storage);
    if (storage.isDerived) {
      derivedBytes -= storage.bytes();
    } else {
      changeLiveBytes(-storage.bytes());
    }
    blockBytesInUse -= BlockCache.sizeOf(storage.sizeClass());
    cache.put(storage.sizeClass(), storage.address());
    // A limit may have been set while this block was in use.
    trimTo(limit);
  }

  public synchronized long liveBytes() {
    sweep();
    return liveBytes;
  }

  public synchronized long derivedBytes() {
    sweep();
    return derivedBytes;
  }

  public synchronized long peakBytes() {
    return peakBytes;
  }

  public synchronized void resetPeakBytes() {
    peakBytes = liveBytes() + derivedBytes;
  }

  public synchronized long reservedBytes() {
    return reservedBytes;
  }

  public synchronized long nativeAllocations() {
    return nativeAllocations;
  }

  public synchronized void setLimit(long bytes) {
    limit = bytes;
    if (blockBytesInUse > bytes / 2) {
      derived.clear();
    }
    trimTo(bytes);
  }

  /** Frees unreachable arrays, and returns derived data and every cached block to the device. */
  public synchronized void trim() {
    derived.clear();
    collect(0);
    trimTo(0);
    allocator.trim();
  }
}
