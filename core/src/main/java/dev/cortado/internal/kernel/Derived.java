package dev.cortado.internal.kernel;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Data that a kernel computes from its weights and would like to keep between launches, such as
 * packed panels. A kernel asks at each launch, and must give the same bits with and without it.
 */
public final class Derived {
  private record Key(Object recipe, long bytes, List<Source> sources) {}

  private record Source(Storage storage, long address, DType dtype, Shape shape, Strides strides) {}

  @SuppressWarnings("ArrayRecordComponent") // A private copy, compared by value.
  private record Strides(long[] values) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Strides strides && Arrays.equals(values, strides.values);
    }

    @Override
    public int hashCode() {
      return Arrays.hashCode(values);
    }
  }

  private Derived() {}

  /**
   * Returns the kept data, which the caller must close, or null if it is not worth keeping yet or
   * there is no room for it.
   *
   * @param recipe a value that stands for all that the data depends on besides the sources
   * @param sources inputs of the running kernel
   * @param fill computes the data at an address
   */
  public static @Nullable Storage find(
      Object recipe, List<View> sources, long bytes, LongConsumer fill) {
    return findIfPossible(
        recipe,
        sources,
        bytes,
        address -> {
          fill.accept(address);
          return true;
        });
  }

  /** Like {@link #find}, for data that not all values have: its fill then returns false. */
  public static @Nullable Storage findIfPossible(
      Object recipe, List<View> sources, long bytes, LongPredicate fill) {
    List<Storage> storages = new ArrayList<>(sources.size());
    List<Source> described = new ArrayList<>(sources.size());
    for (View view : sources) {
      Storage storage = view.hold().storage().origin();
      if (storage == null) {
        return null;
      }
      storages.add(storage);
      Strides strides = new Strides(view.strides());
      described.add(new Source(storage, view.address(), view.dtype(), view.shape(), strides));
    }
    Key key = new Key(recipe, bytes, described);
    return storages.getFirst().pool().derived().find(key, storages, bytes, fill);
  }

  /** Like {@link #find}, but data that is not kept is computed for this launch alone. */
  public static Storage findOrCompute(
      Object recipe, List<View> sources, long bytes, LongConsumer fill) {
    Storage kept = find(recipe, sources, bytes, fill);
    if (kept != null) {
      return kept;
    }
    Storage scratch = sources.getFirst().hold().storage().pool().borrow(bytes);
    try {
      fill.accept(scratch.address());
      return scratch;
    } catch (RuntimeException | Error e) {
      scratch.close();
      throw e;
    }
  }
}
