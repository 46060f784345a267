package dev.cortado.internal.memory;

import java.lang.invoke.VarHandle;
import java.util.Map;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A reference-counted block of device memory, which returns to its pool at a count of 0. */
public final class Storage implements AutoCloseable {
  private static final AtomicIntegerFieldUpdater<Storage> REF_COUNT =
      AtomicIntegerFieldUpdater.newUpdater(Storage.class, "refCount");
  private static final AtomicLong CREATED = new AtomicLong();

  private final MemoryPool pool;
  private long address;
  private final long bytes;
  private int sizeClass;
  private final long serial = CREATED.incrementAndGet();
  private final long creatorThread = Thread.currentThread().threadId();

  /** Counts holds, pins and the borrower. Once it is 0 it stays 0. */
  private volatile int refCount = 1;

  private long version;
  private @Nullable Object attachment;
  private boolean shapeOnly;
  private @Nullable Storage origin;

  /** Until a deferred storage has its memory, what provides it. */
  volatile @Nullable Consumer<Storage> provider;

  /** What has been computed from this storage. The pool's lock guards the map. */
  volatile @Nullable Map<Object, DerivedCache.Entry> derived;

  /** Whether this is data of the {@link DerivedCache}. */
  boolean isDerived;

  Storage(MemoryPool pool, long address, long bytes, int sizeClass) {
    this.pool = pool;
    this.address = address;
    this.bytes = bytes;
    this.sizeClass = sizeClass;
  }

  /** Returns a timestamp for {@link #isNewerThan} and {@link #isFromAnotherThreadSince}. */
  public static long mark() {
    return CREATED.get();
  }

  public boolean isNewerThan(long mark) {
    return serial > mark;
  }

  public boolean isFromAnotherThreadSince(long mark) {
    return serial > mark && creatorThread != Thread.currentThread().threadId();
  }

  public MemoryPool pool() {
    return pool;
  }

  /** Returns the address, for which a deferred storage must first get its memory. */
  public long address() {
    Consumer<Storage> pending = provider;
    if (pending != null) {
      pending.accept(this);
    }
    return address;
  }

  /** Tells whether this is from {@link MemoryPool#allocateLater}, and has no memory yet. */
  public boolean isDeferred() {
    return provider != null;
  }

  /** Gives a deferred storage the memory of a borrowed one, which must then not be closed. */
  public void takeOver(Storage block) {
    address = block.address;
    sizeClass = block.sizeClass;
    provider = null;
  }

  /** Adds a reference to a storage that the caller has pinned. */
  public void pinAgain() {
    REF_COUNT.incrementAndGet(this);
  }

  /** Sets the address of a {@link MemoryPool#placeholder}. */
  public void pointAt(long newAddress) {
    address = newAddress;
  }

  /** Says whose memory a placeholder points at, or null if nothing may be derived from it. */
  public void standFor(@Nullable Storage real) {
    origin = real == null ? null : real.origin();
  }

  /** Returns the storage that owns this memory and hears of all writes to it, if there is one. */
  public @Nullable Storage origin() {
    return sizeClass >= 0 ? this : origin;
  }

  /** Drops the data derived from this storage. Whatever writes to it calls this afterwards. */
  public void contentsChanged() {
    // Either this thread sees a new entry, or the thread that fills it sees the new contents.
    VarHandle.fullFence();
    Storage owner = origin();
    Map<Object, DerivedCache.Entry> entries = owner == null ? null : owner.derived;
    if (entries != null) {
      pool.derived().invalidate(entries);
    }
  }

  /** Returns a hold, in no scope, on a storage that the caller has pinned or borrowed. */
  public Hold newHold() {
    pinAgain();
    return pool.hold(this);
  }

  public long bytes() {
    return bytes;
  }

  int sizeClass() {
    return sizeClass;
  }

  /** Returns the version counter, which each in-place write increments. */
  public long version() {
    return version;
  }

  public void markWritten() {
    version++;
  }

  /** Returns the {@code MissedModes} of in-place writes, untyped to avoid a package cycle. */
  public @Nullable Object attachment() {
    return attachment;
  }

  public void setAttachment(@Nullable Object value) {
    attachment = value;
  }

  /** Marks this storage as having no memory, because only shapes are being traced. */
  public void markShapeOnly() {
    shapeOnly = true;
  }

  public boolean isShapeOnly() {
    return shapeOnly;
  }

  public boolean isShared() {
    return refCount > 1;
  }

  /** Increments the reference count and returns true, unless the memory is already freed. */
  boolean retain() {
    for (int count = refCount; count > 0; count = refCount) {
      if (REF_COUNT.compareAndSet(this, count, count + 1)) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether that was the last reference. */
  boolean decrementRefCount() {
    return REF_COUNT.decrementAndGet(this) == 0;
  }

  /** Drops the reference of a {@link Hold#pin} or a {@link MemoryPool#borrow}. */
  @Override
  public void close() {
    if (decrementRefCount()) {
      pool.recycle(this);
    }
  }
}
