package dev.cortado.io.internal.onnx.proto;

import dev.cortado.io.internal.file.ByteSource;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The messages of an ONNX file, with each tensor's values left where they are stored. The default
 * domain is always the empty string.
 *
 * @param producer the name of the tool that wrote it
 * @param opsets the version of each domain
 * @param externalTensors those whose values are in other files, wherever in the model they are
 */
public record OnnxFile(
    String producer,
    Map<String, Long> opsets,
    Map<String, String> metadata,
    Graph graph,
    List<Function> functions,
    List<StoredTensor> externalTensors) {
  /** How deep graphs, and types, may lie in each other. */
  public static final int MAX_NESTING = 32;

  /** How many nodes a model may have. */
  public static final int MAX_NODES = 1_000_000;

  /**
   * With a value's name after it, the key of a graph's metadata that lists that value's sources.
   */
  public static final String FOLDED_FROM = "pkg.onnxscript.optimizer.folded_from";

  /** A {@code GraphProto}. */
  public record Graph(
      List<Node> nodes,
      List<StoredTensor> initializers,
      List<Declaration> inputs,
      List<Declaration> outputs,
      Map<String, String> metadata) {}

  /**
   * What a file says about a node besides its attributes, among which this is kept.
   *
   * @param origin the call that PyTorch made the node from, or ""
   * @param bodyOutputs the declared types of the outputs of its subgraph "body"
   */
  public record Notes(String origin, List<ValueType> bodyOutputs) {}

  /**
   * A {@code NodeProto}. An empty name stands for an input or an output that is left out.
   *
   * @param attributes each a Long, Double, String, long[], double[], String[], {@link
   *     StoredTensor}, {@link Graph}, {@link ValueType}, {@link Reference} or {@link Unreadable}
   * @param position where its message starts in the file
   */
  public record Node(
      String name,
      Callee callee,
      List<String> inputs,
      List<String> outputs,
      Map<String, Object> attributes,
      long position) {}

  /** Identifies an operator or a function. */
  public record Callee(String domain, String name, String overload) {
    /** Returns the name, after its domain and a dot unless that is the default. */
    @Override
    public String toString() {
      return domain.isEmpty() ? name : domain + "." + name;
    }
  }

  /**
   * A {@code FunctionProto}.
   *
   * @param attributes the names of the attributes that have no default
   */
  public record Function(
      Callee callee,
      List<String> inputs,
      List<String> outputs,
      List<String> attributes,
      Map<String, Object> defaults,
      List<Node> nodes,
      Map<String, Long> opsets) {}

  /** An attribute in a function that takes its value from one of the call's attributes. */
  public record Reference(String attribute) {}

  /** An attribute of a kind that no standard operator has, such as a list of graphs. */
  public record Unreadable(String kind) {
    @Override
    public String toString() {
      return kind;
    }
  }

  /** A {@code ValueInfoProto}. */
  public record Declaration(String name, ValueType type) {}

  /**
   * A {@code TypeProto}.
   *
   * @param containers what lies around the tensor, outermost first: "sequence", "optional", "map",
   *     "sparse tensor" or "opaque"
   * @param element the code of the elements' type, or 0 if it is not declared
   * @param sizes each a Long, an axis name or "?"; null if the rank is not declared
   */
  public record ValueType(List<String> containers, long element, @Nullable List<Object> sizes) {
    public static final ValueType UNKNOWN = new ValueType(List.of(), 0, null);

    public boolean isSequence() {
      return containers.contains("sequence");
    }

    public boolean isOptional() {
      return containers.indexOf("optional") == 0;
    }

    /** Returns a name such as "float32" or "sequence of int64". */
    public String label() {
      return containers.stream().map(name -> name + " of ").collect(Collectors.joining())
          + (element == 0 ? "?" : OnnxSchema.typeName(element));
    }

    /** Returns the sizes as in "(batch, 3)", or "?". */
    public String shape() {
      return sizes == null
          ? "?"
          : sizes.stream().map(Object::toString).collect(Collectors.joining(", ", "(", ")"));
    }

    @Override
    public String toString() {
      return sizes == null ? label() : label() + " " + shape();
    }
  }

  /** Reports bad content as an IOException whose message is the reason. */
  public static OnnxFile read(ByteSource source) throws IOException {
    return new ModelDecoder(source).model();
  }

  /** Returns whether a file starts as models do. ONNX has no magic number, only a first field. */
  public static boolean isLikely(ByteSource source) throws IOException {
    return source.size() > 1
        && source.has(0, Character.toString(OnnxSchema.MODEL_IR_VERSION << 3))
        && Byte.toUnsignedInt(source.bytes(1, 1, "the version").get()) < 32;
  }
}
