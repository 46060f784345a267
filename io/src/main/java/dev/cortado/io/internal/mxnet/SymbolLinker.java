package dev.cortado.io.internal.mxnet;

import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.NameSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** Makes a graph of a file's numbered nodes, evening out what MXNet's versions wrote. */
final class SymbolLinker {
  /** One output of the node at an index in the file. */
  record FileRef(int node, int output) {}

  /** A node as the file has it, before its name is made unique and its inputs are resolved. */
  record FileNode(Node node, List<FileRef> inputs) {
    /** Files from before MXNet 0.9 leave the running statistics out of the graph. */
    List<String> implicitVariables() {
      return node.operator().equals("BatchNorm") && inputs.size() == 3
          ? List.of(node.name() + "_moving_mean", node.name() + "_moving_var")
          : List.of();
    }
  }

  private SymbolLinker() {}

  /** Variables of the same name become one. Gluon repeats operators' names, so those get "#2". */
  static ImportedGraph link(List<FileNode> file, List<FileRef> heads) throws IOException {
    if (file.isEmpty() || heads.isEmpty()) {
      throw new IOException("it has no 'nodes' or no 'heads'; expected a symbol file");
    }
    NameSet taken = new NameSet();
    for (FileNode entry : file) {
      (entry.node.isVariable() ? List.of(entry.node.name()) : entry.implicitVariables())
          .forEach(taken::reserve);
    }
    SequencedMap<String, Node> nodes = new LinkedHashMap<>();
    List<String> names = new ArrayList<>();
    for (FileNode entry : file) {
      Node node = entry.node;
      List<ValueRef> inputs = resolve(entry.inputs, names, node.label());
      if (node.isVariable() && !inputs.isEmpty()) {
        throw new IOException(node.label() + " is a variable with inputs; expected none");
      }
      for (String name : entry.implicitVariables()) {
        nodes.putIfAbsent(name, new Node(name, ImportedGraph.VARIABLE, 0, Map.of(), List.of()));
        inputs.add(new ValueRef(name, 0));
      }
      String name = node.isVariable() ? node.name() : taken.unique(node.name());
      nodes.putIfAbsent(name, new Node(name, node.operator(), 0, node.attributes(), inputs));
      names.add(name);
    }
    return new ImportedGraph(nodes, List.of()).withOutputs(resolve(heads, names, "a head"));
  }

  private static List<ValueRef> resolve(List<FileRef> refs, List<String> names, String reader)
      throws IOException {
    List<ValueRef> values = new ArrayList<>();
    for (FileRef ref : refs) {
      if (ref.node >= names.size()) {
        throw new IOException(
            "%s reads node %d; expected one of the %d before it, so that there is no cycle"
                .formatted(reader, ref.node, names.size()));
      }
      values.add(new ValueRef(names.get(ref.node), ref.output));
    }
    return values;
  }
}
