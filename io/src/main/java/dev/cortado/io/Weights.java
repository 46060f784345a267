package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** The arrays of a weight file by name, for a constructor to pull its parameters from. */
public final class Weights implements AutoCloseable {
  private final Map<String, NDArray> arrays;
  private final Set<NDArray> used;
  private final Device device;
  private final DType dtype;

  private Weights(Map<String, NDArray> arrays, Set<NDArray> used, Device device, DType dtype) {
    this.arrays = arrays;
    this.used = used;
    this.device = device;
    this.dtype = dtype;
  }

  /** Opens an array file. Floats are read as float32 on the CPU. */
  public static Weights open(Path path) {
    return new Weights(
        ArrayFiles.read(path),
        java.util.Collections.newSetFromMap(new java.util.IdentityHashMap<>()),
        Device.cpu(),
        DType.FLOAT32);
  }

  /** Returns a view that reads onto a device. */
  public Weights to(Device device) {
    return new Weights(arrays, used, device, dtype);
  }

  /** Returns a view that converts floats to a type. */
  public Weights to(DType dtype) {
    return new Weights(arrays, used, device, dtype);
  }

  /** Returns a view of the names that start with {@code name + "."}, without that prefix. */
  public Weights under(String name) {
    Map<String, NDArray> inner = new LinkedHashMap<>();
    arrays.forEach(
        (key, array) -> {
          if (key.startsWith(name + ".")) {
            inner.put(key.substring(name.length() + 1), array);
          }
        });
    return new Weights(inner, used, device, dtype);
  }

  /** Returns a view in which each name is replaced by what the function gives for it. */
  public Weights renamed(UnaryOperator<String> rename) {
    Map<String, NDArray> inner = new LinkedHashMap<>();
    arrays.forEach((key, array) -> inner.put(rename.apply(key), array));
    return new Weights(inner, used, device, dtype);
  }

  /** Returns the names in this view, in file order. */
  public Set<String> names() {
    return new LinkedHashSet<>(arrays.keySet());
  }

  /** Returns the names in this view that no view has read. */
  public Set<String> unread() {
    Set<String> names = names();
    names.removeIf(name -> used.contains(arrays.get(name)));
    return names;
  }

  /** Returns whether there is an array of this name. */
  public boolean has(String name) {
    return arrays.containsKey(name);
  }

  /** Returns an array's shape, without reading it. */
  public Shape shape(String name) {
    return stored(name).shape();
  }

  /** Reads an array, which must have this shape. */
  public NDArray read(String name, long... shape) {
    NDArray array = stored(name);
    if (!array.shape().equals(Shape.of(shape))) {
      throw new CortadoException(name + " has the shape " + array.shape());
    }
    used.add(array);
    return array.to(device).to(array.dtype().isFloat() ? dtype : array.dtype());
  }

  /** Reads an array as a trainable parameter. */
  public Parameter parameter(String name, long... shape) {
    return Parameter.of(read(name, shape));
  }

  /** Moves a layer to this view's device and type, loads all its state, and returns it. */
  public <L extends Layer> L load(L layer) {
    layer.to(device);
    layer.to(dtype);
    layer.load(arrays);
    used.addAll(arrays.values());
    return layer;
  }

  private NDArray stored(String name) {
    NDArray array = arrays.get(name);
    if (array == null) {
      throw new CortadoException("there is no array " + name);
    }
    return array;
  }

  /** Closes the files, for every view. What has been read stays valid. */
  @Override
  public void close() {}
}
