package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.ir.Types;
import dev.cortado.io.internal.arrays.NearNames;
import dev.cortado.io.internal.arrays.StoredArray;
import dev.cortado.io.internal.arrays.StoredState;
import dev.cortado.io.internal.checkpoint.WeightFiles;
import dev.cortado.io.internal.checkpoint.WeightFiles.Weight;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LoadReport;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.internal.NamePrefixes;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The arrays of a weight file by name, for a constructor to pull its parameters from. Opening reads
 * only the headers. Each array is read when it is asked for, straight into its final memory and
 * type, so a model is built with no random initialization and no second copy.
 *
 * {@snippet :
 * try (Weights weights = Weights.open(Path.of("model.safetensors"))) {
 *   Weights head = weights.under("head");
 *   Linear linear = new Linear(head.parameter("weight", 10, 64), head.parameter("bias", 10));
 * }
 * }
 *
 * <p>Views are immutable, share the open files, and may be used by many threads.
 */
public final class Weights implements AutoCloseable {
  private final WeightFiles files;

  /** The stored names of the arrays that any view has read. */
  private final Set<String> used;

  private final String prefix;
  private final Map<String, Weight> weights;
  private final @Nullable Device device;
  private final @Nullable DType dtype;

  private Weights(
      WeightFiles files,
      Set<String> used,
      String prefix,
      Map<String, Weight> weights,
      @Nullable Device device,
      @Nullable DType dtype) {
    this.files = files;
    this.used = used;
    this.prefix = prefix;
    this.weights = weights;
    this.device = device;
    this.dtype = dtype;
  }

  /**
   * Opens a file in any format of {@link ArrayFiles}, the part "model" of a checkpoint, or an index
   * of shards such as {@code model.safetensors.index.json}. Floats are read as float32 on the CPU.
   */
  public static Weights open(Path path) {
    return open(path, shard -> sibling(path, shard));
  }

  /**
   * Like {@link #open(Path)}, with a function that finds or downloads a shard. It is given only
   * plain file names, each once.
   */
  public static Weights open(Path path, Function<String, Path> shards) {
    Arguments.notNull("Weights.open", "path", path);
    Arguments.notNull("Weights.open", "shards", shards);
    WeightFiles files =
        WeightFiles.open(
            path, name -> Arguments.notNull("Weights.open", "a shard's path", shards.apply(name)));
    return new Weights(files, ConcurrentHashMap.newKeySet(), "", files.weights(), null, null);
  }

  /** Returns a view that reads onto a device. */
  public Weights to(Device device) {
    Arguments.notNull("Weights.to", "device", device);
    return new Weights(files, used, prefix, weights, device, dtype);
  }

  /** Returns a view that converts floats to a float type. Other arrays keep their types. */
  public Weights to(DType dtype) {
    Arguments.notNull("Weights.to", "dtype", dtype);
    Arguments.require(dtype.isFloat(), "Weights.to", "the type", dtype, "a float type");
    return new Weights(files, used, prefix, weights, device, dtype);
  }

  /** Returns a view of the names under a prefix such as {@code "encoder.0"}, without it. */
  public Weights under(String name) {
    String dotted = NamePrefixes.dotted(Arguments.notNull("Weights.under", "name", name));
    Map<String, Weight> inner = NamePrefixes.strip(weights, dotted);
    return new Weights(files, used, prefix + dotted, inner, device, dtype);
  }

  /**
   * Returns a view in which each name is replaced by what the function gives for it.
   *
   * @throws CortadoException if two arrays get the same name
   */
  public Weights renamed(UnaryOperator<String> rename) {
    Arguments.notNull("Weights.renamed", "rename", rename);
    Map<String, Weight> renamed = new LinkedHashMap<>();
    for (Map.Entry<String, Weight> named : weights.entrySet()) {
      String name = Arguments.notNull("Weights.renamed", "a name", rename.apply(named.getKey()));
      Weight other = renamed.put(name, named.getValue());
      if (other != null) {
        throw cannotLoad(
            "both %s and %s stand for %s"
                .formatted(describe(other), describe(named.getValue()), FileErrors.quote(name)));
      }
    }
    return new Weights(files, used, prefix, renamed, device, dtype);
  }

