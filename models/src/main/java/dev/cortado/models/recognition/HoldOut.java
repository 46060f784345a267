package dev.cortado.models.recognition;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;

/** A division of samples into those that are held out and the rest. It depends on no seed. */
record HoldOut(List<Sample> held, List<Sample> rest) {
  /** Whole speakers may make the held-out part this many times its share. */
  private static final double MAX_EXCESS = 2;

  /** Holds out whole speakers if it can, and otherwise evenly spaced samples from the first on. */
  static HoldOut of(List<Sample> samples, double share) {
    Set<String> speakers = speakers(samples, share);
    HoldOut division = new HoldOut(new ArrayList<>(), new ArrayList<>());
    for (int i = 0; i < samples.size(); i++) {
      Sample sample = samples.get(i);
      // The small amount keeps 0.1 * 30 from falling short of 3.
      boolean isDue = share > 0 && i * share + 1e-9 >= division.held.size();
      boolean isHeld = speakers.isEmpty() ? isDue : speakers.contains(sample.speaker());
      (isHeld ? division.held : division.rest).add(sample);
    }
    return division;
  }

  /** Returns none if some speaker is unknown, or if all are too large to give the share. */
  private static Set<String> speakers(List<Sample> samples, double share) {
    Map<String, Long> counts =
        samples.stream().collect(groupingBy(Sample::speaker, TreeMap::new, counting()));
    if (counts.containsKey("")) {
      return Set.of();
    }
    double wanted = share * samples.size();
    double most = Math.min(MAX_EXCESS * wanted, samples.size() - 1);
    // Names often start with the sex or the dialect, so their hashes give the order.
    List<Map.Entry<String, Long>> order = new ArrayList<>(counts.entrySet());
    order.sort(comparing(count -> UUID.nameUUIDFromBytes(count.getKey().getBytes(UTF_8))));
    Set<String> chosen = new HashSet<>();
    long held = 0;
    for (Map.Entry<String, Long> count : order) {
      if (held < wanted && held + count.getValue() <= most) {
        chosen.add(count.getKey());
        held += count.getValue();
      }
    }
    return held * MAX_EXCESS >= wanted ? chosen : Set.of();
  }
}
