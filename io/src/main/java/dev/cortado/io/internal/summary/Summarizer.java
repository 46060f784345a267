package dev.cortado.io.internal.summary;

import dev.cortado.CortadoException;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.io.internal.arrays.ArrayFormats;
import dev.cortado.io.internal.arrays.ArrayReader;
import dev.cortado.io.internal.arrays.StoredArray;
import dev.cortado.io.internal.arrays.StoredArray.Layout;
import dev.cortado.io.internal.arrays.StoredType;
import dev.cortado.io.internal.arrays.UnsupportedFormats;
import dev.cortado.io.internal.checkpoint.CheckpointHeader;
import dev.cortado.io.internal.checkpoint.OpenArrayFile;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.mxnet.LoadedSymbol;
import dev.cortado.io.internal.mxnet.SymbolParser;
import dev.cortado.io.internal.onnx.load.LinkedOnnx;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Declaration;
import dev.cortado.io.internal.onnx.proto.StoredTensor;
import dev.cortado.io.internal.onnx.proto.TensorValues;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Detects whether a file holds arrays, an MXNet symbol or an ONNX model, and describes it. */
public final class Summarizer {
  private static final int SNIFFED_BYTES = 64;
  private static final String LOADS = "Cortado can load it.";
  private static final String REFUSED = "Cortado cannot load it: ";

  private final ByteSource source;
  private final TextReport report = new TextReport();
  private final List<List<String>> arrayRows = new ArrayList<>();
  private long values;

  private Summarizer(ByteSource source) {
    this.source = source;
  }

  /** The path, which is null for a stream or bytes, locates the external data of a model. */
  public static String describe(ByteSource source, @Nullable Path path) throws IOException {
    Summarizer summary = new Summarizer(source);
    Optional<ArrayReader> format = ArrayFormats.detect(source);
    ByteBuffer start = source.bytes(0, (int) Math.min(source.size(), SNIFFED_BYTES), "");
    if (format.isPresent()) {
      summary.describeArrays(format.get());
    } else if (StandardCharsets.UTF_8
        .decode(start.duplicate())
        .toString()
        .matches("(?s)\\uFEFF?\\s*+\\{.*")) {
      summary.describeSymbol();
    } else if (OnnxFile.isLikely(source)) {
      summary.describeOnnx(path);
    } else {
      UnsupportedFormats.reject(source);
      throw new IOException(
          "its content is of no known format; expected an array file, a checkpoint, an MXNet symbol or an ONNX model");
    }
    return summary.report.toString();
  }

  private void describeArrays(ArrayReader reader) throws IOException {
    OpenArrayFile file = OpenArrayFile.of(reader.index(source));
    for (StoredArray array : file.arrays()) {
      addArray(array);
    }
    if (file.checkpoint().isPresent()) {
      CheckpointHeader header = file.checkpoint().get();
      report.line("A checkpoint, whose checksums match: " + totals());
      report.line("Parts: " + String.join(", ", header.parts()));
      listMetadata(header.userMetadata());
    } else {
      String article = reader.name().matches("[AEIOU].*") ? "An " : "A ";
      report.line(article + reader.name() + " file: " + totals());
      listMetadata(file.metadata());
    }
    listArrays();
  }

  private void describeSymbol() throws IOException {
    SymbolParser.Symbol symbol = SymbolParser.parse(source);
    ImportedGraph graph = symbol.graph();
    report.line("An MXNet symbol: " + pluralize(graph.nodes().size(), "node"));
    try {
      var _ = new LoadedSymbol(symbol, List.of(), Map.of());
      report.line(LOADS);
    } catch (CortadoException e) {
      report.line(REFUSED + e.getMessage());
    }
    List<List<String>> variables = new ArrayList<>();
    Map<String, Integer> operators = new TreeMap<>();
    for (ImportedGraph.Node node : graph.nodes().values()) {
      if (node.isVariable()) {
        Map<String, ?> hints = node.attributes();
        String type =
            StoredType.ofMxnet(Objects.toString(hints.get("__dtype__"), ""))
                .map(StoredType::label)
                .orElse("?");
        variables.add(List.of(node.name(), type, Objects.toString(hints.get("__shape__"), "?")));
      } else {
        operators.merge(node.operator(), 1, Integer::sum);
      }
    }
    List<List<String>> outputs = new ArrayList<>();
    for (ImportedGraph.ValueRef head : graph.outputs()) {
      outputs.add(List.of(head.toString(), graph.producer(head).operator()));
    }
    report.table(List.of("Variable", "Type", "Shape"), 3, variables);
    report.table(List.of("Output", "Operator"), 2, outputs);
    listOperators(operators);
  }

