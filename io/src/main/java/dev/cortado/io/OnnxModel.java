package dev.cortado.io;

import static dev.cortado.io.internal.imported.ModelCalls.withContext;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.Attributes;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ModelCalls;
import dev.cortado.io.internal.onnx.load.LinkedOnnx;
import dev.cortado.io.internal.onnx.load.LoadedOnnx;
import dev.cortado.io.internal.onnx.load.program.OnnxProgram.Weight;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.TensorValues;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.nn.internal.QuantizedParameters;
import dev.cortado.nn.internal.QuantizedParameters.Role;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A model in ONNX's format. It is a layer like any other, whose parameters and buffers have the
 * names of the file's initializers. Many threads may run it at once.
 *
 * {@snippet :
 * OnnxModel model = OnnxModel.load(Path.of("model.onnx"));
 * List<NDArray> outputs = model.forward(Map.of("input_ids", ids));
 * Sequential tuned = new Sequential(model.withOutputs("features"), new Linear(512, 5));
 * }
 */
public final class OnnxModel extends UnaryLayer {
  private static final String CONTENT = "an ONNX model";

  private final LoadedOnnx network;
  private final UserOperators operators;

  /** By the names of their initializers. */
  private final Map<String, Parameter> weights;

  private OnnxModel(LoadedOnnx network, UserOperators operators, Map<String, Parameter> weights) {
    this.network = network;
    this.operators = operators;
    this.weights = weights;
    WeightTree tree = new WeightTree();
    weights.forEach((name, weight) -> tree.add(network.parameterName(name), weight));
    tree.leaves.forEach(this::parameter);
    tree.branches.forEach(this::child);
  }

  /**
   * Loads a model onto the CPU. Its external data must lie in the file's folder.
   *
   * @throws CortadoException listing all the operators, types and attributes that are not supported
   */
  public static OnnxModel load(Path path) {
    return load(path, ImportOptions.defaults());
  }

  /** Like {@link #load(Path)}, from a stream that is read to its end and left open. */
  public static OnnxModel load(InputStream stream) {
    return load(stream, ImportOptions.defaults());
  }

  /** Like {@link #load(Path)}, from the file's bytes. */
  public static OnnxModel load(byte[] bytes) {
    return load(bytes, ImportOptions.defaults());
  }

  /** Like {@link #load(Path)}, with other outputs or operators of your own. */
  public static OnnxModel load(Path path, ImportOptions options) {
    Arguments.notNull("OnnxModel.load", "options", options);
    return ByteSource.read(CONTENT, path, source -> decode(source, path, options));
  }

  /** Like {@link #load(InputStream)}, with other outputs or operators of your own. */
  public static OnnxModel load(InputStream stream, ImportOptions options) {
    Arguments.notNull("OnnxModel.load", "options", options);
    return ByteSource.read(CONTENT, stream, source -> decode(source, null, options));
  }

  /** Like {@link #load(byte[])}, with other outputs or operators of your own. */
  public static OnnxModel load(byte[] bytes, ImportOptions options) {
    Arguments.notNull("OnnxModel.load", "options", options);
    return ByteSource.read(CONTENT, bytes, source -> decode(source, null, options));
  }

  /**
   * Returns the {@link #outputs()} for arrays named as in {@link #inputs()}, which must have the
   * declared types and sizes. An initializer that the file also lists as an input may be given too.
   */
  public List<NDArray> forward(Map<String, NDArray> inputs) {
    Arguments.notNull("OnnxModel.forward", "inputs", inputs);
    List<NDArray> arrays = new ArrayList<>();
    for (Object output : withContext("OnnxModel.forward", () -> compute(inputs))) {
      if (!(output instanceof NDArray array)) {
        throw new CortadoException(
            FileErrors.printable(
                "OnnxModel.forward: the output %s is a sequence or an empty optional; call run"
                    .formatted(FileErrors.quote(outputs().get(arrays.size())))));
      }
      arrays.add(array);
    }
    return List.copyOf(arrays);
  }

  /** Runs a model that has one input and one output. */
  @Override
  public NDArray forward(NDArray x) {
    Arguments.notNull("OnnxModel.forward", "x", x);
    String name = withContext("OnnxModel.forward", () -> ModelCalls.onlyInput(inputs(), outputs()));
    return forward(Map.of(name, x)).getFirst();
  }

  /**
   * Like {@link #forward(Map)}, for a model that takes or returns sequences or optionals. Each
   * value is an {@link NDArray}, a {@code List} of arrays, or {@code Optional.empty()}.
   */
  public List<Object> run(Map<String, ?> inputs) {
    Arguments.notNull("OnnxModel.run", "inputs", inputs);
    return withContext("OnnxModel.run", () -> compute(inputs));
  }

  /** Returns the names of the inputs that have no default, in the file's order. */
  public List<String> inputs() {
    return network.inputs();
  }

  /** Returns the names of the outputs, in the order that {@link #forward(Map)} returns them. */
  public List<String> outputs() {
    return network.signature().outputs();
  }

  /** Returns what the file declares of one of its inputs or outputs. */
  public OnnxType type(String name) {
    Arguments.notNull("OnnxModel.type", "name", name);
    boolean known = network.signature().isInput(name) || outputs().contains(name);
    Arguments.require(
        known, "OnnxModel.type", "the name", "'" + name + "'", "one of inputs() or outputs()");
    return new OnnxType(network.signature().type(name));
  }