  /** Returns a new set of the names in this view, in file order. */
  public Set<String> names() {
    return new LinkedHashSet<>(weights.keySet());
  }

  /** Returns a new set of the names in this view that no view has read. */
  public Set<String> unread() {
    Set<String> names = names();
    names.removeIf(name -> used.contains(find(name).array().name()));
    return names;
  }

  /** Returns whether there is an array of this name. */
  public boolean has(String name) {
    return weights.containsKey(Arguments.notNull("Weights.has", "name", name));
  }

  /** Returns whether there is a quantized weight of this name, as {@code Quantization} saves it. */
  public boolean isQuantized(String name) {
    Arguments.notNull("Weights.isQuantized", "name", name);
    return weights.keySet().containsAll(QuantizedParameters.names(name))
        && find(name).array().layout().type().readAs == DType.UINT8;
  }

  /** Returns an array's shape, or that which a quantized weight stands for, without reading it. */
  public Shape shape(String name) {
    Shape shape = find(Arguments.notNull("Weights.shape", "name", name)).array().layout().shape();
    if (shape.rank() != 3 || !isQuantized(name)) {
      return shape;
    }
    Shape columns = find(QuantizedParameters.names(name).getLast()).array().layout().shape();
    return Shape.of(shape.size(0), columns.size() / 2);
  }

  /**
   * Throws unless there is an array of this name and shape, and does not read it. Call this before
   * allocating by a size that comes from elsewhere, such as a config file.
   */
  public void checkShape(String name, long... shape) {
    var _ = find("Weights.checkShape", name, shape);
  }

  /**
   * Reads an array, which must have this shape, into a new contiguous one in the current scope. A
   * quantized weight is read as the floats that it stands for.
   */
  public NDArray read(String name, long... shape) {
    Weight weight = find("Weights.read", name, shape);
    if (!isQuantized(name)) {
      return read(weight);
    }
    try (Scope scope = Scope.open()) {
      return scope.keep(readQuantized(name).values(floatType()).contiguous());
    }
  }

  /**
   * Reads a float array, which must have this shape, as a trainable parameter. A quantized weight
   * stays so.
   */
  public Parameter parameter(String name, long... shape) {
    Weight weight = find("Weights.parameter", name, shape);
    if (isQuantized(name)) {
      try (var _ = Scope.open()) {
        return Parameter.of(readQuantized(name).standIn(floatType()));
      }
    }
    DType stored = weight.array().layout().type().readAs;
    if (!stored.isFloat()) {
      throw cannotLoad(weight, describe(weight) + " is " + stored + "; expected a float type");
    }
    NDArray array = read(weight);
    try {
      return Parameter.of(array);
    } finally {
      array.release();
    }
  }

  /**
   * Loads all of a layer's state from this view, as {@link Layer#load} does, and returns the layer.
   * It is moved to the device and type that were set with {@code to}, if any.
   *
   * @throws CortadoException if the arrays are damaged or do not fit, in which case nothing has
   *     changed
   */
  public <L extends Layer> L load(L layer) {
    Arguments.notNull("Weights.load", "layer", layer);
    StoredState state = state();
    try {
      layer.checkLoad(state);
    } catch (CortadoException e) {
      throw doesNotFit(layer, e);
    }
    try {
      state.checkValues();
      move(layer);
      layer.load(state);
    } catch (CortadoException e) {
      throw failed(e);
    }
    markRead(weights.keySet());
    return layer;
  }

  /**
   * Like {@link #load}, for only the arrays whose names and shapes fit, as in {@link
   * Layer#loadMatching(Map)}.
   */
  public LoadReport loadMatching(Layer layer) {
    Arguments.notNull("Weights.loadMatching", "layer", layer);
    StoredState state = state();
    move(layer);
    try {
      LoadReport report = layer.loadMatching(state);
      markRead(report.loaded());
      return report;
    } catch (CortadoException e) {
      throw doesNotFit(layer, e);
    }
  }

