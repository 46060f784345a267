package dev.cortado.examples.ratings;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;

/** A rating as a file has it. */
public record Event(String user, String item, double rating, double time) {
  /**
   * Ratings of the same moment tend to be listed by item. A checksum orders them instead, so that a
   * model cannot score by learning the order of the file.
   */
  private static final Comparator<Event> BY_TIME =
      Comparator.comparingDouble(Event::time).thenComparingLong(Event::checksum);

  /** Returns each user's events in order of time, and the users in order of name. */
  static List<List<Event>> byUser(List<Event> events) {
    Map<String, List<Event>> byUser = new TreeMap<>();
    events.forEach(event -> byUser.computeIfAbsent(event.user, _ -> new ArrayList<>()).add(event));
    return byUser.values().stream().map(some -> some.stream().sorted(BY_TIME).toList()).toList();
  }

  private long checksum() {
    CRC32 checksum = new CRC32();
    checksum.update((user + "\n" + item).getBytes(StandardCharsets.UTF_8));
    return checksum.getValue();
  }
}
