package dev.cortado.io;

import static dev.cortado.io.internal.imported.ModelCalls.withContext;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.ModelCalls;
import dev.cortado.io.internal.mxnet.LoadedSymbol;
import dev.cortado.io.internal.mxnet.SymbolParser;
import dev.cortado.io.internal.mxnet.SymbolVariable;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.UnaryLayer;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A model that MXNet exported as a symbol file and a parameter file. It is a layer like any other,
 * whose parameters have MXNet's names with an underscore for any dot.
 *
 * {@snippet :
 * MxnetModel model = MxnetModel.load(Path.of("net-symbol.json"), Path.of("net-0000.params"));
 * List<NDArray> outputs = model.forward(Map.of("data", images));
 * Sequential tuned = new Sequential(model.withOutputs("flatten0"), new Linear(512, 5));
 * }
 *
 * <p>The {@code with} methods return models that share this one's parameters.
 */
public final class MxnetModel extends UnaryLayer {
  private static final String CONTENT = "an MXNet symbol";

  private final LoadedSymbol network;
  private final UserOperators operators;
  private final Map<String, Parameter> bound = new LinkedHashMap<>();
  private final List<SymbolVariable> unbound = new ArrayList<>();

  private MxnetModel(
      LoadedSymbol network,
      UserOperators operators,
      Map<String, Parameter> shared,
      Map<String, NDArray> arrays) {
    this.network = network;
    this.operators = operators;
    for (SymbolVariable variable : network.variables()) {
      String name = variable.parameterName();
      Parameter parameter = shared.get(variable.name());
      NDArray array = arrays.get(variable.name());
      if (array != null) {
        boolean trained = array.dtype().isFloat() && !variable.isBuffer();
        parameter = trained ? parameter(name, array) : buffer(name, array);
        if (variable.isFrozen()) {
          parameter.freeze();
        }
        bound.put(variable.name(), parameter);
      } else if (parameter != null) {
        bound.put(variable.name(), parameter(name, parameter));
      } else {
        unbound.add(variable);
      }
    }
  }

  /**
   * Loads a model onto the CPU. The parameters may be in any format that {@link ArrayFiles} reads.
   *
   * @throws CortadoException listing all the operators that are not supported, or the parameters
   *     that are missing or wrongly shaped
   */
  public static MxnetModel load(Path symbol, Path params) {
    return load(symbol, params, ImportOptions.defaults());
  }

  /** Like {@link #load(Path, Path)}, from streams that are read to the end and left open. */
  public static MxnetModel load(InputStream symbol, InputStream params) {
    return load(symbol, params, ImportOptions.defaults());
  }

  /** Like {@link #load(Path, Path)}, from the files' bytes. */
  public static MxnetModel load(byte[] symbol, byte[] params) {
    return load(symbol, params, ImportOptions.defaults());
  }

  /** Like {@link #load(Path, Path)}, with other outputs or operators of your own. */
  public static MxnetModel load(Path symbol, Path params, ImportOptions options) {
    Arguments.notNull("MxnetModel.load", "symbol", symbol);
    Arguments.notNull("MxnetModel.load", "params", params);
    return load(symbol, options).adopt(ArrayFiles.read(params), params.toString());
  }

  /** Like {@link #load(InputStream, InputStream)}, with other outputs or operators of your own. */
  public static MxnetModel load(InputStream symbol, InputStream params, ImportOptions options) {
    Arguments.notNull("MxnetModel.load", "symbol", symbol);
    Arguments.notNull("MxnetModel.load", "params", params);
    return load(symbol, options).adopt(ArrayFiles.read(params), "a stream");
  }

  /** Like {@link #load(byte[], byte[])}, with other outputs or operators of your own. */
  public static MxnetModel load(byte[] symbol, byte[] params, ImportOptions options) {
    Arguments.notNull("MxnetModel.load", "symbol", symbol);
    Arguments.notNull("MxnetModel.load", "params", params);
    return load(symbol, options).adopt(ArrayFiles.read(params), params.length + " bytes");
  }

