package dev.cortado.ops;

import static dev.cortado.internal.array.Array.viewOf;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys and values that one causal attention layer has seen, for decoding step by step. They are
 * written in place, and their number is itself an array, so one capture of a compiled step serves
 * every position.
 *
 * {@snippet :
 * KeyValueCache cache = KeyValueCache.allocate(Shape.of(1, 4, 512, 64), DType.FLOAT32, Device.cpu());
 * NDArray y = cache.attend(query, key, value); // each (1, 4, L, 64), for the next L positions
 * }
 *
 * <p>Like any array, a cache belongs to the scope that it was made in. One thread at a time may use
 * it.
 */
public final class KeyValueCache {
  private static final String NAME = "KeyValueCache";

  // The free positions hold zeros, so the kernel that adds at indices can write there.
  private final NDArray keys;
  private final NDArray values;
  private final NDArray length;

  private KeyValueCache(NDArray keys, NDArray values, NDArray length) {
    this.keys = keys;
    this.values = values;
    this.length = length;
  }

  /** Returns an empty cache whose keys and values each have the shape (N, heads, capacity, E). */
  public static KeyValueCache allocate(Shape shape, DType dtype, Device device) {
    Arguments.notNull(NAME, "shape", shape);
    Arguments.notNull(NAME, "dtype", dtype);
    Arguments.notNull(NAME, "device", device);
    Arguments.require(shape.rank() == 4, NAME, "the shape", shape, "(N, heads, capacity, E)");
    Arguments.require(dtype.isFloat(), NAME, "the type", dtype, "a float type");
    return new KeyValueCache(
        NDArray.zeros(shape, dtype, device),
        NDArray.zeros(shape, dtype, device),
        NDArray.zeros(Shape.of(), DType.INT64, device));
  }

  /**
   * Returns a cache on the {@link #arrays} of another, which it shares. A compiled step that takes
   * them as inputs serves every cache of that shape.
   */
  public static KeyValueCache of(List<NDArray> arrays) {
    Arguments.noNulls(NAME + ".of", "arrays", arrays);
    if (arrays.size() != 3
        || arrays.get(0).rank() != 4
        || !arrays.get(0).shape().equals(arrays.get(1).shape())
        || arrays.get(0).dtype() != arrays.get(1).dtype()
        || arrays.get(2).rank() != 0
        || arrays.get(2).dtype() != DType.INT64
        || !arrays.stream().allMatch(NDArray::isContiguous)) {
      List<String> given = arrays.stream().map(each -> each.dtype() + " " + each.shape()).toList();
      throw Arguments.invalid(NAME + ".of", "the list", given, "the arrays() of a cache");
    }
    return new KeyValueCache(arrays.get(0), arrays.get(1), arrays.get(2));
  }

  /**
   * Returns the cache's own arrays: the keys and the values, which are 0 past the length, and the
   * length as a 0-d int64.
   */
  public List<NDArray> arrays() {
    return List.of(keys, values, length);
  }

  /** Returns how many positions fit. */
  public long capacity() {
    return keys.size(2);
  }

  /** Reads how many positions are filled. A compiled step uses {@link #nextPositions} instead. */
  public long length() {
    return length.toLongArray()[0];
  }

  /** Returns the positions that the next keys will take, as int64 (count), for their encoding. */
  public NDArray nextPositions(long count) {
    Arguments.atLeast(NAME + ".nextPositions", "count", count, 0);
    return Scopes.keeping(() -> Factories.arange(count, length.device()).add(length));
  }

  /**
   * Appends the keys and values (N, heads, L, E) of L new positions, and lets the query of each
   * attend to itself and to all earlier ones. The queries may have a multiple of the heads, as in
   * {@link Attention#groupedScaledDotProduct}.
   *
   * @throws CortadoException if they do not fit, in which case the cache is unchanged
   */
  public NDArray attend(NDArray query, NDArray key, NDArray value) {
    return attend(query, key, value, AttentionMask.none());
  }

  /** Attends with a further mask, such as for padding, on scores (N, heads, L, capacity). */
  public NDArray attend(NDArray query, NDArray key, NDArray value, AttentionMask mask) {
    return appendAndAttend(query, key, value, mask, null);
  }

