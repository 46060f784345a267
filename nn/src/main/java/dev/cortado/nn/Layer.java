package dev.cortado.nn;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Stateful;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.internal.BookkeepingScope;
import dev.cortado.nn.internal.LazyState;
import dev.cortado.nn.internal.NamePrefixes;
import dev.cortado.nn.internal.NamedArrays;
import dev.cortado.nn.internal.ParameterVersions;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.nn.internal.StateFit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A named tree of parameters, buffers and child layers. A subclass registers its parts as it is
 * built, and declares a {@code forward} method of any signature.
 *
 * {@snippet :
 * final class Classifier extends Layer {
 *   final Linear head = child("head", new Linear(64, 10));
 *   final Parameter gain = parameter("gain", NDArray.ones(10));
 *
 *   NDArray forward(NDArray x) {
 *     return head.forward(x).mul(gain.data());
 *   }
 * }
 * }
 *
 * <p>A layer outlives the scope that it was built in. Many threads may run it at once if none
 * modifies it.
 */
public abstract class Layer implements Stateful {
  private final Map<String, Parameter> ownParameters = new LinkedHashMap<>();
  private final Map<String, Layer> children = new LinkedHashMap<>();
  private volatile boolean frozen;

  /** Creates a layer with no parts. */
  protected Layer() {}

  /** Registers a child, whose names get the prefix {@code name + "."}, and returns it. */
  protected final <L extends Layer> L child(String name, L layer) {
    Arguments.notNull(label(), "layer", layer);
    checkNewName(name);
    checkNoCycle(name, layer);
    if (frozen) {
      layer.freeze();
    }
    children.put(name, layer);
    return layer;
  }

  /** Registers a trainable parameter on a float array's storage, like {@link Parameter#of}. */
  protected final Parameter parameter(String name, NDArray initial) {
    Arguments.notNull(label(), "initial", initial);
    return parameter(name, Parameter.of(initial));
  }

  /** Registers a parameter that may also belong to other layers, which ties them together. */
  protected final Parameter parameter(String name, Parameter parameter) {
    Arguments.notNull(label(), "parameter", parameter);
    checkNewName(name);
    if (frozen) {
      parameter.setFrozen(true);
    }
    ownParameters.put(name, parameter);
    return parameter;
  }

  /**
   * Registers state that is saved and loaded but never trained, such as a running mean. It has any
   * type, and shares the storage of a contiguous array.
   */
  protected final Parameter buffer(String name, NDArray initial) {
    Arguments.notNull(label(), "initial", initial);
    return parameter(name, Parameter.buffer(initial));
  }

  /**
   * Returns the parameters of the whole tree by dotted name, frozen ones included and buffers left
   * out. A tied parameter appears once, under its first name. The map is unmodifiable and holds no
   * copies.
   */
  public final Map<String, Parameter> parameters() {
    return distinctParts(false);
  }

  /**
   * Returns the buffers of the whole tree by dotted name, each once and not copied. They include
   * the arrays of quantized weights.
   */
  public final Map<String, Parameter> buffers() {
    return distinctParts(true);
  }

  /** Returns the direct children by name, in the order of registration. The map is unmodifiable. */
  public final Map<String, Layer> namedChildren() {
    return Collections.unmodifiableMap(new LinkedHashMap<>(children));
  }

