package dev.cortado.examples.ratings;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The users or the items that a model knows, each with its index. */
public final class Ids {
  /** The index of all that are not known. It also stands before a user's first item. */
  static final int NONE = 0;

  private final List<String> names;
  private final Map<String, Integer> indices = new HashMap<>();

  private Ids(List<String> names) {
    this.names = names;
    for (int i = 0; i < names.size(); i++) {
      indices.putIfAbsent(names.get(i), i + 1);
    }
  }

  static Ids of(Stream<String> names) {
    return new Ids(names.distinct().sorted().toList());
  }

  /** Reads what {@link #toString} wrote, in its order. */
  public static Ids parse(String names) {
    return new Ids(names.lines().toList());
  }

  /** Returns the number of indices, which is one more than that of the names. */
  public int size() {
    return names.size() + 1;
  }

  int indexOf(String name) {
    return indices.getOrDefault(name, NONE);
  }

  String name(int index) {
    return names.get(index - 1);
  }

  /** Returns the names from index 1 on, one to a line. */
  @Override
  public String toString() {
    return String.join("\n", names);
  }
}
