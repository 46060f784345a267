package dev.cortado.io.internal.onnx.proto;

import com.google.protobuf.InvalidProtocolBufferException;
import dev.cortado.io.internal.arrays.ArrayFormats;
import dev.cortado.io.internal.arrays.UnsupportedFormats;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Callee;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Function;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Graph;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Node;
import dev.cortado.io.internal.protobuf.ProtoReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/** Decodes a model in one pass that skips the values of its tensors. */
final class ModelDecoder {
  /** Before this version of the format, a model named no opset, and had the first. */
  private static final int IR_WITH_OPSETS = 3;

  private final ByteSource source;
  private final ProtoReader in;
  private final FieldDecoder fields;
  private int nesting;
  private int nodeCount;

  ModelDecoder(ByteSource source) throws IOException {
    this.source = source;
    if (!OnnxFile.isLikely(source)) {
      rejectOtherFormats();
    }
    if (source.size() >= Integer.MAX_VALUE) {
      throw new IOException(
          "it has %d bytes; expected an ONNX file of under 2 GiB, with larger weights as external data"
              .formatted(source.size()));
    }
    in = new ProtoReader(source.stream(0, source.size()), (int) source.size());
    fields = new FieldDecoder(in);
  }

  OnnxFile model() throws IOException {
    try {
      return decode();
    } catch (IOException e) {
      if (!OnnxFile.isLikely(source)) {
        throw new IOException("it is not an ONNX model, or its start is damaged", e);
      }
      throw e instanceof InvalidProtocolBufferException
          ? new IOException("it is truncated or damaged at byte " + in.position(), e)
          : e;
    }
  }

  private void rejectOtherFormats() throws IOException {
    if (source.has(0, "\u001f\u008b")) {
      throw new IOException("it is compressed with gzip; unpack it");
    } else if (source.has(0, "PK\u0003\u0004")) {
      throw new IOException(
          "it is a zip archive, as PyTorch's files are; unpack it, or export the model to ONNX");
    } else if (source.has(0, "{") || source.has(0, "ir_version")) {
      throw new IOException("it is text; expected an ONNX model in the binary format");
    } else if (ArrayFormats.detect(source).isPresent()) {
      throw new IOException("it holds arrays and no graph; read it with ArrayFiles or Weights");
    }
    UnsupportedFormats.reject(source);
  }

  private OnnxFile decode() throws IOException {
    long irVersion = 0;
    String producer = "";
    Graph graph = null;
    Map<String, Long> opsets = new LinkedHashMap<>();
    Map<String, String> metadata = new LinkedHashMap<>();
    List<Function> functions = new ArrayList<>();
    while (in.next()) {
      switch (in.field()) {
        case OnnxSchema.MODEL_IR_VERSION -> irVersion = in.int64();
        case OnnxSchema.MODEL_PRODUCER_NAME -> producer = fields.name();
        case OnnxSchema.MODEL_OPSET_IMPORT -> fields.opset(opsets);
        case OnnxSchema.MODEL_METADATA -> fields.entry(metadata);
        case OnnxSchema.MODEL_FUNCTIONS -> functions.add(function());
        case OnnxSchema.MODEL_GRAPH -> {
          if (graph != null) {
            throw new IOException("it is damaged: it has two main graphs");
          }
          graph = graph();
        }
        default -> in.skip();
      }
    }
    if (graph == null || irVersion <= 0) {
      throw new IOException("it has no graph or no version; expected an ONNX model");
    }
    if (opsets.isEmpty()) {
      if (irVersion >= IR_WITH_OPSETS) {
        throw new IOException("it is truncated or damaged: it names no opset");
      }
      opsets.put("", 1L);
    }
    return new OnnxFile(producer, opsets, metadata, graph, functions, fields.externalTensors);
  }

