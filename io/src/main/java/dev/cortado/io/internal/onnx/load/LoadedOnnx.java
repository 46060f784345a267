package dev.cortado.io.internal.onnx.load;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ModelCalls;
import dev.cortado.io.internal.onnx.load.program.OnnxProgram;
import dev.cortado.io.internal.onnx.load.program.OnnxProgram.Weight;
import dev.cortado.io.internal.onnx.load.program.WeightRoles;
import dev.cortado.io.internal.onnx.proto.ModelRewriter;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.TensorValues;
import dev.cortado.nn.internal.QuantizedParameters.Role;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** A model that is ready to run, once it is given its weights. Any number of threads may use it. */
public final class LoadedOnnx {
  /**
   * What all parts of one file's model share.
   *
   * @param replaced the names of the user's operators
   */
  record Origin(
      Set<String> replaced, Map<String, String> parameterNames, Map<String, String> metadata) {}

  private final ImportedGraph graph;
  private final OnnxSignature signature;
  private final List<String> inputs;
  private final List<String> required;
  private final List<String> optional;
  private final Origin origin;
  private final OnnxProgram program;

  /** For each set of constants that a call has overridden, a program that has not folded them. */
  private final Map<Set<String>, OnnxProgram> overriding = new ConcurrentHashMap<>();

  LoadedOnnx(ImportedGraph graph, OnnxSignature signature, OnnxProgram program, Origin origin) {
    this.graph = graph;
    this.signature = signature;
    this.program = program;
    this.origin = origin;
    inputs = signature.inputs(graph, /* all= */ signature.hasDeclaredOutputs());
    var needed =
        signature.inputs(graph, /* all= */ false).stream()
            .collect(Collectors.partitioningBy(name -> signature.type(name).isOptional()));
    required = needed.getOrDefault(false, List.of());
    optional = needed.getOrDefault(true, List.of());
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
    return origin.metadata;
  }

  public List<Weight> weights() {
    return program.weights();
  }

  /** Returns how the graph reads its values, by name. */
  public Map<String, Role> roles() {
    return WeightRoles.of(program.graph(), origin.replaced);
  }

  public String parameterName(String initializer) {
    return Objects.requireNonNull(origin.parameterNames.get(initializer));
  }

  /** Returns the part that computes some values. */
  public LoadedOnnx withOutputs(List<String> names) {
    if (names.isEmpty()) {
      throw new CortadoException("no output is named; expected at least one");
    }
    OnnxSignature cut = new OnnxSignature(signature, names);
    ImportedGraph part = cut.cut(graph);
    return new LoadedOnnx(part, cut, program.withOutputs(part.outputs()), origin);
  }

  /** Writes a copy of the model's file, in which the weights have their current arrays. */
  public void rewrite(ByteSource original, Path path, Map<String, NDArray> weights, Path target)
      throws IOException {
    OnnxFile file = OnnxFile.read(original);
    try (TensorValues values = new TensorValues(original, path)) {
      ModelRewriter rewriter = new ModelRewriter(original, file, values, target);
      new WeightPlaces(file, origin.replaced, rewriter).put(program.graph(), weights);
      rewriter.write();
    }
  }

  /** Checks a call's inputs, and returns the outputs for them and the weights' current arrays. */
  public List<Object> run(Map<String, ?> given, Map<String, NDArray> weights) {
    try (Scope scope = Scope.open()) {
      List<Object> outputs = compute(given, weights);
      for (Object output : outputs) {
        for (Object each : output instanceof List<?> list ? list : List.of(output)) {
          if (each instanceof NDArray array) {
            scope.keep(array);
          }
        }
      }
      return outputs;
    }
  }

  private List<Object> compute(Map<String, ?> given, Map<String, NDArray> weights) {
    ModelCalls.checkNames(given, signature::isInput, inputs, required);
    Map<String, Object> variables = new LinkedHashMap<>();
    optional.forEach(name -> variables.put(name, Optional.empty()));
    Set<String> constants = new HashSet<>();
    given.forEach(
        (name, value) -> {
          Node node = graph.nodes().get(name);
          if (value != null && node != null && node.isVariable()) {
            Object checked =
                InputChecks.check(name, value, signature.type(name), type -> fits(type, weights));
            variables.put(name, checked);
            if (!weights.containsKey(name) && !node.attributes().isEmpty()) {
              constants.add(name);
            }
          }
        });
    OnnxProgram chosen =
        constants.isEmpty() ? program : overriding.computeIfAbsent(constants, program::withInputs);
    return chosen.run(variables, weights);
  }

  /** A converted model takes its parameters' type, and under autocast any layer may give halves. */
  private static boolean fits(DType type, Map<String, NDArray> weights) {
    List<DType> floats =
        weights.values().stream().map(NDArray::dtype).filter(DType::isFloat).toList();
    return floats.isEmpty()
        || floats.contains(type)
        || type.equals(ThreadState.current().autocast());
  }
}
