package dev.cortado.io.internal.imported;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Hands out distinct names, in constant time however often a file repeats one. */
public final class NameSet {
  private final Set<String> taken = new HashSet<>();
  private final Map<String, Integer> repeats = new HashMap<>();

  public void reserve(String name) {
    taken.add(name);
  }

  /** Returns the name, or else the first of "name#2", "name#3" and so on that is free. */
  public String unique(String wanted) {
    String name = wanted;
    while (!taken.add(name)) {
      name = wanted + "#" + (repeats.merge(wanted, 1, Integer::sum) + 1);
    }
    return name;
  }
}