  /** Closes the files, for every view. What has been read stays valid. */
  @Override
  public void close() {
    files.close();
  }

  private DType floatType() {
    return Objects.requireNonNullElse(dtype, DType.FLOAT32);
  }

  private QuantizedWeight readQuantized(String name) {
    Weights wide = to(Types.computed(floatType()));
    List<NDArray> arrays =
        QuantizedParameters.names(name).stream().map(part -> wide.read(find(part))).toList();
    QuantizedWeight weight = new QuantizedWeight(arrays.get(0), arrays.get(1), arrays.get(2));
    try {
      var _ = weight.layout();
    } catch (CortadoException e) {
      throw cannotLoad(find(name), describe(find(name)) + " is damaged: " + e.getMessage());
    }
    return weight;
  }

  private NDArray read(Weight weight) {
    checkOpen();
    DType stored = weight.array().layout().type().readAs;
    DType type = stored.isFloat() ? floatType() : stored;
    try {
      NDArray array = weight.array().read(Objects.requireNonNullElse(device, Device.cpu()), type);
      used.add(weight.array().name());
      return array;
    } catch (IOException e) {
      throw FileErrors.cannot("read " + describe(weight) + " from " + weight.file(), e);
    }
  }

  private Weight find(String call, String name, long[] shape) {
    Weight weight = find(Arguments.notNull(call, "name", name));
    Shape expected = Shape.of(Arguments.notNull(call, "shape", shape));
    Shape stored = shape(name);
    if (!stored.equals(expected)) {
      throw cannotLoad(
          weight, describe(weight) + " has the shape " + stored + "; expected " + expected);
    }
    return weight;
  }

  private Weight find(String name) {
    Weight weight = weights.get(name);
    if (weight == null) {
      throw cannotLoad(
          "it has no %s; %s"
              .formatted(
                  StoredArray.describe(prefix + name),
                  NearNames.describe(prefix + name, files.weights().keySet())));
    }
    return weight;
  }

  private StoredState state() {
    checkOpen();
    Map<String, StoredArray> arrays = new LinkedHashMap<>();
    weights.forEach((name, weight) -> arrays.put(name, weight.array()));
    return StoredState.of(arrays);
  }

  private void move(Layer layer) {
    if (device != null) {
      layer.to(device);
    }
    if (dtype != null) {
      layer.to(dtype);
    }
  }

  private void markRead(Collection<String> names) {
    names.forEach(name -> used.add(find(name).array().name()));
  }

  private void checkOpen() {
    if (files.isClosed()) {
      throw cannotLoad("the Weights have been closed");
    }
  }

  /** A view under a wrong prefix cannot see the right one, so this looks at the whole file. */
  private CortadoException doesNotFit(Layer layer, CortadoException cause) {
    Set<String> wanted = new LinkedHashSet<>(layer.parameters().keySet());
    wanted.addAll(layer.buffers().keySet());
    if (prefix.isEmpty() || wanted.isEmpty() || !Collections.disjoint(wanted, weights.keySet())) {
      return failed(cause);
    }
    return cannotLoad(NamePrefixes.nothingUnder(prefix, wanted, files.weights().keySet()));
  }

  private CortadoException failed(CortadoException cause) {
    String part = prefix.isEmpty() ? "" : " under " + FileErrors.quote(prefix);
    return FileErrors.cannot(
        "load the weights" + part + " from " + files.path(),
        new IOException(cause.getMessage(), cause));
  }

  private CortadoException cannotLoad(String reason) {
    return FileErrors.cannot("load weights from " + files.path(), new IOException(reason));
  }

  private static CortadoException cannotLoad(Weight weight, String reason) {
    return FileErrors.cannot("load weights from " + weight.file(), new IOException(reason));
  }

  private static String describe(Weight weight) {
    return StoredArray.describe(weight.array().name());
  }

  private static Path sibling(Path index, String shard) {
    try {
      return index.resolveSibling(shard);
    } catch (InvalidPathException e) {
      throw FileErrors.cannot("read weights from " + index, new IOException(e.getMessage(), e));
    }
  }
}
