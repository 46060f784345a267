package dev.cortado.io.internal.onnx.load;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ModelCalls;
import dev.cortado.io.internal.imported.OperatorTable;
import dev.cortado.io.internal.onnx.load.ops.OnnxAttributes;
import dev.cortado.io.internal.onnx.load.program.OnnxProgram;
import dev.cortado.io.internal.onnx.load.program.OnnxProgram.Weight;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A model that is ready to run, once it is given its weights. Any number of threads may use it. */
public final class LoadedOnnx {
  private final ImportedGraph graph;
  private final OnnxSignature signature;
  private final List<String> inputs;
  private final List<String> required;
  private final OperatorTable<OnnxAttributes> table;
  private final Map<String, String> parameterNames;
  private final Map<String, String> metadata;
  private final OnnxProgram program;

  /** For each set of constants that a call has overridden, a program that has not folded them. */
  private final Map<Set<String>, OnnxProgram> overriding = new ConcurrentHashMap<>();

  LoadedOnnx(
      ImportedGraph graph,
      OnnxSignature signature,
      List<String> inputs,
      OperatorTable<OnnxAttributes> table,
      Map<String, String> parameterNames,
      Map<String, String> metadata) {
    this.graph = graph;
    this.signature = signature;
    this.inputs = inputs;
    this.table = table;
    this.parameterNames = parameterNames;
    this.metadata = Collections.unmodifiableMap(metadata);
    required = signature.inputs(graph, false);
    program = OnnxProgram.of(graph, table);
  }

  public ImportedGraph graph() {
    return graph;
  }

  public OnnxSignature signature() {
    return signature;
  }

  public List<String> inputs() {
    return inputs;
  }

  public Map<String, String> metadata() {
    return metadata;
  }

  public List<Weight> weights() {
    return program.weights();
  }

  public String parameterName(String initializer) {
    return Objects.requireNonNull(parameterNames.get(initializer));
  }

  /** Returns the part that computes some values, from the weights' current arrays. */
  public LoadedOnnx withOutputs(List<String> names, Map<String, NDArray> weights) {
    if (names.isEmpty()) {
      throw new CortadoException("no output is named; expected at least one");
    }
    OnnxSignature cut = new OnnxSignature(signature, names);
    ImportedGraph part = cut.cut(graph);
    List<String> needed = cut.inputs(part, false);
    return new LoadedOnnx(
        withValues(part, weights, Set.of()), cut, needed, table, parameterNames, metadata);
  }

  /** Checks a call's inputs, and returns the outputs for them and the weights' current arrays. */
  public List<Object> run(Map<String, ?> given, Map<String, NDArray> weights) {
    ModelCalls.checkNames(given, signature::isInput, inputs, required);
    Map<String, Object> variables = new LinkedHashMap<>(weights);
    Set<String> constants = new HashSet<>();
    given.forEach(
        (name, value) -> {
          Node node = graph.nodes().get(name);
          if (value != null && node != null && node.isVariable()) {
            Object checked =
                InputChecks.check(name, value, signature.type(name), type -> fits(type, weights));
            if (variables.put(name, checked) == null && !node.attributes().isEmpty()) {
              constants.add(name);
            }
          }
        });
    if (constants.isEmpty()) {
      return program.run(variables);
    }
    OnnxProgram other =
        overriding.computeIfAbsent(
            constants, _ -> OnnxProgram.of(withValues(graph, weights, constants), table));
    other.weights().forEach(weight -> variables.putIfAbsent(weight.name(), weight.array()));
    return other.run(variables);
  }

  /** A converted model takes its parameters' type, and under autocast any layer may give halves. */
  private static boolean fits(DType type, Map<String, NDArray> weights) {
    List<DType> floats =
        weights.values().stream().map(NDArray::dtype).filter(DType::isFloat).toList();
    return floats.isEmpty()
        || floats.contains(type)
        || type.equals(ThreadState.current().autocast());
  }

  /** Returns a graph with new values for some initializers, and without those of others. */
  private static ImportedGraph withValues(
      ImportedGraph graph, Map<String, NDArray> values, Set<String> removed) {
    SequencedMap<String, Node> nodes = new LinkedHashMap<>(graph.nodes());
    values.forEach(
        (name, array) ->
            nodes.replace(name, Node.variable(name, Map.of(ImportedGraph.VALUE, array))));
    removed.forEach(name -> nodes.replace(name, Node.variable(name, Map.of())));
    return new ImportedGraph(nodes, graph.outputs(), graph.inputs());
  }
}
