package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import java.util.List;

/** The field numbers and type codes of {@code onnx.proto} that are read or written here. */
final class Schema {
  static final int MODEL_IR_VERSION = 1;
  static final int MODEL_PRODUCER = 2;
  static final int MODEL_GRAPH = 7;
  static final int MODEL_OPSET = 8;
  static final int MODEL_METADATA = 14;

  static final int OPSET_DOMAIN = 1;
  static final int OPSET_VERSION = 2;

  static final int ENTRY_KEY = 1;
  static final int ENTRY_VALUE = 2;

  static final int GRAPH_NODE = 1;
  static final int GRAPH_NAME = 2;
  static final int GRAPH_INITIALIZER = 5;
  static final int GRAPH_INPUT = 11;
  static final int GRAPH_OUTPUT = 12;
  static final int GRAPH_VALUE = 13;

  static final int NODE_INPUT = 1;
  static final int NODE_OUTPUT = 2;
  static final int NODE_NAME = 3;
  static final int NODE_OPERATOR = 4;
  static final int NODE_ATTRIBUTE = 5;

  static final int ATTRIBUTE_NAME = 1;
  static final int ATTRIBUTE_FLOAT = 2;
  static final int ATTRIBUTE_INT = 3;
  static final int ATTRIBUTE_STRING = 4;
  static final int ATTRIBUTE_GRAPH = 6;
  static final int ATTRIBUTE_INTS = 8;
  static final int ATTRIBUTE_STRINGS = 9;
  static final int ATTRIBUTE_KIND = 20;

  static final int KIND_FLOAT = 1;
  static final int KIND_INT = 2;
  static final int KIND_STRING = 3;
  static final int KIND_GRAPH = 5;
  static final int KIND_INTS = 7;
  static final int KIND_STRINGS = 8;

  static final int TENSOR_SIZES = 1;
  static final int TENSOR_TYPE = 2;
  static final int TENSOR_NAME = 8;
  static final int TENSOR_BYTES = 9;

  static final int PORT_NAME = 1;
  static final int PORT_TYPE = 2;
  static final int TYPE_TENSOR = 1;
  static final int TYPE_ELEMENT = 1;
  static final int TYPE_SHAPE = 2;
  static final int SHAPE_AXIS = 1;
  static final int AXIS_SIZE = 1;
  static final int AXIS_NAME = 2;

  /** In the order of their codes, and spelt as {@link DType#name} does. */
  private static final List<String> TYPES =
      List.of(
          "undefined",
          "float32",
          "uint8",
          "int8",
          "uint16",
          "int16",
          "int32",
          "int64",
          "string",
          "bool",
          "float16",
          "float64",
          "uint32",
          "uint64",
          "complex64",
          "complex128",
          "bfloat16");

  private Schema() {}

  static long code(DType type) {
    return TYPES.indexOf(type.name());
  }

  static String typeName(long code) {
    return code >= 0 && code < TYPES.size() ? TYPES.get((int) code) : "type " + code;
  }
}
