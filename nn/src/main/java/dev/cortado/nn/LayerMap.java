package dev.cortado.nn;

import dev.cortado.internal.check.Arguments;

/** Holds layers by name, for a parent that calls them itself, like PyTorch's ModuleDict. */
public final class LayerMap extends Layer {
  /** Creates an empty container. */
  public LayerMap() {}

  /** Adds a layer under a new name, and returns it. */
  public <L extends Layer> L put(String name, L layer) {
    return child(name, layer);
  }

  /** Returns the layer of this name. */
  public Layer get(String name) {
    Layer layer = children().get(Arguments.notNull("LayerMap.get", "name", name));
    if (layer == null) {
      throw Arguments.invalid("LayerMap.get", "the name", name, "one of " + children().keySet());
    }
    return layer;
  }
}
