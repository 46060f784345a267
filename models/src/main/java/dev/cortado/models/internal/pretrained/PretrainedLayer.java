package dev.cortado.models.internal.pretrained;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerMap;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.RmsNorm;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/**
 * A layer whose parts are pulled from weights and registered under the same names, so that its
 * state is again a file of that architecture. A dotted name registers a part in nested containers.
 */
public abstract class PretrainedLayer extends Layer {
  private final Map<String, LayerMap> containers = new HashMap<>();

  /** Registers a child under a dotted name. */
  protected final <L extends Layer> L nested(String name, L layer) {
    int dot = name.lastIndexOf('.');
    if (dot < 0) {
      return child(name, layer);
    }
    String parent = name.substring(0, dot);
    LayerMap container = containers.get(parent);
    if (container == null) {
      container = nested(parent, new LayerMap());
      containers.put(parent, container);
    }
    return container.put(name.substring(dot + 1), layer);
  }

  /** Builds a child from the weights under its name. */
  protected final <L extends Layer> L part(Weights w, String name, Function<Weights, L> build) {
    return nested(name, build.apply(w.under(name)));
  }

  /** Builds the children {@code name.0}, {@code name.1} and so on. */
  protected final <L extends Layer> LayerList<L> stack(
      Weights w, String name, int count, Function<Weights, L> build) {
    return nested(name, LayerList.of(count, i -> build.apply(w.under(name + "." + i))));
  }

  protected final Linear linear(Weights w, String name, long inputs, long outputs) {
    return linear(w, name, inputs, outputs, true);
  }

  protected final Linear linear(Weights w, String name, long inputs, long outputs, boolean bias) {
    return nested(
        name,
        new Linear(
            w.parameter(name + ".weight", outputs, inputs),
            bias ? w.parameter(name + ".bias", outputs) : null));
  }

  /** As in {@code transformers}, a stored head that differs from the table is used, tied or not. */
  protected static Parameter headWeight(Weights w, String name, Parameter table, boolean tied) {
    if (tied && !w.has(name)) {
      return table;
    }
    if (w.isQuantized(name) || table.isQuantized()) {
      return w.parameter(name, table.data().shape().toArray());
    }
    try (var _ = Scope.open()) {
      NDArray stored = w.read(name, table.data().shape().toArray());
      return tied && stored.eq(table.data()).all().item() != 0 ? table : Parameter.of(stored);
    }
  }

  protected final Embedding embedding(Weights w, String name, long count, long size) {
    return nested(name, new Embedding(w.parameter(name + ".weight", count, size)));
  }

  /** Returns a table's first rows, such as the vectors of positions, as a view if it can be one. */
  protected static NDArray firstRows(Embedding table, long count) {
    NDArray weight = table.weight().data();
    QuantizedWeight quantized = QuantizedWeight.of(weight);
    return quantized == null
        ? weight.slice(0, 0, count)
        : quantized.slice(0, count).values(weight.dtype());
  }

  protected final LayerNorm layerNorm(Weights w, String name, long size, double epsilon) {
    w.checkShape(name + ".weight", size);
    return nested(name, w.under(name).load(LayerNorm.builder(size).epsilon(epsilon).build()));
  }

  protected final RmsNorm rmsNorm(Weights w, String name, long size, double epsilon) {
    w.checkShape(name + ".weight", size);
    return nested(name, w.under(name).load(RmsNorm.builder(size).epsilon(epsilon).build()));
  }
}
