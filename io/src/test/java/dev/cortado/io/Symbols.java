package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Writes symbol files for the tests. A node is "OPERATOR; name=value; ..." and its inputs. */
final class Symbols {
  private final List<String> nodes = new ArrayList<>();
  private final Map<String, Integer> places = new HashMap<>();

  private String graphAttributes = "{}";

  Symbols inNumpyMode() {
    graphAttributes = "{\"is_np_shape\": [\"int\", 1]}";
    return this;
  }

  /** Adds a node. An input that is not a node yet becomes a variable; "a:1" is a second output. */
  Symbols add(String name, String call, String... inputs) {
    List<String> parts = List.of(call.split("; ", -1));
    String attributes =
        parts.stream()
            .skip(1)
            .map(pair -> '"' + pair.replaceFirst("=", "\": \"") + '"')
            .collect(Collectors.joining(", "));
    String entries = entries(inputs);
    places.put(name, nodes.size());
    nodes.add(
        "{\"op\": \"%s\", \"name\": \"%s\", \"attrs\": {%s}, \"inputs\": %s}"
            .formatted(parts.getFirst(), name, attributes, entries));
    return this;
  }

  byte[] bytes(String... heads) {
    String entries = entries(heads);
    return "{\"nodes\": %s, \"heads\": %s, \"attrs\": %s}"
        .formatted(nodes, entries, graphAttributes)
        .getBytes(StandardCharsets.UTF_8);
  }

  MxnetModel load(String... heads) {
    return MxnetModel.load(bytes(heads));
  }

  /** Checks the shape, and the values to 1e-4, which is relative for those above 1. */
  static void assertClose(String what, NDArray actual, NDArray expected) {
    assertThat(actual.shape()).as(what).isEqualTo(expected.shape());
    double[] values = actual.toDoubleArray();
    double[] wanted = expected.toDoubleArray();
    for (int i = 0; i < values.length; i++) {
      assertThat(values[i])
          .as("%s, value %d", what, i)
          .isCloseTo(wanted[i], within(1e-4 * Math.max(1, Math.abs(wanted[i]))));
    }
  }

  private String entries(String... names) {
    List<String> entries = new ArrayList<>();
    for (String name : names) {
      String[] parts = (name + ":0").split(":", -1);
      if (!places.containsKey(parts[0])) {
        add(parts[0], "null");
      }
      entries.add("[" + places.get(parts[0]) + ", " + parts[1] + ", 0]");
    }
    return entries.toString();
  }
}
