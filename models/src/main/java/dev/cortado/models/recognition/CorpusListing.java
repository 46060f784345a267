package dev.cortado.models.recognition;

import dev.cortado.io.Subset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Collects the samples that a layout lists, by subset. */
final class CorpusListing {
  private final Map<Subset, List<Sample>> samples = new HashMap<>();

  void add(Subset subset, Sample sample) {
    in(subset).add(sample);
  }

  boolean isEmpty() {
    return samples.isEmpty();
  }

  Corpus toCorpus(List<String> leftOut) {
    return Corpus.of(in(Subset.TRAINING), in(Subset.VALIDATION), in(Subset.TEST), leftOut);
  }

  private List<Sample> in(Subset subset) {
    return samples.computeIfAbsent(subset, _ -> new ArrayList<>());
  }
}
