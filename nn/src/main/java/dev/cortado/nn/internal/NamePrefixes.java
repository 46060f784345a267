package dev.cortado.nn.internal;

import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Removes a prefix from dotted names, and finds the prefix by which two sets of names differ. */
public final class NamePrefixes {
  /** Bounds the work on a hostile name that is all dots. */
  private static final int MAX_PREFIX_LENGTH = 160;

  private record Match(String prefix, int count) {}

  private NamePrefixes() {}

  /** Returns a prefix with its final dot. The empty prefix stays empty. */
  public static String dotted(String prefix) {
    return prefix.isEmpty() || prefix.endsWith(".") ? prefix : prefix + ".";
  }

  /** Returns the entries whose names start with a prefix, without it. */
  public static <T> Map<String, T> strip(Map<String, T> named, String prefix) {
    Map<String, T> inner = new LinkedHashMap<>();
    for (Map.Entry<String, T> entry : named.entrySet()) {
      if (entry.getKey().startsWith(prefix)) {
        inner.put(entry.getKey().substring(prefix.length()), entry.getValue());
      }
    }
    return inner;
  }

  /** Explains that none of the wanted names is found under a prefix. */
  public static String nothingUnder(String prefix, Set<String> wanted, Set<String> found) {
    Match match = best(found, wanted);
    long bare = wanted.stream().filter(found::contains).count();
    String advice;
    if (bare > 0 && bare >= match.count()) {
      advice = " " + bare + " of them are there with no prefix.";
    } else {
      advice = advice(wanted, found, 0);
    }
    if (advice.isEmpty()) {
      advice =
          " Wanted: %s. Found: %s."
              .formatted(
                  StateFit.firstFew(wanted), found.isEmpty() ? "none" : StateFit.firstFew(found));
    }
    return "none of the layer's names is under the prefix \"%s\".%s"
        .formatted(StateFit.shorten(prefix), advice);
  }

  /**
   * Returns a sentence, after a space, on the prefix that would make more names fit than do now. It
   * is empty if there is none.
   */
  static String advice(Collection<String> missing, Collection<String> unexpected, int fitting) {
    Match inState = best(unexpected, missing);
    Match inLayer = best(missing, unexpected);
    if (inState.count() > fitting && inState.count() >= inLayer.count()) {
      return " %d of the %d missing names are there under the prefix \"%s\"; load them with Layer.loadUnder or Weights.under."
          .formatted(inState.count(), missing.size(), inState.prefix());
    }
    if (inLayer.count() > fitting) {
      return " %d of the saved names lack the prefix \"%s\"; load them into namedLayers().get(\"%2$s\")."
          .formatted(inLayer.count(), inLayer.prefix());
    }
    return "";
  }

  /** Finds the prefix, without its dot, that turns the most short names into long ones. */
  private static Match best(Collection<String> longNames, Collection<String> shortNames) {
    Set<String> suffixes = new HashSet<>(shortNames);
    Map<String, Integer> counts = new LinkedHashMap<>();
    Match best = new Match("", 0);
    for (String name : longNames) {
      for (int dot = name.indexOf('.');
          dot >= 0 && dot < MAX_PREFIX_LENGTH;
          dot = name.indexOf('.', dot + 1)) {
        if (suffixes.contains(name.substring(dot + 1))) {
          String prefix = name.substring(0, dot);
          int count = counts.merge(prefix, 1, Integer::sum);
          if (count > best.count()) {
            best = new Match(prefix, count);
          }
        }
      }
    }
    return best;
  }
}