  /**
   * Returns this layer, under the empty name, and its descendants by dotted name, parents first. A
   * shared layer appears once, under its first name. The map is unmodifiable.
   */
  public final Map<String, Layer> namedLayers() {
    Map<String, Layer> named = new LinkedHashMap<>();
    Set<Layer> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Map.Entry<String, Layer> node : tree().entrySet()) {
      String prefix = node.getKey();
      if (seen.add(node.getValue())) {
        named.put(prefix.substring(0, Math.max(0, prefix.length() - 1)), node.getValue());
      }
    }
    return Collections.unmodifiableMap(named);
  }

  private Map<String, Parameter> distinctParts(boolean buffers) {
    Map<String, Parameter> parts = buffers ? storedParts() : checkedParts();
    Set<Parameter> seen = new HashSet<>();
    parts.values().removeIf(part -> part.isBuffer() != buffers || !seen.add(part));
    return Collections.unmodifiableMap(parts);
  }

  /** Returns copies of all parameters and buffers, under all their names, outside every scope. */
  @Override
  public final Map<String, NDArray> state() {
    return NamedArrays.snapshot(dataOf(storedParts()));
  }

  /**
   * Copies values into the parameters and buffers, which keep their identity, type and device. A
   * tied parameter needs any one of its names, and takes the values under the last that is there. A
   * batch norm's {@code num_batches_tracked} may be absent, as it is from older PyTorch weights.
   *
   * @throws CortadoException with the first few missing, unexpected and wrongly shaped names, and
   *     any prefix that would fit, in which case nothing has changed
   */
  @Override
  public final void load(Map<String, NDArray> state) {
    Map<String, Parameter> targets = targetsOf(state);
    NamedArrays.load(label(), dataOf(targets), state);
    targets.values().forEach(ParameterVersions::advance);
  }

  @Override
  public final void checkLoad(Map<String, NDArray> state) {
    NamedArrays.checkFit(label(), dataOf(targetsOf(state)), state);
  }

  /**
   * Like {@link #load}, from the names under a prefix such as {@code "encoder"} or {@code
   * "module."}. Other names are ignored.
   */
  public final void loadUnder(Map<String, NDArray> state, String prefix) {
    load(under(label() + ".loadUnder", state, prefix));
  }

  /**
   * Loads the arrays whose names and shapes fit, and leaves the other parameters as they are.
   *
   * @throws CortadoException if nothing fits, or a quantized weight does not
   */
  public final LoadReport loadMatching(Map<String, NDArray> state) {
    String call = label() + ".loadMatching";
    Arguments.notNull(call, "state", state);
    Map<String, Parameter> targets = targetsOf(state);
    StateFit fit = StateFit.of(call, dataOf(targets), state);
    if (!fit.released().isEmpty()
        || !fit.quantizedOtherwise().isEmpty()
        || (fit.matching().isEmpty() && !targets.isEmpty())) {
      throw new CortadoException(call + ": nothing was loaded." + fit.problems());
    }
    targets.keySet().retainAll(new HashSet<>(fit.matching()));
    Map<String, NDArray> chosen = NamedArrays.select(state, targets::containsKey);
    if (chosen instanceof LazyState lazy) {
      lazy.checkValues();
    }
    NamedArrays.load(label(), dataOf(targets), chosen);
    targets.values().forEach(ParameterVersions::advance);
    return new LoadReport(fit);
  }

  /** Like {@link #loadMatching(Map)}, from the names under a prefix. Other names are ignored. */
  public final LoadReport loadMatching(Map<String, NDArray> state, String prefix) {
    return loadMatching(under(label() + ".loadMatching", state, prefix));
  }

  private Map<String, NDArray> under(String call, Map<String, NDArray> state, String prefix) {
    StateFit.checkNoNulls(call, state);
    Arguments.notNull(call, "prefix", prefix);
    Map<String, NDArray> inner = NamedArrays.under(state, NamePrefixes.dotted(prefix));
    Set<String> wanted = storedParts().keySet();
    if (!wanted.isEmpty() && Collections.disjoint(inner.keySet(), wanted)) {
      throw new CortadoException(
          call + ": " + NamePrefixes.nothingUnder(prefix, wanted, state.keySet()));
    }
    return inner;
  }

  private Map<String, Parameter> targetsOf(Map<String, NDArray> state) {
    Arguments.notNull(label() + ".load", "state", state);
    Map<String, Parameter> targets = storedParts();
    Set<Parameter> mayBeAbsent = new HashSet<>();
    tree().values().forEach(layer -> mayBeAbsent.addAll(layer.optionalState()));
    state.keySet().stream()
        .filter(targets::containsKey)
        .map(targets::get)
        .forEach(mayBeAbsent::add);
    targets
        .entrySet()
        .removeIf(t -> !state.containsKey(t.getKey()) && mayBeAbsent.contains(t.getValue()));
    return targets;
  }

  /** Reinitializes the parameters with two or more axes, so not biases or norm weights. */
  public final void initialize(Initializer initializer) {
    Arguments.notNull(label() + ".initialize", "initializer", initializer);
    List<Parameter> weights = new ArrayList<>(parameters().values());
    weights.removeIf(parameter -> parameter.data().rank() < 2);
    updateAtomically(weights, weight -> weight.prepareInitialization(initializer));
  }

  /** Reinitializes the {@link #parameters} whose names match. At least one must. */
  public final void initialize(Predicate<String> names, Initializer initializer) {
    Arguments.notNull(label() + ".initialize", "names", names);
    Arguments.notNull(label() + ".initialize", "initializer", initializer);
    Map<String, Parameter> chosen = new LinkedHashMap<>(parameters());
    chosen.keySet().removeIf(names.negate());
    Arguments.atLeast(label() + ".initialize", "the number of names that pass", chosen.size(), 1);
    updateAtomically(chosen.values(), parameter -> parameter.prepareInitialization(initializer));
  }

  /**
   * Converts the parameters, and any gradients, to a float type. Float buffers are converted to at
   * least float32, because running statistics stall in 16 bits.
   */
  public final void to(DType dtype) {
    Arguments.notNull(label() + ".to", "dtype", dtype);
    Arguments.require(dtype.isFloat(), label() + ".to", "the type", dtype, "a float type");
    convert(parameter -> parameter.prepareMove(dtype));
  }

  /** Moves the parameters, their gradients and the buffers to a device. */
  public final void to(Device device) {
    Arguments.notNull(label() + ".to", "device", device);
    convert(parameter -> parameter.prepareMove(device));
  }

  /**
   * Disables gradients and training mode for the whole tree. Existing gradients are hidden until
   * {@link #unfreeze}, unless a step or a clear drops them first.
   */
  public final void freeze() {
    setFrozen(true);
  }

  /** Makes the whole tree trainable again. */
  public final void unfreeze() {
    setFrozen(false);
  }

  /** Returns whether this layer was frozen, by itself or with a parent. */
  public final boolean isFrozen() {
    boolean current = frozen;
    Tracer tracer = Tracer.current();
    if (tracer != null) {
      tracer.dependsOn(this, "a layer was frozen or unfrozen", () -> frozen == current);
    }
    return current;
  }

  /** Clears the gradient of every parameter. */
  public final void clearGradients() {
    parameters().values().forEach(parameter -> parameter.data().clearGrad());
  }

  /**
   * Returns a table of the total and trainable parameter counts of each layer and of the whole
   * tree. Each row counts a tied parameter once.
   */
  public final String summary() {
    return SummaryTable.of(this);
  }

  /**
   * Returns whether the thread is in training mode and this layer is not frozen. Subclasses should
   * call this instead of {@link Autograd#isTraining()}.
   */
  protected final boolean isTraining() {
    return !isFrozen() && Autograd.isTraining();
  }

  /** The name used in error messages. */
  final String label() {
    return getClass().isAnonymousClass() ? getClass().getName() : getClass().getSimpleName();
  }

  /** The name used in summaries. */
  String kind() {
    return label();
  }

  /** The parameters and buffers that may be missing from a loaded state. */
  List<Parameter> optionalState() {
    return List.of();
  }

  final <L extends Layer> List<L> numberedChildren(List<? extends L> layers) {
    Arguments.noNulls(label(), "layers", layers);
    List<L> copy = List.copyOf(layers);
    for (int index = 0; index < copy.size(); index++) {
      child(Integer.toString(index), copy.get(index));
    }
    return copy;
  }

  /** Adds, replaces or, given null, removes a child of a layer that has been built. */
  final void replaceChild(String name, @Nullable Layer layer) {
    if (layer == null) {
      children.remove(name);
    } else {
      checkNoCycle(name, layer);
      children.put(name, layer);
    }
  }

  final Map<String, Layer> children() {
    return children;
  }

  /** The parameters and buffers of the whole tree, under all their names. */
  final Map<String, Parameter> parametersAndBuffers() {
    Map<String, Parameter> named = new LinkedHashMap<>();
    for (Map.Entry<String, Layer> node : tree().entrySet()) {
      node.getValue().ownParameters.forEach((name, p) -> named.put(node.getKey() + name, p));
    }
    return named;
  }

  private void setFrozen(boolean value) {
    checkedParts().values().forEach(parameter -> parameter.setFrozen(value));
    tree().values().forEach(layer -> layer.frozen = value);
  }

  private void convert(Function<Parameter, Runnable> prepare) {
    updateAtomically(new HashSet<>(checkedParts().values()), prepare);
  }

  /** Prepares every update before committing any, so that a failure changes nothing. */
  private static void updateAtomically(
      Collection<Parameter> targets, Function<Parameter, Runnable> prepare) {
    List<Runnable> commits = new ArrayList<>();
    try (var _ = BookkeepingScope.open()) {
      for (Parameter parameter : targets) {
        commits.add(prepare.apply(parameter));
      }
      commits.forEach(Runnable::run);
    }
  }

  /** Returns the parameters and buffers, or throws if a field holds an unregistered one. */
  private Map<String, Parameter> checkedParts() {
    Map<String, Layer> tree = tree();
    Map<String, Parameter> named = parametersAndBuffers();
    Set<Object> registered = Collections.newSetFromMap(new IdentityHashMap<>());
    registered.addAll(tree.values());
    registered.addAll(named.values());
    tree.values().forEach(layer -> LayerFields.requireRegistered(layer, registered));
    return named;
  }

  /** Like {@link #checkedParts}, with each quantized weight replaced by its buffers. */
  private Map<String, Parameter> storedParts() {
    Map<String, Parameter> stored = new LinkedHashMap<>();
    checkedParts()
        .forEach(
            (name, part) -> {
              List<Parameter> arrays = part.stored();
              for (int i = 0; i < arrays.size(); i++) {
                stored.put(name + QuantizedParameters.SUFFIXES.get(i), arrays.get(i));
              }
            });
    return stored;
  }

  /** This layer and its descendants, parents first, keyed by the prefix of their names. */
  private Map<String, Layer> tree() {
    Map<String, Layer> tree = new LinkedHashMap<>();
    addTo(tree, "");
    return tree;
  }

  private void addTo(Map<String, Layer> tree, String prefix) {
    tree.put(prefix, this);
    children.forEach((name, child) -> child.addTo(tree, prefix + name + "."));
  }

  private static Map<String, NDArray> dataOf(Map<String, Parameter> parameters) {
    Map<String, NDArray> data = new LinkedHashMap<>();
    parameters.forEach((name, parameter) -> data.put(name, parameter.data()));
    return data;
  }

  private void checkNoCycle(String name, Layer child) {
    if (child.tree().containsValue(this)) {
      throw new CortadoException(label() + ": child \"" + name + "\" contains this layer itself");
    }
  }

  private void checkNewName(String name) {
    Arguments.notNull(label(), "name", name);
    String quoted = "\"" + name + "\"";
    boolean wellFormed = !name.isEmpty() && !name.contains(".");
    Arguments.require(wellFormed, label(), "the name", quoted, "one or more characters and no dot");
    boolean unused = !children.containsKey(name) && !ownParameters.containsKey(name);
    Arguments.require(unused, label(), "the name", quoted, "one that is not registered already");
  }
}
