package dev.cortado.io.internal.onnx.load.program;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.LoadedGraph;
import dev.cortado.io.internal.imported.OperatorTable;
import dev.cortado.io.internal.imported.Placement;
import dev.cortado.io.internal.onnx.load.ops.OnnxAttributes;
import dev.cortado.io.internal.onnx.load.patterns.Patterns;
import dev.cortado.io.internal.onnx.load.program.WeightChoice.Kind;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An ONNX graph that is ready to run. Any number of threads may run it. */
public final class OnnxProgram {
  /**
   * An initializer that the model keeps as a parameter, or as a buffer if it is not trained.
   *
   * @param array its values in the file, which the model takes over
   */
  public record Weight(String name, NDArray array, boolean trained) {}

  /** With a variable for each weight, and the values of its constants on the host. */
  private final ImportedGraph graph;

  private final OperatorTable<OnnxAttributes> table;
  private final List<Weight> weights;
  private final LoadedGraph loaded;

  private OnnxProgram(ImportedGraph graph, OperatorTable<OnnxAttributes> table, List<Weight> all) {
    this.graph = graph;
    this.table = table;
    weights = all.stream().filter(weight -> graph.nodes().containsKey(weight.name)).toList();
    Set<String> names = weights.stream().map(Weight::name).collect(Collectors.toSet());
    ImportedGraph fused = Patterns.apply(LoadedGraph.of(graph, table, OnnxAttributes::new), names);
    loaded = LoadedGraph.of(fused, table, OnnxAttributes::new);
  }

  /**
   * Prepares a graph, or throws one error with all its problems.
   *
   * @param metadata the exporter's notes on the graph
   * @param isInput whether a call may give a value in place of an initializer
   */
  public static OnnxProgram of(
      ImportedGraph parsed,
      OperatorTable<OnnxAttributes> table,
      Map<String, String> metadata,
      Predicate<String> isInput) {
    LoadedGraph checked = LoadedGraph.of(parsed, table, OnnxAttributes::new);
    TorchNotes notes = new TorchNotes(metadata);
    ImportedGraph graph = MergedWeights.separate(checked, notes, isInput);
    boolean onlyConstants =
        parsed.nodes().values().stream()
            .map(MergedWeights::arrayOf)
            .noneMatch(array -> array != null && array.dtype().isFloat());
    WeightChoice choice = new WeightChoice(new ValueUses(graph, checked), notes, onlyConstants);
    SequencedMap<String, Node> nodes = new LinkedHashMap<>(graph.nodes());
    List<Weight> weights = new ArrayList<>();
    Set<NDArray> taken = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Node node : graph.nodes().values()) {
      NDArray array = MergedWeights.arrayOf(node);
      if (array != null) {
        Kind kind = choice.of(node, array);
        Map<String, ?> attributes = Map.of();
        if (kind == Kind.CONSTANT) {
          attributes = Map.of(ImportedGraph.VALUE, HostValue.of(array));
        } else {
          // Separated weights have one array, as do the Constant nodes of a function's calls.
          boolean literal = node.attributes().containsKey(MergedWeights.WAS_CONSTANT);
          NDArray own = !taken.add(array) ? array.copy() : literal ? array.detach() : array;
          weights.add(new Weight(node.name(), own, kind == Kind.PARAMETER));
        }
        nodes.put(node.name(), Node.variable(node.name(), attributes));
      }
    }
    return new OnnxProgram(
        new ImportedGraph(nodes, graph.outputs(), graph.inputs()), table, weights);
  }

  /** Returns the parsed graph's nodes, which read each weight from a variable of its name. */
  public ImportedGraph graph() {
    return graph;
  }

  public List<Weight> weights() {
    return weights;
  }

  /** Returns the part that computes other values of the parsed graph, with the same weights. */
  public OnnxProgram withOutputs(List<ValueRef> outputs) {
    for (ValueRef output : outputs) {
      if (!graph.nodes().containsKey(output.node())) {
        throw new CortadoException(
            "the weight %s belongs to a part of the file that is not loaded"
                .formatted(FileErrors.quote(output.node())));
      }
    }
    return new OnnxProgram(graph.withOutputs(outputs), table, weights);
  }

  /** Returns a program that takes some of this one's constants as inputs. */
  public OnnxProgram withInputs(Set<String> constants) {
    SequencedMap<String, Node> nodes = new LinkedHashMap<>(graph.nodes());
    constants.forEach(name -> nodes.replace(name, Node.variable(name, Map.of())));
    return new OnnxProgram(
        new ImportedGraph(nodes, graph.outputs(), graph.inputs()), table, weights);
  }

  /** Returns the outputs for some inputs, which may replace weights, and the weights' arrays. */
  public List<Object> run(Map<String, ?> inputs, Map<String, NDArray> current) {
    Map<String, Object> variables = new HashMap<>(current);
    variables.putAll(inputs);
    Map<DType, DType> types = new HashMap<>();
    for (Weight weight : weights) {
      // Buffers keep their precision, so parameters tell what the model was converted to.
      DType now = Objects.requireNonNull(current.get(weight.name)).dtype();
      types.merge(weight.array.dtype(), now, (other, _) -> weight.trained ? now : other);
    }
    Device device =
        Stream.concat(current.values().stream(), inputs.values().stream())
            .flatMap(value -> value instanceof Collection<?> all ? all.stream() : Stream.of(value))
            .filter(NDArray.class::isInstance)
            .map(array -> ((NDArray) array).device())
            .findFirst()
            .orElse(Device.cpu());
    return loaded.runValues(variables, new Placement(device, types));
  }
}