  /**
   * Loads a symbol alone. Its weights are among its {@link #inputs()} until {@link #withParameters}
   * or {@link #withRandomParameters} gives them values.
   */
  public static MxnetModel load(Path symbol) {
    return load(symbol, ImportOptions.defaults());
  }

  /** Like {@link #load(Path)}, from a stream that is read to its end and left open. */
  public static MxnetModel load(InputStream symbol) {
    return load(symbol, ImportOptions.defaults());
  }

  /** Like {@link #load(Path)}, from the file's bytes. */
  public static MxnetModel load(byte[] symbol) {
    return load(symbol, ImportOptions.defaults());
  }

  /** Like {@link #load(Path)}, with other outputs or operators of your own. */
  public static MxnetModel load(Path symbol, ImportOptions options) {
    return ByteSource.read(CONTENT, symbol, decoder(options));
  }

  /** Like {@link #load(InputStream)}, with other outputs or operators of your own. */
  public static MxnetModel load(InputStream symbol, ImportOptions options) {
    return ByteSource.read(CONTENT, symbol, decoder(options));
  }

  /** Like {@link #load(byte[])}, with other outputs or operators of your own. */
  public static MxnetModel load(byte[] symbol, ImportOptions options) {
    return ByteSource.read(CONTENT, symbol, decoder(options));
  }

  /**
   * Returns the outputs for arrays named as in {@link #inputs()} and {@link #labels()}. An output
   * layer that is given its label passes back the gradient of its loss: call {@code backward()} on
   * the sum of that output.
   */
  public List<NDArray> forward(Map<String, NDArray> inputs) {
    Arguments.notNull("MxnetModel.forward", "inputs", inputs);
    try (var _ = Autograd.training(isTraining())) {
      return withContext(
          "MxnetModel.forward", () -> network.loaded().run(variables(inputs, inputs()), null));
    }
  }

  /** Runs a model that has one input and one output. */
  @Override
  public NDArray forward(NDArray x) {
    Arguments.notNull("MxnetModel.forward", "x", x);
    String name =
        withContext("MxnetModel.forward", () -> ModelCalls.onlyInput(inputs(), outputs()));
    return forward(Map.of(name, x)).getFirst();
  }

  /** Returns the names of the arrays that {@link #forward(Map)} needs. */
  public List<String> inputs() {
    return unbound.stream().filter(input -> !input.isLabel()).map(SymbolVariable::name).toList();
  }

  /** Returns the names of the output layers' labels, which only their gradients need. */
  public List<String> labels() {
    return unbound.stream().filter(SymbolVariable::isLabel).map(SymbolVariable::name).toList();
  }

  /** Returns the names of the outputs, in the order that {@link #forward(Map)} returns them. */
  public List<String> outputs() {
    return network.graph().outputs().stream().map(ValueRef::toString).toList();
  }

  /** Returns the operators and variables that the outputs need, each after its inputs. */
  public List<Node> nodes() {
    return network.graph().nodes().values().stream()
        .map(node -> new Node(node, network.loaded().outputCount(node)))
        .toList();
  }

  /**
   * Returns the part of this model that computes these outputs. A node's name stands for its first
   * output, and "name:1" for its second; MXNet's "name_output" and "name_output1" do too.
   */
  public MxnetModel withOutputs(String... names) {
    Arguments.noNulls("MxnetModel.withOutputs", "names", names);
    return withContext(
        "MxnetModel.withOutputs", () -> derive(network.withOutputs(List.of(names)), Map.of()));
  }

  /**
   * Returns this model with its parameters set to copies of the arrays, matched by name. A name may
   * start with "arg:" or "aux:". Every weight must end up with a value. An unknown name is an
   * error, unless every parameter gets a new value.
   */
  public MxnetModel withParameters(Map<String, NDArray> arrays) {
    Arguments.notNull("MxnetModel.withParameters", "arrays", arrays);
    try (var _ = Scope.open()) {
      Map<String, NDArray> matched =
          withContext("MxnetModel.withParameters", () -> network.match(arrays, bound.keySet()));
      matched.replaceAll((_, array) -> array.detach().copy());
      return derive(network, matched);
    }
  }