  private void describeOnnx(@Nullable Path path) throws IOException {
    OnnxFile model = OnnxFile.read(source);
    String verdict = LOADS;
    try (var _ = Scope.open();
        TensorValues tensors = new TensorValues(source, path)) {
      try {
        new LinkedOnnx(model, List.of(), Map.of()).check(tensors);
      } catch (IOException | CortadoException e) {
        verdict = REFUSED + e.getMessage();
      }
      for (StoredTensor tensor : model.graph().initializers()) {
        addRow(tensor.name(), tensor.typeName(), tensor.shape(), statistics(tensor, tensors));
      }
    }
    long opset = model.opsets().getOrDefault("", 0L);
    report.line("An ONNX model of opset " + opset + ": " + totals());
    report.line(verdict);
    listMetadata(model.metadata());
    Set<String> initialized = new HashSet<>();
    model.graph().initializers().forEach(tensor -> initialized.add(tensor.name()));
    listPorts(
        "Input",
        model.graph().inputs().stream()
            .filter(input -> !initialized.contains(input.name()))
            .toList());
    listPorts("Output", model.graph().outputs());
    Map<String, Integer> operators = new TreeMap<>();
    model
        .graph()
        .nodes()
        .forEach(node -> operators.merge(node.callee().toString(), 1, Integer::sum));
    listOperators(operators);
    listArrays();
  }

  /** A tensor that cannot be read has none, and the verdict says why if the model needs it. */
  private static List<String> statistics(StoredTensor tensor, TensorValues tensors) {
    try {
      return ArrayStatistics.of(tensors.open(tensor)).cells();
    } catch (IOException e) {
      return List.of();
    }
  }

  private void addArray(StoredArray array) throws IOException {
    Layout layout = array.layout();
    addRow(array.name(), layout.type().label(), layout.shape(), ArrayStatistics.of(array).cells());
  }

  private void addRow(String name, String type, Shape shape, List<String> statistics) {
    arrayRows.add(concat(List.of(name, type, shape.toString()), statistics));
    values += shape.size();
  }

  private void listArrays() {
    report.table(concat(List.of("Array", "Type", "Shape"), ArrayStatistics.HEADINGS), 3, arrayRows);
  }

  private void listMetadata(Map<String, String> metadata) {
    report.table(List.of("Metadata", "Value"), 2, rowsOf(metadata));
  }

  private void listOperators(Map<String, Integer> counts) {
    report.table(List.of("Operator", "Nodes"), 1, rowsOf(counts));
  }

  private void listPorts(String heading, List<Declaration> ports) {
    List<List<String>> rows = new ArrayList<>();
    for (Declaration port : ports) {
      rows.add(List.of(port.name(), port.type().label(), port.type().shape()));
    }
    report.table(List.of(heading, "Type", "Shape"), 3, rows);
  }

  private String totals() {
    return pluralize(arrayRows.size(), "array") + ", " + pluralize(values, "value");
  }

  private static String pluralize(long count, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", count, noun, count == 1 ? "" : "s");
  }

  private static List<List<String>> rowsOf(Map<String, ?> map) {
    return map.entrySet().stream()
        .map(item -> List.of(item.getKey(), String.valueOf(item.getValue())))
        .toList();
  }

  private static List<String> concat(List<String> first, List<String> second) {
    return Stream.concat(first.stream(), second.stream()).toList();
  }
}
