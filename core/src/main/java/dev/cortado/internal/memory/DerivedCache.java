package dev.cortado.internal.memory;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A pool's data that is computed from other storages, such as packed weights. It is kept until one
 * of its sources is written or freed, or the pool needs the memory. The pool's lock guards it.
 *
 * <p>Data is kept only once it has been asked for again with no write in between, which leaves out
 * activations and the weights of a model in training.
 */
public final class DerivedCache {
  /** The budget is this, or a quarter of the live bytes if that is more. */
  private static final long ALLOWANCE = 256L << 20;

  /** Bounds the entries of a storage that is read through ever new views. */
  private static final int MAX_ENTRIES_OF_SOURCE = 1024;

  /** Data that a write drops after fewer uses than this was not worth keeping. */
  private static final int PAYING_USES = 4;

  private static final int MAX_PATIENCE = 64;

  /** Data makes way for other data that was asked for this often while it lay unused. */
  private static final int IDLE_REQUESTS = 16;

  static final class Entry {
    private final Object key;
    private final List<Storage> sources;
    private @Nullable Storage data;
    private boolean filled;
    private boolean impossible;

    /** The requests since the last write, and how many of them go unanswered. */
    private long requests;

    private int patience = 1;

    /** The clock at the last use, or while there is no data, at the last attempt to make room. */
    private long time;

    private Entry(Object key, List<Storage> sources) {
      this.key = key;
      this.sources = sources;
    }
  }

  private final MemoryPool pool;
  private final Set<Entry> kept = new HashSet<>();
  private long clock;

  DerivedCache(MemoryPool pool) {
    this.pool = pool;
  }

  /**
   * Returns the data for a key, which the caller must close, or null if it is not kept.
   *
   * @param sources pinned storages of this pool, which the key must identify
   * @param fill computes the data at an address, on this thread and outside the lock. If it returns
   *     false, it is not tried again until a source changes.
   */
  public @Nullable Storage find(Object key, List<Storage> sources, long bytes, LongPredicate fill) {
    Entry entry;
    Storage data;
    synchronized (pool) {
      entry = entryOf(key, sources);
      entry.requests++;
      clock++;
      if (entry.data != null) {
        entry.time = clock;
        return entry.filled && entry.data.retain() ? entry.data : null;
      }
      data = entry.requests > entry.patience && !entry.impossible ? allocate(entry, bytes) : null;
      if (data == null) {
        return null;
      }
    }
    boolean filled = false;
    try {
      filled = fill.test(data.address());
      return filled ? data : null;
    } finally {
      finish(entry, data, filled);
    }
  }

  private Entry entryOf(Object key, List<Storage> sources) {
    Map<Object, Entry> known = sources.getFirst().derived;
    Entry entry = known == null ? null : known.get(key);
    if (entry != null) {
      return entry;
    }
    entry = new Entry(key, sources);
    entry.time = clock;
    for (Storage source : sources) {
      Map<Object, Entry> entries = source.derived;
      if (entries != null && entries.size() >= MAX_ENTRIES_OF_SOURCE) {
        forget(source);
      }
      entries = entries == null ? new HashMap<>(2) : entries;
      entries.put(key, entry);
      source.derived = entries;
    }
    return entry;
  }

  /** Returns memory with one reference for the entry and one for the caller, or null. */
  private @Nullable Storage allocate(Entry entry, long bytes) {
    Storage data = pool.tryBorrowDerived(bytes, ALLOWANCE);
    if (data != null && data.retain()) {
      entry.data = data;
      entry.time = clock;
      kept.add(entry);
    } else if (entry.requests % IDLE_REQUESTS == 0) {
      // Evicting the least recently used would keep nothing of a model beyond the budget.
      kept.stream().filter(other -> other.time < entry.time).toList().forEach(this::drop);
      entry.time = clock;
    }
    return data;
  }

  private void finish(Entry entry, Storage data, boolean filled) {
    synchronized (pool) {
      // A write during the fill has dropped the data, which then serves this one call.
      if (data.equals(entry.data)) {
        entry.filled = filled;
        if (!filled) {
          drop(entry);
          entry.impossible = true;
        }
      }
      if (!filled) {
        data.close();
      }
    }
  }

  /** Drops what was computed from a storage that has been written. */
  void invalidate(Map<Object, Entry> entries) {
    synchronized (pool) {
      for (Entry entry : entries.values()) {
        if (entry.data != null || entry.impossible) {
          boolean paid = entry.filled && entry.requests - entry.patience >= PAYING_USES;
          entry.patience = paid ? 1 : Math.min(MAX_PATIENCE, 2 * entry.patience);
        }
        drop(entry);
      }
    }
  }

  /** Removes the entries that have a storage among their sources. */
  void forget(Storage source) {
    Map<Object, Entry> entries = source.derived;
    if (entries == null) {
      return;
    }
    for (Entry entry : new ArrayList<>(entries.values())) {
      drop(entry);
      for (Storage other : entry.sources) {
        Map<Object, Entry> others = other.derived;
        if (others != null) {
          others.remove(entry.key);
        }
      }
    }
  }

  /** Drops all data. What a kernel is reading is freed when that kernel ends. */
  void clear() {
    new ArrayList<>(kept).forEach(this::drop);
  }

  private void drop(Entry entry) {
    Storage data = entry.data;
    entry.data = null;
    entry.filled = false;
    entry.impossible = false;
    entry.requests = 0;
    if (data != null) {
      kept.remove(entry);
      data.close();
    }
  }
}
