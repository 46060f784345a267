package dev.cortado.models.internal.pretrained;

import dev.cortado.internal.check.Arguments;
import dev.cortado.models.internal.config.Config;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** The names of a classifier's outputs, in a config.json. */
public final class Labels {
  private static final int MAX_COUNT = 1 << 22;

  private Labels() {}

  /** Returns the labels in the order of their ids. Unnamed ones are LABEL_0, LABEL_1 and so on. */
  public static List<String> of(Config config) {
    Config names = config.object("id2label");
    if (names.keys().isEmpty()) {
      int count = config.size("num_labels", 2);
      if (count > MAX_COUNT) {
        throw config.invalid("num_labels", "at most " + MAX_COUNT);
      }
      return IntStream.range(0, count).mapToObj(id -> "LABEL_" + id).toList();
    }
    // A model trained on classes without names may have numbers as labels.
    return IntStream.range(0, names.keys().size())
        .mapToObj(Integer::toString)
        .map(id -> names.value(id) instanceof Number number ? number.toString() : names.string(id))
        .toList();
  }

  /** Returns the config of a new head with these labels, which must be distinct. */
  public static Config with(String owner, Config config, List<String> labels) {
    Arguments.noNulls(owner, "labels", labels);
    Arguments.atLeast(owner, "the number of labels", labels.size(), 1);
    Map<String, String> names = new LinkedHashMap<>();
    Map<String, Integer> ids = new LinkedHashMap<>();
    Set<String> seen = new HashSet<>();
    for (String label : labels) {
      Arguments.require(seen.add(label), owner, "the label " + label, "repeated", "it only once");
      names.put(Integer.toString(ids.size()), label);
      ids.put(label, ids.size());
    }
    return config
        .with("id2label", names)
        .with("label2id", ids)
        .with("num_labels", null)
        .with("_num_labels", null)
        .with("problem_type", null);
  }
}
