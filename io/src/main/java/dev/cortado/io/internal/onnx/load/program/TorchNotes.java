package dev.cortado.io.internal.onnx.load.program;

import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/** What PyTorch's newer exporter notes in a file about the module's parameters and buffers. */
final class TorchNotes {
  private static final Pattern ENTRY =
      Pattern.compile("^(\\w++): (PARAMETER|BUFFER) target='([^'\\n]++)'", Pattern.MULTILINE);
  private static final Pattern ARGUMENT = Pattern.compile("%(\\w++)");

  private static final Pattern QUOTED = Pattern.compile("'([^']++)'");

  /** The names in the module, by those in the traced function. */
  private final Map<String, String> names = new HashMap<>();

  private final Map<String, Boolean> trained = new HashMap<>();

  private final Map<String, String> graphMetadata;

  TorchNotes(Map<String, String> graphMetadata) {
    this.graphMetadata = graphMetadata;
    ENTRY
        .matcher(graphMetadata.getOrDefault("pkg.torch.export.ExportedProgram.graph_signature", ""))
        .results()
        .forEach(
            entry -> {
              names.put(entry.group(1), entry.group(3));
              trained.put(entry.group(3), entry.group(2).equals("PARAMETER"));
            });
  }

  boolean isEmpty() {
    return names.isEmpty();
  }

  boolean knows(String name) {
    return trained.containsKey(name);
  }

  boolean isParameter(String name) {
    return trained.getOrDefault(name, false);
  }

  /** Returns the names of the arrays from which the exporter computed an initializer, if any. */
  List<String> sources(String name) {
    return QUOTED
        .matcher(graphMetadata.getOrDefault(OnnxFile.FOLDED_FROM + name, ""))
        .results()
        .map(source -> source.group(1))
        .toList();
  }

  /** Returns the parameters and buffers that were passed to the call that a node comes from. */
  List<String> arguments(Node node) {
    return node.attributes().get(ImportedGraph.METADATA) instanceof OnnxFile.Notes notes
        ? ARGUMENT
            .matcher(notes.origin())
            .results()
            .map(argument -> names.get(argument.group(1)))
            .filter(Objects::nonNull)
            .toList()
        : List.of();
  }
}