  /**
   * Returns this model with new float32 parameters for the {@link #inputs()} that are not among the
   * examples. The model runs once to infer their shapes. Names that end in bias, beta or mean are
   * initialized to 0, those that end in gamma or var to 1, and the rest randomly.
   */
  public MxnetModel withRandomParameters(Map<String, NDArray> examples) {
    Arguments.notNull("MxnetModel.withRandomParameters", "examples", examples);
    Map<String, NDArray> initial =
        withContext(
            "MxnetModel.withRandomParameters",
            () -> network.initializeMissing(variables(examples, List.of())));
    try (var _ = Scope.open()) {
      return derive(network, initial);
    } finally {
      initial.values().forEach(NDArray::release);
    }
  }

  private static ByteSource.Decoder<MxnetModel> decoder(ImportOptions options) {
    Arguments.notNull("MxnetModel.load", "options", options);
    return source -> {
      UserOperators operators = new UserOperators();
      var network =
          new LoadedSymbol(
              SymbolParser.parse(source), options.outputs, operators.bind(options.operators));
      return new MxnetModel(network, operators, Map.of(), Map.of());
    };
  }

  /** Takes over the storage of arrays that were just read. */
  private MxnetModel adopt(Map<String, NDArray> arrays, String file) {
    try {
      String context = "cannot read MXNet parameters from " + file;
      return withContext(context, () -> derive(network, network.match(arrays, Set.of())));
    } finally {
      arrays.values().forEach(NDArray::release);
    }
  }

  private MxnetModel derive(LoadedSymbol part, Map<String, NDArray> arrays) {
    MxnetModel model = new MxnetModel(part, operators, bound, arrays);
    if (isFrozen()) {
      model.freeze();
    }
    return model;
  }

  private Map<String, NDArray> variables(Map<String, NDArray> given, List<String> required) {
    Map<String, NDArray> variables = new LinkedHashMap<>();
    bound.forEach((name, parameter) -> variables.put(name, parameter.data()));
    Set<String> accepted = new HashSet<>();
    for (SymbolVariable input : unbound) {
      NDArray array = given.get(input.name());
      accepted.add(input.name());
      if (array != null) {
        variables.put(input.name(), array);
      }
    }
    ModelCalls.checkNames(given, accepted::contains, inputs(), required);
    return variables;
  }

  /** An operator call or a variable of a symbol. */
  public static final class Node {
    private final ImportedGraph.Node node;
    private final int outputCount;

    private Node(ImportedGraph.Node node, int outputCount) {
      this.node = node;
      this.outputCount = outputCount;
    }

    /** Returns the name, with the suffix "#2", "#3" and so on if the file repeats it. */
    public String name() {
      return node.name();
    }

    /** Returns MXNet's name of the operator, which is "null" for a variable. */
    public String operator() {
      return node.operator();
    }

    /** Returns whether this is an input, a label or a parameter. */
    public boolean isVariable() {
      return node.isVariable();
    }

    /** Returns the attributes as stored in the file, including hints such as "__lr_mult__". */
    public Map<String, String> attributes() {
      Map<String, String> attributes = new LinkedHashMap<>();
      node.attributes().forEach((name, value) -> attributes.put(name, value.toString()));
      return Collections.unmodifiableMap(attributes);
    }

    /** Returns this node's inputs, named as for {@link MxnetModel#withOutputs}. */
    public List<String> inputs() {
      return node.inputs().stream().map(ValueRef::toString).toList();
    }

    /** Returns the number of outputs. */
    public int outputCount() {
      return outputCount;
    }

    @Override
    public String toString() {
      return isVariable()
          ? name()
          : name() + " = " + operator() + "(" + String.join(", ", inputs()) + ")";
    }
  }
}
