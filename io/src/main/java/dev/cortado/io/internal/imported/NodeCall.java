package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Tracer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the body of a {@link Translation} works with: one node's inputs in one run. */
public final class NodeCall {
  private static final Placement HOST = Placement.on(Device.cpu());

  /** Null on the host. */
  private final @Nullable GraphRun run;

  private final Placement placement;
  private final Step step;
  private final @Nullable Object[] values;
  private final @Nullable NDArray[] arrays;
  private final List<Subgraph> subgraphs = new ArrayList<>();

  NodeCall(@Nullable GraphRun run, Step step, @Nullable Object[] values) {
    this.run = run;
    this.step = step;
    this.values = values;
    placement = run == null ? HOST : run.context.placement();
    arrays = new NDArray[values.length];
  }

  public int count() {
    return values.length;
  }

  public Device device() {
    return placement.device();
  }

  /** Returns the type that stands for one that the file names, once the model is converted. */
  public DType type(DType named) {
    return placement.convert(named);
  }

  /** Returns false for an optional input without a value, and a weight that is not created yet. */
  public boolean has(int index) {
    return index < count() && values[index] != null;
  }

  /** Returns an input of any kind as it is, to return it or to pass it to a subgraph. */
  public Object value(int index) {
    return value(index, Optional.empty());
  }

  /** Returns an input that must be an array, on the run's device. */
  public NDArray input(int index) {
    Object value = value(index);
    NDArray array = arrays[index];
    if (array == null) {
      // Scales and statistics keep their precision in a converted model.
      boolean converts = step.translation().inputs().get(index) == InputRole.DATA;
      array = arrays[index] = toArray(value, converts ? placement : Placement.on(device()));
    }
    return array;
  }

  public NDArray input(int index, NDArray fallback) {
    return has(index) ? input(index) : fallback;
  }

  public @Nullable NDArray inputOrNull(int index) {
    return has(index) ? input(index) : null;
  }

  public List<NDArray> inputs() {
    return IntStream.range(0, count()).mapToObj(this::input).toList();
  }

  /** Returns a weight that must have these sizes. A run that initializes creates it with them. */
  public NDArray weight(int index, long... sizes) {
    Shape shape = Shape.of(sizes);
    return requireShape(index, toArray(value(index, Optional.of(shape)), placement), shape);
  }

  public ArraySequence sequence(int index) {
    if (value(index) instanceof ArraySequence sequence) {
      return sequence;
    }
    throw new CortadoException("input " + index + " is not a sequence");
  }

  public Shape shape(int index) {
    return switch (value(index)) {
      case HostValue host -> host.shape();
      case NDArray array -> array.shape();
      default -> input(index).shape();
    };
  }

  /** Returns whether an input's values can be read without waiting for a device. */
  public boolean isOnHost(int index) {
    return value(index) instanceof HostValue;
  }

  public long[] longs(int index) {
    return read(value(index)).longs();
  }

  public double[] doubles(int index) {
    return read(value(index)).doubles();
  }

  public int[] ints(int index) {
    long[] integers = longs(index);
    for (long value : integers) {
      if (value != (int) value) {
        throw new CortadoException(
            "input %d has the value %d; expected one that fits in int32".formatted(index, value));
      }
    }
    return Arrays.stream(integers).mapToInt(value -> (int) value).toArray();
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

  /** Returns a value on the host. If it was not there, a compiled graph will run eagerly. */
  public HostValue read(Object value) {
    if (value instanceof HostValue host) {
      return host;
    }
    NDArray array = toArray(value, Placement.on(device()));
    return dependOnValues() ? Tracer.outside(() -> HostValue.of(array)) : HostValue.of(array);
  }

  /**
   * Declares that the shapes or the nodes that follow depend on an array's values, so that a
   * compiled graph must run eagerly. Returns whether one is being captured.
   */
  public boolean dependOnValues() {
    Tracer tracer = Tracer.current();
    return tracer != null && tracer.giveUp(step.node().label() + " depends on an array's values");
  }

  /** Returns a value that must be an array, as a new reference. */
  public NDArray array(Object value) {
    NDArray array = toArray(value, placement);
    return array.equals(value) ? Array.alias(array) : array;
  }

  /** Returns a graph that is an attribute of this node, ready to be called. */
  public Subgraph subgraph(ImportedGraph graph) {
    if (run == null) {
      throw new CortadoException("a subgraph cannot run on the host");
    }
    List<String> names = step.node().captures();
    Map<String, Object> captured = new HashMap<>();
    for (int i = 0; i < names.size(); i++) {
      captured.put(names.get(i), value(count() - names.size() + i));
    }
    subgraphs.add(new Subgraph(run, graph, captured));
    return subgraphs.getLast();
  }

  public static NDArray requireShape(int index, NDArray input, Shape shape) {
    if (!input.shape().equals(shape)) {
      throw new CortadoException(
          "input %d has the shape %s; expected %s".formatted(index, input.shape(), shape));
    }
    return input;
  }

  void finish() {
    subgraphs.forEach(Subgraph::release);
  }

  static NDArray toArray(Object value, Placement placement) {
    return switch (value) {
      case HostValue host -> host.toArray(placement.device(), placement.convert(host.dtype()));
      case NDArray array -> {
        // A scalar yields to the type of any other operand.
        DType type = placement.convert(array.dtype());
        yield type.equals(array.dtype()) || array.rank() == 0 ? array : array.to(type);
      }
      case ArraySequence _ -> throw new CortadoException("it got a sequence; expected an array");
      default -> throw new CortadoException("it got an empty optional; expected an array");
    };
  }

  private Object value(int index, Optional<Shape> shape) {
    if (index >= count() || step.inputs()[index] == Step.NONE) {
      throw new CortadoException("input " + index + " is missing");
    } else if (values[index] == null) {
      values[index] =
          Objects.requireNonNull(run)
              .require(step.inputs()[index], step.node().inputs().get(index), shape);
    }
    return Objects.requireNonNull(values[index]);
  }

  private void requireOneElement(int index) {
    if (shape(index).size() != 1) {
      throw new CortadoException(
          "input %d has the shape %s; expected one element".formatted(index, shape(index)));
    }
  }
}
