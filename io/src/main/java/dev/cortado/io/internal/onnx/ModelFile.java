package dev.cortado.io.internal.onnx;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Names a graph's values, and lays it out as the message of an ONNX file. */
final class ModelFile {
  private static final int IR_VERSION = 8;
  private static final int OPSET = 18;

  /** Protobuf's parsers keep a few bytes of the 2 GiB to themselves. */
  private static final long MAX_BYTES = Integer.MAX_VALUE - 64;

  private final Request request;
  private final Names taken;
  private final Map<Leaf.Weight, String> weightNames = new HashMap<>();
  private final Map<Value, String> names = new HashMap<>(Map.of(Value.ABSENT, ""));
  private final Message graph = new Message().text(Schema.GRAPH_NAME, "model");

  /** Starts a branch of another graph, whose names it shares. */
  private ModelFile(ModelFile outer) {
    request = outer.request;
    taken = outer.taken;
  }

  private ModelFile(Request request) {
    this.request = request;
    taken = new Names();
    request
        .names()
        .forEach(
            (name, array) -> weightNames.putIfAbsent(Leaf.Weight.of(Array.viewOf(array)), name));
  }

  static Message of(
      Request request, Trace trace, List<Ports.Port> outputs, Map<String, String> metadata) {
    Message model =
        new Message()
            .number(Schema.MODEL_IR_VERSION, IR_VERSION)
            .text(Schema.MODEL_PRODUCER, "Cortado")
            .message(Schema.MODEL_GRAPH, new ModelFile(request).graph(trace, outputs))
            .message(Schema.MODEL_OPSET, new Message().number(Schema.OPSET_VERSION, OPSET));
    metadata.forEach(
        (key, value) ->
            model.message(
                Schema.MODEL_METADATA,
                new Message().text(Schema.ENTRY_KEY, key).text(Schema.ENTRY_VALUE, value)));
    if (model.size() > MAX_BYTES) {
      throw new CortadoException(
          "the model needs %d bytes; expected under 2 GiB, all that an ONNX file holds (convert it to float16, or export it in parts)"
              .formatted(model.size()));
    }
    return model;
  }

  private Message graph(Trace trace, List<Ports.Port> outputs) {
    request.inputs().forEach(input -> taken.take(input.name()));
    outputs.forEach(output -> taken.take(output.name()));
    for (int place = 0; place < trace.nodes().count(); place++) {
      add(place, trace.nodes().get(place), trace.nodes().originOf(place).name());
      declareIfInput(trace.nodes(), place);
    }
    for (int i = 0; i < outputs.size(); i++) {
      // One value may be several outputs, or an input too.
      addNode(
          "Identity", List.of(trace.outputs().get(i)), List.of(outputs.get(i).name()), Map.of());
      graph.message(Schema.GRAPH_OUTPUT, port(outputs.get(i)));
    }
    return graph;
  }

  /** An input that has waited for the checks keeps its shape, which optimisers want to know. */
  private void declareIfInput(Nodes nodes, int place) {
    Node node = nodes.get(place);
    if (node.operator().equals("Reshape")
        && nodes.originOf(place).name().equals(InputGuards.ORIGIN)
        && nodes.get(node.inputs().getFirst().node()).leaf() instanceof Leaf.Input(int number)) {
      Ports.Port input = Ports.input(request.inputs().get(number));
      String name = Objects.requireNonNull(names.get(node.outputs(place).getFirst()));
      graph.message(Schema.GRAPH_VALUE, port(new Ports.Port(name, input.type(), input.sizes())));
    }
  }

  /** Writes a branch, whose inputs are values of this graph. */
  private Message branch(Node.Branch branch, List<Value> inputs, String origin) {
    ModelFile inner = new ModelFile(this);
    for (int place = 0; place < branch.nodes().size(); place++) {
      Node node = branch.nodes().get(place);
      if (node.leaf() instanceof Leaf.Input(int number)) {
        inner.names.put(
            node.outputs(place).getFirst(), Objects.requireNonNull(names.get(inputs.get(number))));
      } else {
        inner.add(place, node, origin);
      }
    }
    String result = Objects.requireNonNull(inner.names.get(branch.result()));
    return inner.graph.message(Schema.GRAPH_OUTPUT, new Message().text(Schema.PORT_NAME, result));
  }

