package dev.cortado.nn.internal;

import dev.cortado.NDArray;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Lets other modules quantize a {@code Parameter} in place, without a public method for it. */
public final class QuantizedParameters {
  /**
   * What a state adds to a weight's name for its codes, groups and columns. No layer has these
   * names otherwise, because a parameter has no children.
   */
  public static final List<String> SUFFIXES = List.of("", ".groups", ".columns");

  /** How an imported graph reads a weight, which no kind of layer tells. */
  public enum Role {
    /** Only as (outputs, inputs), or as a table of rows. */
    ROWS,
    /** Only as (inputs, outputs). Once it is quantized, it has the transposed shape. */
    TRANSPOSED,
    /** In some way that needs floats. */
    FLOATS
  }

  private static final Map<Object, Role> ROLES = Collections.synchronizedMap(new WeakHashMap<>());

  private static volatile @Nullable BiConsumer<Object, NDArray> replacer;

  private QuantizedParameters() {}

  /** Called once by {@code Parameter}, which this package must not import. */
  public static void install(BiConsumer<Object, NDArray> implementation) {
    replacer = implementation;
  }

  /**
   * Gives a parameter new floats, or a quantized weight's stand-in. It stays as frozen as it was,
   * and loses its gradient. The old arrays are not released.
   */
  public static void replace(Object parameter, NDArray data) {
    Objects.requireNonNull(replacer).accept(parameter, data);
  }

  /** Records the role of an imported parameter. */
  public static void setRole(Object parameter, Role role) {
    ROLES.put(parameter, role);
  }

  /** Returns the role of an imported parameter, or null for any other. */
  public static @Nullable Role roleOf(Object parameter) {
    return ROLES.get(parameter);
  }

  /** Returns the name of the weight that an array is part of, which is its own for most. */
  public static String weightOf(String array) {
    return array.replaceFirst("\\.(groups|columns)$", "");
  }

  /** Returns the names of a quantized weight's arrays. */
  public static List<String> names(String weight) {
    return SUFFIXES.stream().map(weight::concat).toList();
  }
}
