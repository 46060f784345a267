package dev.cortado.nn;

import dev.cortado.internal.check.Arguments;

/**
 * Holds layers by name, for a parent that calls them itself, like PyTorch's ModuleDict. {@link
 * #namedChildren} lists them in the order in which they were added.
 *
 * {@snippet :
 * final LayerMap heads = child("heads", new LayerMap());
 * final Linear topic = heads.put("topic", new Linear(64, 10));  // "heads.topic.weight"
 * }
 */
public final class LayerMap extends Layer {
  /** Creates an empty container. */
  public LayerMap() {}

  /** Adds a layer under a new name that has no dot, and returns it. */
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

  /** Returns the layer of this name, which must be of this class. */
  public <L extends Layer> L get(String name, Class<L> type) {
    Arguments.notNull("LayerMap.get", "type", type);
    Layer layer = get(name);
    if (!type.isInstance(layer)) {
      throw Arguments.invalid("LayerMap.get", name, layer.label(), type.getSimpleName());
    }
    return type.cast(layer);
  }
}