  private Graph graph() throws IOException {
    FileErrors.checkLimit("the nesting of graphs", nesting++, OnnxFile.MAX_NESTING);
    Graph graph =
        new Graph(
            new ArrayList<>(),
            new ArrayList<>(),
            new ArrayList<>(),
            new ArrayList<>(),
            new LinkedHashMap<>());
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.GRAPH_NODE -> graph.nodes().add(node());
        case OnnxSchema.GRAPH_INITIALIZER -> graph.initializers().add(fields.tensor());
        case OnnxSchema.GRAPH_SPARSE_INITIALIZER -> graph.initializers().add(fields.sparseTensor());
        case OnnxSchema.GRAPH_INPUT -> graph.inputs().add(fields.declaration());
        case OnnxSchema.GRAPH_VALUE_INFO -> fields.foldedFrom(graph.metadata());
        case OnnxSchema.GRAPH_METADATA -> fields.entry(graph.metadata());
        case OnnxSchema.GRAPH_OUTPUT -> graph.outputs().add(fields.declaration());
        default -> in.skip();
      }
    }
    nesting--;
    return graph;
  }

  private Node node() throws IOException {
    FileErrors.checkLimit("the number of nodes", ++nodeCount, OnnxFile.MAX_NODES);
    fields.count(8);
    String name = "";
    String domain = "";
    String operator = "";
    String origin = "";
    String overload = "";
    List<String> inputs = new ArrayList<>();
    List<String> outputs = new ArrayList<>();
    Map<String, Object> attributes = new LinkedHashMap<>();
    in.enter();
    long start = in.position();
    while (in.next()) {
      switch (in.field()) {
        case OnnxSchema.NODE_NAME -> name = fields.name();
        case OnnxSchema.NODE_DOMAIN -> domain = fields.domain();
        case OnnxSchema.NODE_OP_TYPE -> operator = fields.name();
        case OnnxSchema.NODE_OVERLOAD -> overload = fields.name();
        case OnnxSchema.NODE_METADATA -> origin = fields.entry("pkg.torch.onnx.fx_node", origin);
        case OnnxSchema.NODE_INPUT -> inputs.add(fields.name());
        case OnnxSchema.NODE_OUTPUT -> outputs.add(fields.name());
        case OnnxSchema.NODE_ATTRIBUTE -> attribute(attributes);
        default -> in.skip();
      }
    }
    List<OnnxFile.ValueType> bodyOutputs =
        attributes.get("body") instanceof Graph body
            ? body.outputs().stream().map(OnnxFile.Declaration::type).toList()
            : List.of();
    if (attributes.containsKey(ImportedGraph.METADATA)) {
      throw new IOException("the attribute '" + ImportedGraph.METADATA + "' is not supported");
    } else if (domain.isEmpty() && !(origin.isEmpty() && bodyOutputs.isEmpty())) {
      attributes.put(ImportedGraph.METADATA, new OnnxFile.Notes(origin, bodyOutputs));
    }
    return new Node(
        name, new Callee(domain, operator, overload), inputs, outputs, attributes, start);
  }

  private Function function() throws IOException {
    fields.count(8);
    String name = "";
    String domain = "";
    String overload = "";
    List<String> inputs = new ArrayList<>();
    List<String> outputs = new ArrayList<>();
    List<String> attributes = new ArrayList<>();
    Map<String, Object> defaults = new LinkedHashMap<>();
    List<Node> nodes = new ArrayList<>();
    Map<String, Long> opsets = new LinkedHashMap<>();
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.FUNCTION_NAME -> name = fields.name();
        case OnnxSchema.FUNCTION_DOMAIN -> domain = fields.domain();
        case OnnxSchema.FUNCTION_OVERLOAD -> overload = fields.name();
        case OnnxSchema.FUNCTION_INPUT -> inputs.add(fields.name());
        case OnnxSchema.FUNCTION_OUTPUT -> outputs.add(fields.name());
        case OnnxSchema.FUNCTION_ATTRIBUTE -> attributes.add(fields.name());
        case OnnxSchema.FUNCTION_ATTRIBUTE_PROTO -> attribute(defaults);
        case OnnxSchema.FUNCTION_NODE -> nodes.add(node());
        case OnnxSchema.FUNCTION_OPSET_IMPORT -> fields.opset(opsets);
        default -> in.skip();
      }
    }
    Callee callee = new Callee(domain, name, overload);
    return new Function(callee, inputs, outputs, attributes, defaults, nodes, opsets);
  }

  private void attribute(Map<String, Object> attributes) throws IOException {
    String name = "";
    String reference = "";
    long kind = 0;
    Object single = null;
    LongStream.Builder integers = LongStream.builder();
    LongStream.Builder floats = LongStream.builder();
    List<String> texts = new ArrayList<>();
    // The oldest files do not give the kind, so the field that is present tells it.
    long listKind = 0;
    for (in.enter(); in.next(); ) {
      switch (in.field()) {
        case OnnxSchema.ATTRIBUTE_NAME -> name = fields.name();
        case OnnxSchema.ATTRIBUTE_REFERENCE -> reference = fields.name();
        case OnnxSchema.ATTRIBUTE_KIND -> kind = in.int64();
        case OnnxSchema.ATTRIBUTE_FLOAT -> single = (double) in.float32();
        case OnnxSchema.ATTRIBUTE_INT -> single = in.int64();
        case OnnxSchema.ATTRIBUTE_STRING -> single = fields.text();
        case OnnxSchema.ATTRIBUTE_TENSOR -> single = fields.tensor();
        case OnnxSchema.ATTRIBUTE_SPARSE_TENSOR -> single = fields.sparseTensor();
        case OnnxSchema.ATTRIBUTE_GRAPH -> single = graph();
        case OnnxSchema.ATTRIBUTE_TYPE_PROTO -> single = fields.type(List.of());
        case OnnxSchema.ATTRIBUTE_INTS -> {
          fields.numbers(0, integers);
          listKind = OnnxSchema.KIND_INTS;
        }
        case OnnxSchema.ATTRIBUTE_FLOATS -> {
          fields.numbers(Float.BYTES, floats);
          listKind = OnnxSchema.KIND_FLOATS;
        }
        case OnnxSchema.ATTRIBUTE_STRINGS -> {
          texts.add(fields.text());
          listKind = OnnxSchema.KIND_STRINGS;
        }
        default -> in.skip();
      }
    }
    // Writers of proto3 leave out a value that is zero or empty.
    Object value =
        switch (Math.clamp(kind == 0 ? listKind : kind, -1, Integer.MAX_VALUE)) {
          case OnnxSchema.KIND_INTS -> integers.build().toArray();
          case OnnxSchema.KIND_FLOATS ->
              floats.build().mapToDouble(bits -> Float.intBitsToFloat((int) bits)).toArray();
          case OnnxSchema.KIND_STRINGS -> texts.toArray(String[]::new);
          case OnnxSchema.KIND_INT -> single == null ? (Object) 0L : single;
          case OnnxSchema.KIND_FLOAT -> single == null ? (Object) 0.0 : single;
          case OnnxSchema.KIND_STRING -> single == null ? "" : single;
          default -> single == null ? new OnnxFile.Unreadable("of ONNX's kind " + kind) : single;
        };
    if (attributes.put(name, reference.isEmpty() ? value : new OnnxFile.Reference(reference))
        != null) {
      throw new IOException("a node has the attribute " + FileErrors.quote(name) + " twice");
    }
  }
}
