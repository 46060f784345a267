package dev.cortado.examples.ratings;

import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** The users or the items that a model knows, each with its index. */
public final class Ids {
  /** The index of all that are not known. It also stands before a user's first item. */
  static final int NONE = 0;

  private final List<String> sorted;

  private Ids(List<String> sorted) {
    this.sorted = sorted;
  }

  static Ids of(Stream<String> names) {
    return new Ids(names.distinct().sorted().toList());
  }

  /** Reads what {@link #toString} wrote. */
  public static Ids parse(String names) {
    return of(names.lines());
  }

  /** Returns the number of indices, which is one more than that of the names. */
  public int size() {
    return sorted.size() + 1;
  }

  int indexOf(String name) {
    return Math.max(NONE, Collections.binarySearch(sorted, name) + 1);
  }

  String name(int index) {
    return sorted.get(index - 1);
  }

  /** Returns the names from index 1 on, one to a line. */
  @Override
  public String toString() {
    return String.join("\n", sorted);
  }
}
