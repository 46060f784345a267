package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Typed, range-checked access to a node's attributes, which are stored as Long, Double, String,
 * long[] or any class for {@link #get}. It records which were read, so that none is silently
 * ignored. An attribute that is read without a fallback is required, but a list may be absent.
 */
public class Attributes {
  protected static final int MAX_RANK = 32;

  private final Node node;

  /** Concurrent, because a user's operator may read attributes while it runs. */
  private final Set<String> read = ConcurrentHashMap.newKeySet();

  public Attributes(Node node) {
    this.node = node;
    read.addAll(List.of(ImportedGraph.CAPTURES, ImportedGraph.METADATA));
  }

  public Node node() {
    return node;
  }

  public boolean has(String name) {
    return value(name) != null;
  }

  /** Like {@link #has}, but the attribute must still be read. */
  public boolean isPresent(String name) {
    return stored(name) != null;
  }

  /** Accepts attributes whose values cannot change the result. */
  public void ignore(String... names) {
    read.addAll(List.of(names));
  }

  public <T> T get(String name, Class<T> type) {
    Object value = value(name);
    if (value == null) {
      throw new CortadoException("the attribute '" + name + "' is missing");
    } else if (!type.isInstance(value)) {
      throw invalid(name, "a value of the type " + type.getSimpleName());
    }
    return type.cast(value);
  }

  public boolean flag(String name, boolean fallback) {
    return has(name) ? inRange(name, integer(name), 0, 1) == 1 : fallback;
  }

  /** Returns one of the options, of which the first is the default. */
  public String choice(String name, String... options) {
    return has(name) ? requiredChoice(name, options) : options[0];
  }

  public String requiredChoice(String name, String... options) {
    String text = get(name, String.class);
    require(List.of(options).contains(text), name, "one of " + String.join(", ", options));
    return text;
  }

  public long integer(String name) {
    return get(name, Long.class);
  }

  public long integer(String name, long fallback) {
    return has(name) ? integer(name) : fallback;
  }

  /** Returns a size or a count, which is at least 1. */
  public int size(String name) {
    return inRange(name, integer(name), 1, Integer.MAX_VALUE);
  }

  public int size(String name, int fallback) {
    return has(name) ? size(name) : fallback;
  }

  public int axis(String name) {
    return inRange(name, integer(name), -MAX_RANK, MAX_RANK);
  }

  public int axis(String name, int fallback) {
    return has(name) ? axis(name) : fallback;
  }

  public double number(String name) {
    return get(name, Double.class);
  }

  public double number(String name, double fallback) {
    return has(name) ? number(name) : fallback;
  }

  public double fraction(String name, double fallback) {
    double value = number(name, fallback);
    require(value >= 0 && value <= 1, name, "0 to 1");
    return value;
  }

  public long[] integers(String name) {
    return has(name) ? get(name, long[].class).clone() : new long[0];
  }

  public double[] numbers(String name) {
    return has(name) ? get(name, double[].class).clone() : new double[0];
  }

  public long[] sizes(String name, long min) {
    return Arrays.stream(integers(name))
        .map(n -> inRange(name, n, min, Integer.MAX_VALUE))
        .toArray();
  }

  public int[] axes(String name) {
    return Arrays.stream(integers(name))
        .mapToInt(n -> inRange(name, n, -MAX_RANK, MAX_RANK))
        .toArray();
  }

  public void require(boolean valid, String name, String expected) {
    if (!valid) {
      throw invalid(name, expected);
    }
  }

  public CortadoException invalid(String name, String expected) {
    String shown = show(node.attributes().get(name));
    return new CortadoException(
        "'%s' is %s; expected %s".formatted(name, FileErrors.quote(shown), expected));
  }

  /** Returns an attribute's value as text. */
  public static String show(@Nullable Object value) {
    return switch (value) {
      case null -> "None";
      case long[] list -> Arrays.toString(list);
      case double[] list -> Arrays.toString(list);
      case Object[] list -> Arrays.toString(list);
      case NDArray array -> array.dtype() + " " + array.shape();
      case ImportedGraph _ -> "a graph";
      default -> value.toString();
    };
  }

  /** Returns the stored value, and marks it as read. */
  protected final @Nullable Object value(String name) {
    read.add(name);
    return stored(name);
  }

  protected @Nullable Object stored(String name) {
    return node.attributes().get(name);
  }

  protected List<String> unread() {
    return node.attributes().keySet().stream().filter(n -> !read.contains(n) && has(n)).toList();
  }

  private int inRange(String name, long value, long min, long max) {
    require(value >= min && value <= max, name, min + " to " + max);
    return (int) value;
  }
}
