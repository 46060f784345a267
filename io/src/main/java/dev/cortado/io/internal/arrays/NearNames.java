package dev.cortado.io.internal.arrays;

import dev.cortado.io.internal.file.FileErrors;
import java.util.Collection;
import java.util.Comparator;
import java.util.stream.Collectors;

/** Suggests the names in a file that may have been meant by one that is not there. */
public final class NearNames {
  private static final int SUGGESTED = 3;

  private NearNames() {}

  /** Returns a clause that lists the nearest names. */
  public static String describe(String wanted, Collection<String> names) {
    if (names.isEmpty()) {
      return "it has no arrays at all";
    }
    return names.stream()
        .sorted(Comparator.comparingInt(name -> -sharedEnds(wanted, name)))
        .limit(SUGGESTED)
        .map(FileErrors::quote)
        .collect(Collectors.joining(", ", "the nearest are ", ""));
  }

  /** Names mostly differ in one place: a prefix, a layer's number or a misspelled word. */
  private static int sharedEnds(String a, String b) {
    int length = Math.min(a.length(), b.length());
    int start = 0;
    while (start < length && a.charAt(start) == b.charAt(start)) {
      start++;
    }
    int end = 0;
    while (end < length && a.charAt(a.length() - 1 - end) == b.charAt(b.length() - 1 - end)) {
      end++;
    }
    return Math.min(length, start + end);
  }
}
