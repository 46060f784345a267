package dev.cortado.io.internal.onnx.proto;

import dev.cortado.DType;
import dev.cortado.internal.ir.Types;
import java.util.List;
import java.util.Optional;

/** The field numbers and type codes of {@code onnx.proto} that are read or written here. */
public final class OnnxSchema {
  static final int MODEL_IR_VERSION = 1;
  static final int MODEL_PRODUCER_NAME = 2;
  static final int MODEL_GRAPH = 7;
  static final int MODEL_OPSET_IMPORT = 8;
  static final int MODEL_METADATA = 14;
  static final int MODEL_FUNCTIONS = 25;

  static final int FUNCTION_NAME = 1;
  static final int FUNCTION_INPUT = 4;
  static final int FUNCTION_OUTPUT = 5;
  static final int FUNCTION_ATTRIBUTE = 6;
  static final int FUNCTION_NODE = 7;
  static final int FUNCTION_OPSET_IMPORT = 9;
  static final int FUNCTION_DOMAIN = 10;
  static final int FUNCTION_ATTRIBUTE_PROTO = 11;
  static final int FUNCTION_OVERLOAD = 13;

  static final int OPSET_DOMAIN = 1;
  static final int OPSET_VERSION = 2;

  static final int ENTRY_KEY = 1;
  static final int ENTRY_VALUE = 2;

  static final int GRAPH_NODE = 1;
  static final int GRAPH_NAME = 2;
  static final int GRAPH_INITIALIZER = 5;
  static final int GRAPH_INPUT = 11;
  static final int GRAPH_OUTPUT = 12;
  static final int GRAPH_VALUE_INFO = 13;
  static final int GRAPH_SPARSE_INITIALIZER = 15;
  static final int GRAPH_METADATA = 16;

  static final int NODE_INPUT = 1;
  static final int NODE_OUTPUT = 2;
  static final int NODE_NAME = 3;
  static final int NODE_OP_TYPE = 4;
  static final int NODE_ATTRIBUTE = 5;
  static final int NODE_DOMAIN = 7;
  static final int NODE_OVERLOAD = 8;
  static final int NODE_METADATA = 9;

  static final int ATTRIBUTE_NAME = 1;
  static final int ATTRIBUTE_FLOAT = 2;
  static final int ATTRIBUTE_INT = 3;
  static final int ATTRIBUTE_STRING = 4;
  static final int ATTRIBUTE_TENSOR = 5;
  static final int ATTRIBUTE_GRAPH = 6;
  static final int ATTRIBUTE_FLOATS = 7;
  static final int ATTRIBUTE_INTS = 8;
  static final int ATTRIBUTE_STRINGS = 9;
  static final int ATTRIBUTE_TYPE_PROTO = 14;
  static final int ATTRIBUTE_KIND = 20;
  static final int ATTRIBUTE_REFERENCE = 21;
  static final int ATTRIBUTE_SPARSE_TENSOR = 22;

  static final int KIND_FLOAT = 1;
  static final int KIND_INT = 2;
  static final int KIND_STRING = 3;
  static final int KIND_GRAPH = 5;
  static final int KIND_FLOATS = 6;
  static final int KIND_INTS = 7;
  static final int KIND_STRINGS = 8;

  static final int TENSOR_DIMS = 1;
  static final int TENSOR_DATA_TYPE = 2;
  static final int TENSOR_SEGMENT = 3;
  static final int TENSOR_FLOAT_DATA = 4;
  static final int TENSOR_INT32_DATA = 5;
  static final int TENSOR_INT64_DATA = 7;
  static final int TENSOR_NAME = 8;
  static final int TENSOR_RAW_DATA = 9;
  static final int TENSOR_DOUBLE_DATA = 10;
  static final int TENSOR_UINT64_DATA = 11;
  static final int TENSOR_EXTERNAL_DATA = 13;
  static final int TENSOR_DATA_LOCATION = 14;

  static final int SPARSE_VALUES = 1;
  static final int SPARSE_INDICES = 2;
  static final int SPARSE_DIMS = 3;

  static final int VALUE_NAME = 1;
  static final int VALUE_TYPE = 2;
  static final int VALUE_METADATA = 4;
  static final int TYPE_TENSOR = 1;
  static final int TYPE_SEQUENCE = 4;
  static final int TYPE_MAP = 5;
  static final int TYPE_OPAQUE = 7;
  static final int TYPE_SPARSE_TENSOR = 8;
  static final int TYPE_OPTIONAL = 9;
  static final int TYPE_ELEM_TYPE = 1;
  static final int TYPE_SHAPE = 2;
  static final int SHAPE_DIM = 1;
  static final int DIM_VALUE = 1;
  static final int DIM_PARAM = 2;

  /** Indexed by ONNX's type code, and spelled like {@link DType#name}. */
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
          "bfloat16",
          "float8e4m3fn",
          "float8e4m3fnuz",
          "float8e5m2",
          "float8e5m2fnuz",
          "uint4",
          "int4",
          "float4e2m1",
          "float8e8m0",
          "uint2",
          "int2");

  private OnnxSchema() {}

  public static long code(DType type) {
    if (!TYPES.contains(type.name())) {
      throw Types.unsupported(type);
    }
    return TYPES.indexOf(type.name());
  }

  /** Returns the type with a code, unless Cortado lacks it. */
  public static Optional<DType> dtype(long code) {
    return DType.all().stream().filter(type -> type.name().equals(typeName(code))).findFirst();
  }

  public static String typeName(long code) {
    return code >= 0 && code < TYPES.size() ? TYPES.get((int) code) : "type " + code;
  }
}
