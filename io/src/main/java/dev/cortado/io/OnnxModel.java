package dev.cortado.io;

import static dev.cortado.io.internal.imported.ModelCalls.withContext;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ModelCalls;
import dev.cortado.io.internal.onnx.load.LinkedOnnx;
import dev.cortado.io.internal.onnx.load.LoadedOnnx;
import dev.cortado.io.internal.onnx.load.ops.OnnxOperators;
import dev.cortado.io.internal.onnx.load.program.OnnxProgram.Weight;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.TensorValues;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.UnaryLayer;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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

  /** By the names of their initializers. */
  private final Map<String, Parameter> weights;

  private OnnxModel(LoadedOnnx network, Map<String, Parameter> weights) {
    this.network = network;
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
    return ByteSource.read(CONTENT, path, source -> decode(source, path));
  }

  /** Like {@link #load(Path)}, from a stream that is read to its end and left open. */
  public static OnnxModel load(InputStream stream) {
    return ByteSource.read(CONTENT, stream, source -> decode(source, null));
  }

  /** Like {@link #load(Path)}, from the file's bytes. */
  public static OnnxModel load(byte[] bytes) {
    return ByteSource.read(CONTENT, bytes, source -> decode(source, null));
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
    OnnxModel model = of(part, weights);
    if (isFrozen()) {
      model.freeze();
    }
    return model;
  }

  private static OnnxModel decode(ByteSource source, @Nullable Path path) throws IOException {
    try (var _ = Autograd.pause();
        TensorValues values = new TensorValues(source, path)) {
      LinkedOnnx linked = new LinkedOnnx(OnnxFile.read(source), List.of(), Set.of());
      LoadedOnnx network = linked.load(OnnxOperators.table(), values);
      OnnxModel model = of(network, Map.of());
      // The parameters hold the storage now, and free it when the model is moved or converted.
      network.weights().forEach(weight -> weight.array().release());
      return model;
    }
  }

  private static OnnxModel of(LoadedOnnx network, Map<String, Parameter> shared) {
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
    return new OnnxModel(network, weights);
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
}
