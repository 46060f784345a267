package dev.cortado.io.internal.pickle;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** The values of a pickle, beside String, Boolean, Long, BigInteger and Double. */
public final class Pickled {
  private Pickled() {}

  /** The values whose content does not matter to a reader of tensors. */
  public enum Opaque {
    NONE,
    BYTES,
    DEVICE
  }

  /**
   * A list, tuple or set. Containers may hold themselves, or one value a billion times through
   * shared parts, so they are classes that compare, hash and print by identity.
   */
  public static final class Sequence {
    public final List<Object> items;

    Sequence(List<Object> items) {
      this.items = items;
    }
  }

  /** A dict. Its keys are never hashed, so a file cannot make them collide. */
  public static final class Dict {
    public final List<Object> keys = new ArrayList<>();
    public final List<Object> values = new ArrayList<>();

    void put(Object key, Object value) {
      keys.add(key);
      values.add(value);
    }
  }

  /** An allowed name, such as {@code torch.FloatStorage}. */
  record Global(String name) {}

  /** A block of {@code count} values, of PyTorch's type of this name, that the file has by key. */
  public record Storage(String key, String type, long count) {}

  /** A view of a storage, which may be as another type. Offset and strides count its values. */
  public record Tensor(
      Storage storage, String type, long offset, List<Long> sizes, List<Long> strides) {}

  /** Casts a value; {@code what} says what it is for. */
  public static <T> T as(Class<T> type, Object value, String what) throws IOException {
    if (!type.isInstance(value)) {
      throw damaged(what + " is of the wrong kind");
    }
    return type.cast(value);
  }

  static IOException damaged(String fault) {
    return new IOException("it is damaged: in its pickle, " + fault);
  }
}
