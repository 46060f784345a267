package dev.cortado.io;

import dev.cortado.NDArray;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import java.util.LinkedHashMap;
import java.util.Map;

/** Layers that only hold weights, so that the weights can have dotted names. */
final class WeightTree extends Layer {
  final Map<String, WeightTree> branches = new LinkedHashMap<>();
  final Map<String, Parameter> leaves = new LinkedHashMap<>();

  /** Returns a new buffer, which only a layer can create. */
  static Parameter newBuffer(NDArray array) {
    return new WeightTree().buffer("buffer", array);
  }

  void add(String name, Parameter weight) {
    int dot = name.indexOf('.');
    if (dot < 0) {
      leaves.put(name, parameter(name, weight));
    } else {
      branches
          .computeIfAbsent(name.substring(0, dot), first -> child(first, new WeightTree()))
          .add(name.substring(dot + 1), weight);
    }
  }
}
