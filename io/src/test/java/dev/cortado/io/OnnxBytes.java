package dev.cortado.io;

import dev.cortado.io.internal.protobuf.ProtoMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;

/** Writes ONNX files for the tests, with the field numbers of onnx.proto, valid or not. */
final class OnnxBytes {
  static final int FLOAT = 1;

  final ProtoMessage graph = new ProtoMessage();
  private final ProtoMessage model = new ProtoMessage().int64(1, 10);
  private int opset = 21;

  OnnxBytes opset(int version) {
    opset = version;
    return this;
  }

  /** Adds inputs without a type. */
  OnnxBytes inputs(String... names) {
    Arrays.stream(names).forEach(name -> graph.message(11, new ProtoMessage().string(1, name)));
    return this;
  }

  /** The containers are fields of TypeProto, innermost first. */
  OnnxBytes input(String name, int type, int... containers) {
    ProtoMessage tensor = new ProtoMessage().message(1, new ProtoMessage().int64(1, type));
    for (int container : containers) {
      tensor = new ProtoMessage().message(container, new ProtoMessage().message(1, tensor));
    }
    graph.message(11, new ProtoMessage().string(1, name).message(2, tensor));
    return this;
  }

  OnnxBytes outputs(String... names) {
    Arrays.stream(names).forEach(name -> graph.message(12, new ProtoMessage().string(1, name)));
    return this;
  }

  OnnxBytes add(String call, ProtoMessage... attributes) {
    graph.message(1, node(call, attributes));
    return this;
  }

  OnnxBytes initializer(ProtoMessage tensor) {
    graph.message(5, tensor);
    return this;
  }

  /** Adds a function, whose signature is written like a call. */
  OnnxBytes function(String signature, int version, ProtoMessage... nodes) {
    String[] parts = signature.split(" = |[().]", -1);
    ProtoMessage function = new ProtoMessage().string(10, parts[1]).string(1, parts[2]);
    addNames(function, 4, parts[3]);
    addNames(function, 5, parts[0]);
    Arrays.stream(nodes).forEach(node -> function.message(7, node));
    model.message(25, function.message(9, new ProtoMessage().int64(2, version)));
    return this;
  }

  /** Ends the model, and returns its file. */
  byte[] bytes() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try {
      model.message(7, graph).message(8, new ProtoMessage().int64(2, opset)).writeTo(out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toByteArray();
  }

  OnnxModel load() {
    return OnnxModel.load(bytes());
  }

  /** Encodes "y, z = domain.Operator(a, b)". */
  static ProtoMessage node(String call, ProtoMessage... attributes) {
    String[] parts = call.split(" = |[()]", -1);
    int dot = parts[1].lastIndexOf('.');
    ProtoMessage node = new ProtoMessage().string(4, parts[1].substring(dot + 1));
    node.string(7, parts[1].substring(0, Math.max(dot, 0)));
    addNames(node, 1, parts[2]);
    addNames(node, 2, parts[0]);
    Arrays.stream(attributes).forEach(attribute -> node.message(5, attribute));
    return node;
  }

  /** Leaves out the attribute's kind, as the oldest files do. */
  static ProtoMessage attribute(String name, Object... values) {
    ProtoMessage attribute = new ProtoMessage().string(1, name);
    boolean list = values.length > 1;
    for (Object value : values) {
      switch (value) {
        case Integer n -> attribute.int64(list ? 8 : 3, n);
        case Float x -> attribute.float32(list ? 7 : 2, x);
        case ProtoMessage tensor -> attribute.message(5, tensor);
        case OnnxBytes subgraph -> attribute.message(6, subgraph.graph);
        default -> attribute.string(list ? 9 : 4, (String) value);
      }
    }
    return attribute;
  }

  /** Returns a tensor that has no values yet. */
  static ProtoMessage tensor(String name, int type, long... sizes) {
    ProtoMessage tensor = new ProtoMessage().string(8, name).int64(2, type);
    Arrays.stream(sizes).forEach(size -> tensor.int64(1, size));
    return tensor;
  }

  /** Returns a vector whose values are not packed. */
  static ProtoMessage floats(String name, float... values) {
    ProtoMessage tensor = tensor(name, FLOAT, values.length);
    for (float value : values) {
      tensor.float32(4, value);
    }
    return tensor;
  }

  static ProtoMessage external(ProtoMessage tensor, String... keysAndValues) {
    for (int i = 0; i < keysAndValues.length; i += 2) {
      tensor.message(
          13, new ProtoMessage().string(1, keysAndValues[i]).string(2, keysAndValues[i + 1]));
    }
    return tensor.int64(14, 1);
  }

  private static void addNames(ProtoMessage message, int field, String names) {
    if (!names.isEmpty()) {
      Arrays.stream(names.split(", ", -1)).forEach(name -> message.string(field, name));
    }
  }
}
