package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the body of a {@link Translation} works with: one node's inputs in one run. */
public final class NodeCall {
  private final GraphRun run;
  private final Node node;

  NodeCall(GraphRun run, Node node) {
    this.run = run;
    this.node = node;
  }

  public int count() {
    return node.inputs().size();
  }

  public Device device() {
    return run.device;
  }

  /** Returns false for an optional input without a value, and a weight that is not created yet. */
  public boolean has(int index) {
    return index < count() && run.find(node.inputs().get(index)) != null;
  }

  public NDArray input(int index) {
    return run.read(node.inputs().get(index), Optional.empty());
  }

  public NDArray input(int index, NDArray fallback) {
    return has(index) ? input(index) : fallback;
  }

  public @Nullable NDArray inputOrNull(int index) {
    return has(index) ? input(index) : null;
  }

  /** Returns the type that stands for one that the file names, once the model is converted. */
  public DType type(DType named) {
    return named;
  }

  /** Returns whether an input's values can be read without waiting for a device. */
  public boolean isOnHost(int index) {
    return hostValues(index).isPresent();
  }

  public long[] longs(int index) {
    return input(index).detach().to(DType.INT64).toLongArray();
  }

  public double[] doubles(int index) {
    return input(index).detach().to(DType.FLOAT64).toDoubleArray();
  }

  public int[] ints(int index) {
    return Arrays.stream(longs(index)).mapToInt(Math::toIntExact).toArray();
  }

  public long integer(int index) {
    requireOneElement(index);
    return longs(index)[0];
  }

  public long integer(int index, long fallback) {
    return has(index) ? integer(index) : fallback;
  }

  public double number(int index) {
    requireOneElement(index);
    return doubles(index)[0];
  }

  public double number(int index, double fallback) {
    return has(index) ? number(index) : fallback;
  }

  private void requireOneElement(int index) {
    Shape shape = input(index).shape();
    if (shape.size() != 1) {
      throw new CortadoException(
          "input %d has the shape %s; expected one element".formatted(index, shape));
    }
  }

  public List<NDArray> inputs() {
    return IntStream.range(0, count()).mapToObj(this::input).toList();
  }

  /** Returns a weight that must have these sizes. A run that initializes creates it with them. */
  public NDArray weight(int index, long... sizes) {
    Shape shape = Shape.of(sizes);
    return requireShape(index, run.read(node.inputs().get(index), Optional.of(shape)), shape);
  }

  /**
   * Returns an output after recording its values, which were computed on the host, as shapes are.
   * Later nodes get them without reading the array, which would wait for a GPU and fail a capture.
   */
  public NDArray withHostValues(NDArray output, long... values) {
    run.hostValues.put(output, values);
    return output;
  }

  /** Returns the values of an input if they are known on the host. Do not modify them. */
  public Optional<long[]> hostValues(int index) {
    return Optional.ofNullable(run.hostValues.get(input(index)));
  }

  /** Runs a graph that is an attribute of this node, on its variables by name. */
  public List<NDArray> run(ImportedGraph subgraph, Map<String, NDArray> variables) {
    return run.runSubgraph(subgraph, variables);
  }

  public static NDArray requireShape(int index, NDArray input, Shape shape) {
    if (!input.shape().equals(shape)) {
      throw new CortadoException(
          "input %d has the shape %s; expected %s".formatted(index, input.shape(), shape));
    }
    return input;
  }
}