  /**
   * Returns the nodes that the outputs need, each after its inputs. Local functions are expanded,
   * and the values that a node's subgraphs read are its last inputs.
   */
  public List<Node> nodes() {
    return network.graph().nodes().values().stream()
        .filter(node -> !node.isVariable())
        .map(node -> new Node(node, network.graph()))
        .toList();
  }

  /** Returns the file's metadata, in its order. */
  public Map<String, String> metadata() {
    return network.metadata();
  }

  /**
   * Returns the part of this model that computes these values, which shares its parameters. A
   * node's name stands for its first output.
   */
  public OnnxModel withOutputs(String... names) {
    Arguments.noNulls("OnnxModel.withOutputs", "names", names);
    LoadedOnnx part =
        withContext("OnnxModel.withOutputs", () -> network.withOutputs(List.of(names)));
    OnnxModel model = of(part, operators, weights);
    if (isFrozen()) {
      model.freeze();
    }
    return model;
  }

  /**
   * Writes a copy of the file that this model was loaded from, with the current values of the
   * parameters and buffers in the file's types. External data goes to a file beside the copy, named
   * as it is plus ".data". The two paths may be the same, and a failure leaves the target intact.
   * It refuses to replace a file in Hugging Face's cache, or data that the original still needs.
   */
  public void write(Path original, Path target) {
    Arguments.notNull("OnnxModel.write", "original", original);
    Arguments.notNull("OnnxModel.write", "target", target);
    if (weights.values().stream().anyMatch(Parameter::isQuantized)) {
      throw new CortadoException(
          "OnnxModel.write: the file has no place for quantized weights; save the model's state, or call Quantization.dequantize(model)");
    }
    try (ByteSource source = ByteSource.open(original)) {
      network.rewrite(source, original, data(), target);
    } catch (IOException e) {
      throw FileErrors.cannot("write a copy of the ONNX model " + original + " to " + target, e);
    }
  }

  private static OnnxModel decode(ByteSource source, @Nullable Path path, ImportOptions options)
      throws IOException {
    try (var _ = Autograd.pause();
        TensorValues values = new TensorValues(source, path)) {
      UserOperators operators = new UserOperators();
      LinkedOnnx linked =
          new LinkedOnnx(OnnxFile.read(source), options.outputs, operators.bind(options.operators));
      LoadedOnnx network = linked.load(values);
      OnnxModel model = of(network, operators, Map.of());
      Map<String, Role> roles = network.roles();
      model.weights.forEach(
          (name, weight) ->
              QuantizedParameters.setRole(weight, roles.getOrDefault(name, Role.FLOATS)));
      // The parameters hold the storage now, and free it when the model is moved or converted.
      network.weights().forEach(weight -> weight.array().release());
      return model;
    }
  }

  private static OnnxModel of(
      LoadedOnnx network, UserOperators operators, Map<String, Parameter> shared) {
    Map<String, Parameter> weights = new LinkedHashMap<>();
    try (var _ = Scope.open()) {
      for (Weight weight : network.weights()) {
        Parameter parameter = shared.get(weight.name());
        if (parameter == null) {
          NDArray array = weight.array();
          parameter = weight.trained() ? Parameter.of(array) : WeightTree.newBuffer(array);
        }
        weights.put(weight.name(), parameter);
      }
    }
    return new OnnxModel(network, operators, weights);
  }

  private List<Object> compute(Map<String, ?> inputs) {
    try (var _ = Autograd.training(isTraining())) {
      return network.run(inputs, data());
    }
  }

  private Map<String, NDArray> data() {
    Map<String, NDArray> data = new LinkedHashMap<>();
    weights.forEach((name, weight) -> data.put(name, weight.data()));
    return data;
  }

  /** A call of an operator in a model's main graph. */
  public static final class Node {
    private final ImportedGraph.Node node;
    private final List<String> inputs;

    private Node(ImportedGraph.Node node, ImportedGraph graph) {
      this.node = node;
      inputs =
          node.inputs().stream()
              .map(
                  value ->
                      value.isOmitted() ? "" : graph.producer(value).outputs().get(value.output()))
              .toList();
    }

    /** Returns the name, or else its first output's, with "#2", "#3" and so on if it repeats. */
    public String name() {
      return node.name();
    }

    /** Returns the operator's name, after its domain and a dot unless that is the default. */
    public String operator() {
      return node.operator();
    }

    /** Returns the attributes as text. Tensors and subgraphs are only described. */
    public Map<String, String> attributes() {
      Map<String, String> attributes = new LinkedHashMap<>();
      node.attributes().forEach((name, value) -> attributes.put(name, Attributes.show(value)));
      attributes.keySet().removeAll(List.of(ImportedGraph.CAPTURES, ImportedGraph.METADATA));
      return Collections.unmodifiableMap(attributes);
    }

    /** Returns the names of the values that it reads, with "" for one that is left out. */
    public List<String> inputs() {
      return inputs;
    }

    /** Returns the names of the values that it computes, for {@link OnnxModel#withOutputs}. */
    public List<String> outputs() {
      return List.copyOf(node.outputs());
    }

    @Override
    public String toString() {
      return String.join(", ", outputs())
          + " = "
          + operator()
          + "("
          + String.join(", ", inputs)
          + ")";
    }
  }
}
