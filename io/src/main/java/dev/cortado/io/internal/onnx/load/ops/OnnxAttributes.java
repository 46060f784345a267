package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.Attributes;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.onnx.proto.OnnxSchema;
import java.util.List;

/** A node's attributes, and which of its optional inputs and outputs it has. */
public final class OnnxAttributes extends Attributes {
  private static final List<DType> TYPES =
      List.of(
          DType.BOOL,
          DType.UINT8,
          DType.INT8,
          DType.INT32,
          DType.INT64,
          DType.FLOAT16,
          DType.BFLOAT16,
          DType.FLOAT32,
          DType.FLOAT64);

  public OnnxAttributes(Node node) {
    super(node);
  }

  /** Returns the opset of the node's domain. */
  public int version() {
    return node().version();
  }

  public List<String> strings(String name) {
    return has(name) ? List.of(get(name, String[].class)) : List.of();
  }

  /** Returns an array on the CPU that the graph owns, so that a body may return only a copy. */
  public NDArray tensor(String name) {
    return get(name, NDArray.class);
  }

  /** Returns the type whose code an attribute is. */
  public DType dtype(String name) {
    String wanted = OnnxSchema.typeName(integer(name));
    return TYPES.stream()
        .filter(type -> type.name().equals(wanted))
        .findFirst()
        .orElseThrow(() -> invalid(name, "a supported type, which " + wanted + " is not"));
  }

  public DType dtype(String name, DType fallback) {
    return has(name) ? dtype(name) : fallback;
  }

  /** Returns the number of inputs, without the values that the node's subgraphs capture. */
  public int inputCount() {
    return node().inputs().size() - node().captures().size();
  }

  public boolean hasInput(int index) {
    return index < inputCount() && !node().inputs().get(index).isOmitted();
  }

  public int outputCount() {
    return node().outputs().size();
  }

  public boolean hasOutput(int index) {
    return index < outputCount() && !node().outputs().get(index).isEmpty();
  }
}
