package dev.cortado.nn;

import dev.cortado.internal.check.Arguments;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;

/**
 * A fixed list of layers named by position, like PyTorch's ModuleList.
 *
 * {@snippet :
 * final LayerList<Linear> heads = child("heads", LayerList.of(3, _ -> new Linear(64, 10)));
 * }
 *
 * @param <L> the type of the layers
 */
public final class LayerList<L extends Layer> extends Layer implements Iterable<L> {
  private final List<L> layers;

  /** Names the layers "0", "1" and so on. */
  public LayerList(List<? extends L> layers) {
    this.layers = numberedChildren(layers);
  }

  /** Creates {@code count} layers by calling a factory with each index. */
  public static <L extends Layer> LayerList<L> of(int count, IntFunction<? extends L> factory) {
    Arguments.notNull("LayerList.of", "factory", factory);
    Arguments.atLeast("LayerList.of", "count", count, 0);
    // The list grows as it is filled, so a factory can refuse a false count before it costs memory.
    List<L> layers = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      layers.add(factory.apply(index));
    }
    return new LayerList<>(layers);
  }

  /** Returns the layer at a position; a negative one counts from the end. */
  public L get(int index) {
    return Arguments.element("LayerList.get", layers, index);
  }

  /** Returns the number of layers. */
  public int size() {
    return layers.size();
  }

  @Override
  public Iterator<L> iterator() {
    return layers.iterator();
  }
}
