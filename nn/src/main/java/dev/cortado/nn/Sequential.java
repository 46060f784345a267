package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import java.util.ArrayList;
import java.util.List;
import java.util.SequencedMap;

/**
 * Layers that run one after another. With none, it returns its input.
 *
 * {@snippet :
 * Sequential model =
 *     new Sequential(new Linear(784, 512), Activation.relu(), new Linear(512, 10));
 * }
 */
public final class Sequential extends UnaryLayer {
  private final List<UnaryLayer> layers = new ArrayList<>();

  /** Names the layers by position, so that parameters are "0.weight" and so on. */
  public Sequential(UnaryLayer... layers) {
    this(List.of(Arguments.noNulls("Sequential", "layers", layers)));
  }

  /** Names the layers by position, so that parameters are "0.weight" and so on. */
  public Sequential(List<? extends UnaryLayer> layers) {
    this.layers.addAll(numberedChildren(layers));
  }

  /** Names the layers by their keys, and runs them in the map's order. */
  public Sequential(SequencedMap<String, ? extends UnaryLayer> layers) {
    Arguments.noNulls("Sequential", "layers", layers);
    layers.forEach((name, layer) -> this.layers.add(child(name, layer)));
  }

  /** Passes {@code x} through each layer in turn. */
  @Override
  @SuppressWarnings("ReferenceEquality") // A layer may return its input.
  public NDArray forward(NDArray x) {
    NDArray y = x;
    boolean unseen = false;
    for (int index = 0; index < layers.size(); index++) {
      UnaryLayer layer = layers.get(index);
      NDArray next = layer.forward(y);
      SummaryTable.recordOutput(this, index, next);
      boolean builtIn = isBuiltIn(layer);
      if (builtIn && unseen && next != y) {
        y.release();
      }
      unseen = builtIn && (unseen || next != y);
      y = next;
    }
    return y;
  }

  /** Tells whether a layer runs no user code, which might keep its input or its result. */
  private static boolean isBuiltIn(UnaryLayer layer) {
    return switch (layer) {
      case Linear linear -> linear.adapter() == null;
      case Activation activation -> activation.isBuiltIn;
      case Sequential inner -> inner.layers.stream().allMatch(Sequential::isBuiltIn);
      case Conv _, Norm _, Pool _, Upsample _, Flatten _, Prelu _, Embedding _ -> true;
      case Dropout _, ChannelDropout _, SinusoidalPositions _ -> true;
      default -> false;
    };
  }

  /** Returns the layer at a position; a negative one counts from the end. */
  public UnaryLayer get(int index) {
    return Arguments.element("Sequential.get", layers, index);
  }

  /** Returns the number of layers. */
  public int size() {
    return layers.size();
  }
}
