package dev.cortado.io.internal.onnx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Makes a model fail before any work if a size is not one for which it is known to be right. */
final class InputGuards {
  static final String ORIGIN = "inputs";

  private final Nodes nodes;
  private final Map<String, Value> sizes = new HashMap<>();
  private final List<Value> inputs = new ArrayList<>();

  InputGuards(Nodes nodes, Request request, Map<String, Domain> domains) {
    this.nodes = nodes;
    nodes.setOrigin(new Nodes.Origin(ORIGIN, List.of()));
    for (Request.Input input : request.inputs()) {
      Value value = nodes.leaf(input.example().dtype(), new Leaf.Input(inputs.size()));
      inputs.add(value);
      input
          .axes()
          .forEach(
              (axis, name) -> {
                Value size = nodes.sizes(value, axis, axis + 1);
                Value earlier = sizes.putIfAbsent(name, size);
                if (earlier == null) {
                  requireWithin(name, size, Objects.requireNonNull(domains.get(name)));
                } else {
                  // Runtimes do not compare axes of one name, and one of size 1 would broadcast.
                  nodes.require(
                      nodes.compare("Equal", size, earlier),
                      "the axes '%s' must have one size".formatted(name));
                }
              });
    }
    inputs.replaceAll(input -> nodes.after(nodes.checks(), input));
    // A table is read at a size that has passed.
    sizes.replaceAll((_, size) -> nodes.after(nodes.checks(), size));
  }

  Value input(int number) {
    return inputs.get(number);
  }

  /** Returns the size of a dynamic axis, as a vector of one int64. */
  Value size(String axis) {
    return Objects.requireNonNull(sizes.get(axis));
  }

  private void requireWithin(String name, Value size, Domain domain) {
    String complaint = "axis '%s' was exported for sizes %s".formatted(name, domain);
    if (domain.least() > 0) {
      nodes.require(nodes.compare("GreaterOrEqual", size, nodes.longs(domain.least())), complaint);
    }
    if (domain.isBounded()) {
      nodes.require(nodes.compare("LessOrEqual", size, nodes.longs(domain.most())), complaint);
    }
    if (!domain.gaps().isEmpty()) {
      long[] gaps = domain.gaps().stream().mapToLong(gap -> gap + domain.least()).toArray();
      nodes.require(nodes.add("Not", nodes.compare("Equal", size, nodes.longs(gaps))), complaint);
    }
  }
}