  private void add(int place, Node node, String origin) {
    List<Value> values = node.outputs(place);
    switch (node.leaf()) {
      case Leaf.Input(int number) -> {
        Request.Input input = request.inputs().get(number);
        names.put(values.getFirst(), input.name());
        graph.message(Schema.GRAPH_INPUT, port(Ports.input(input)));
      }
      case Leaf.Weight weight -> {
        String name = weightNames.getOrDefault(weight, "weight_" + place);
        Message tensor = tensor(values.getFirst(), name, weight.shape());
        graph.message(Schema.GRAPH_INITIALIZER, tensor.weight(Schema.TENSOR_BYTES, weight));
      }
      case Leaf.Constant(DType _, Shape shape, ByteBuffer bytes) -> {
        Message tensor = tensor(values.getFirst(), "constant_" + place, shape);
        byte[] content = new byte[bytes.capacity()];
        bytes.get(0, content);
        graph.message(Schema.GRAPH_INITIALIZER, tensor.bytes(Schema.TENSOR_BYTES, content));
      }
      case null -> {
        String name = (origin.isEmpty() ? "" : origin + "/") + node.operator() + "_" + place;
        List<String> results = values.stream().map(value -> name(value, name)).toList();
        Map<String, Object> attributes = new HashMap<>(node.attributes());
        attributes.replaceAll(
            (_, value) ->
                value instanceof Node.Branch body ? branch(body, node.inputs(), origin) : value);
        // Branches find their inputs by name.
        List<Value> inputs =
            node.operator().equals("If") ? node.inputs().subList(0, 1) : node.inputs();
        addNode(node.operator(), inputs, results, attributes);
      }
    }
  }

  private String name(Value value, String wanted) {
    return names.computeIfAbsent(value, _ -> taken.take(wanted));
  }

  private Message tensor(Value value, String name, Shape shape) {
    Message tensor = new Message();
    Arrays.stream(shape.toArray()).forEach(size -> tensor.number(Schema.TENSOR_SIZES, size));
    return tensor
        .number(Schema.TENSOR_TYPE, Schema.code(value.type()))
        .text(Schema.TENSOR_NAME, name(value, name));
  }

  private void addNode(
      String operator, List<Value> inputs, List<String> outputs, Map<String, ?> attributes) {
    Message node = new Message();
    inputs.forEach(input -> node.text(Schema.NODE_INPUT, Objects.requireNonNull(names.get(input))));
    outputs.forEach(output -> node.text(Schema.NODE_OUTPUT, output));
    node.text(Schema.NODE_NAME, outputs.getFirst()).text(Schema.NODE_OPERATOR, operator);
    // In order, so that one model always gives the same bytes.
    new TreeMap<>(attributes)
        .forEach((name, value) -> node.message(Schema.NODE_ATTRIBUTE, attribute(name, value)));
    graph.message(Schema.GRAPH_NODE, node);
  }

  private static Message attribute(String name, Object value) {
    Message attribute = new Message().text(Schema.ATTRIBUTE_NAME, name);
    int kind =
        switch (value) {
          case Message body -> {
            attribute.message(Schema.ATTRIBUTE_GRAPH, body);
            yield Schema.KIND_GRAPH;
          }
          case Float real -> {
            attribute.real(Schema.ATTRIBUTE_FLOAT, real);
            yield Schema.KIND_FLOAT;
          }
          case Number whole -> {
            attribute.number(Schema.ATTRIBUTE_INT, whole.longValue());
            yield Schema.KIND_INT;
          }
          case List<?> texts when texts.getFirst() instanceof String -> {
            texts.forEach(text -> attribute.text(Schema.ATTRIBUTE_STRINGS, (String) text));
            yield Schema.KIND_STRINGS;
          }
          case List<?> numbers -> {
            numbers.forEach(n -> attribute.number(Schema.ATTRIBUTE_INTS, ((Number) n).longValue()));
            yield Schema.KIND_INTS;
          }
          default -> {
            attribute.text(Schema.ATTRIBUTE_STRING, (String) value);
            yield Schema.KIND_STRING;
          }
        };
    return attribute.number(Schema.ATTRIBUTE_KIND, kind);
  }

  private static Message port(Ports.Port port) {
    Message shape = new Message();
    for (Object size : port.sizes()) {
      shape.message(
          Schema.SHAPE_AXIS,
          size instanceof Long fixed
              ? new Message().number(Schema.AXIS_SIZE, fixed)
              : new Message().text(Schema.AXIS_NAME, (String) size));
    }
    Message tensor =
        new Message()
            .number(Schema.TYPE_ELEMENT, Schema.code(port.type()))
            .message(Schema.TYPE_SHAPE, shape);
    return new Message()
        .text(Schema.PORT_NAME, port.name())
        .message(Schema.PORT_TYPE, new Message().message(Schema.TYPE_TENSOR, tensor));
  }
}