  /** Attends with a given scale. */
  public NDArray attend(
      NDArray query, NDArray key, NDArray value, AttentionMask mask, double scale) {
    return appendAndAttend(query, key, value, mask, scale);
  }

  /** Forgets all but the first positions; 0 empties the cache. */
  public void truncate(long newLength) {
    long filled = length();
    Arguments.require(
        newLength >= 0 && newLength <= filled,
        NAME + ".truncate",
        "the length",
        newLength,
        "0 to " + filled);
    try (var _ = Scope.open()) {
      keys.slice(2, newLength, filled).fill(0);
      values.slice(2, newLength, filled).fill(0);
      length.fill(newLength);
    }
  }

  /** Returns a copy with another capacity, which must hold the filled positions. */
  public KeyValueCache withCapacity(long capacity) {
    long filled = length();
    Arguments.atLeast(NAME + ".withCapacity", "capacity", capacity, filled);
    var copy = allocate(Shapes.withSize(keys.shape(), 2, capacity), keys.dtype(), keys.device());
    try (var _ = Scope.open()) {
      copy.keys.slice(2, 0, filled).assign(keys.slice(2, 0, filled));
      copy.values.slice(2, 0, filled).assign(values.slice(2, 0, filled));
      copy.length.assign(length);
    }
    return copy;
  }

  private NDArray appendAndAttend(
      NDArray query, NDArray key, NDArray value, AttentionMask mask, @Nullable Double scale) {
    checkStep(query, key, value, mask);
    long count = key.size(2);
    return Scopes.keeping(
        () -> {
          OperatorChecks.everywhere(
              length.le(capacity() - count),
              "%s: no room for %d more of its %d positions; grow it with withCapacity(), or truncate() it"
                  .formatted(NAME, count, capacity()));
          NDArray positions = nextPositions(count).unsqueeze(1).broadcastTo(key.shape());
          NDArray attended;
          try {
            writeAt(positions, key, keys);
            writeAt(positions, value, values);
            AttentionMask causal = AttentionMask.causal(length).and(mask);
            attended = Attention.attendInGroups(query, keys, values, causal, 0, scale);
          } catch (CortadoException e) {
            clearFreePositions();
            throw e;
          }
          length.addInPlace(count);
          return attended;
        });
  }

  private static void writeAt(NDArray positions, NDArray source, NDArray target) {
    Launch.run(
        new Kernel.ScatterAdd(
            viewOf(source.to(target.dtype())), 2, viewOf(positions), viewOf(target)));
    viewOf(target).hold().storage().markWritten();
  }

  /** Undoes a write. Subtracting it would not do, since padding may be infinite or NaN. */
  private void clearFreePositions() {
    NDArray free = Factories.arange(capacity(), length.device()).ge(length).unsqueeze(1);
    keys.assign(keys.maskedFill(free, 0));
    values.assign(values.maskedFill(free, 0));
  }

  private void checkStep(NDArray query, NDArray key, NDArray value, AttentionMask mask) {
    Arguments.notNull(NAME, "query", query);
    Arguments.notNull(NAME, "key", key);
    Arguments.notNull(NAME, "value", value);
    Arguments.notNull(NAME, "mask", mask);
    if (query.rank() != 4
        || !key.shape().equals(Shapes.withSize(keys.shape(), 2, query.size(2)))
        || !value.shape().equals(key.shape())) {
      throw new CortadoException(
          "%s: got a query of shape %s, a key of shape %s and a value of shape %s; expected four axes, one length L, and a key and a value of shape (%d, %d, L, %d)"
              .formatted(
                  NAME,
                  query.shape(),
                  key.shape(),
                  value.shape(),
                  keys.size(0),
                  keys.size(1),
                  keys.size(3)));
    }
    if (ThreadState.current().records()
        && Stream.of(query, key, value).anyMatch(NDArray::requiresGrad)) {
      throw new CortadoException(
          NAME
              + ": the tape cannot record a write in place, and an input requires a gradient; train on whole sequences without a cache, or decode inside Autograd.pause()");
    }
  }
}
