package dev.cortado.io.internal.onnx.load;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.Attributes;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.ImportedGraph.Node;
import dev.cortado.io.internal.imported.LoadProblems;
import dev.cortado.io.internal.imported.LoadedGraph;
import dev.cortado.io.internal.imported.OperatorTable;
import dev.cortado.io.internal.imported.Translation;
import dev.cortado.io.internal.onnx.load.ops.OnnxAttributes;
import dev.cortado.io.internal.onnx.load.ops.OnnxOperators;
import dev.cortado.io.internal.onnx.load.program.OnnxProgram;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.OnnxFile.Declaration;
import dev.cortado.io.internal.onnx.proto.StoredTensor;
import dev.cortado.io.internal.onnx.proto.TensorValues;
import java.io.IOException;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;

/** The part of a model's graph that some outputs need, before its weights are read. */
public final class LinkedOnnx {
  /** The newest opset of the default domain whose operators' meanings are known here. */
  public static final int NEWEST_OPSET = 26;

  private final OperatorTable<OnnxAttributes> table;
  private final Set<String> replaced;
  private final OnnxFile file;
  private final FunctionInliner inliner;
  private final OnnxSignature signature;
  private final ImportedGraph graph;
  private final IdentityHashMap<StoredTensor, NDArray> arrays = new IdentityHashMap<>();

  /**
   * @param outputs the names of values, or none for the file's own outputs
   * @param operators the user's, by name
   */
  public LinkedOnnx(
      OnnxFile file, List<String> outputs, Map<String, Function<Attributes, Translation>> operators)
      throws IOException {
    this.file = file;
    replaced = operators.keySet();
    table = OnnxOperators.table().with(operators);
    inliner = new FunctionInliner(file, replaced);
    ImportedGraph whole = GraphLinker.link(inliner.mainGraph(), inliner.initializers.keySet());
    List<String> declared = file.graph().outputs().stream().map(Declaration::name).toList();
    if (outputs.isEmpty() && declared.isEmpty()) {
      throw new IOException("its graph has no outputs");
    }
    signature = new OnnxSignature(file, outputs.isEmpty() ? declared : outputs);
    graph = signature.cut(whole);
  }

  /** Throws one error that lists all that is unsupported. It allocates no initializer. */
  public void check(TensorValues values) throws IOException {
    LoadProblems problems = new LoadProblems();
    if (inliner.newestOpset > NEWEST_OPSET) {
      problems.add(
          "its opset %d is newer than %d, the newest that Cortado knows; export it for an older opset"
              .formatted(inliner.newestOpset, NEWEST_OPSET));
    }
    ImportedGraph readable =
        new TypeSupport(inliner.initializers, problems).check(graph, signature);
    LoadedGraph.of(withArrays(readable, Map.of(), values), table, OnnxAttributes::new, problems);
    for (var initializer : inliner.initializers.entrySet()) {
      if (graph.nodes().containsKey(initializer.getKey())) {
        values.verify(initializer.getValue());
      }
    }
  }

  /** Checks the model, and then reads the weights that the outputs need. */
  public LoadedOnnx load(TensorValues values) throws IOException {
    try {
      check(values);
      ImportedGraph filled = withArrays(graph, inliner.initializers, values);
      OnnxProgram program =
          OnnxProgram.of(filled, table, file.graph().metadata(), signature::isInput);
      Set<String> names = new LinkedHashSet<>(inliner.initializers.keySet());
      program.weights().forEach(weight -> names.add(weight.name()));
      var metadata = Collections.unmodifiableMap(file.metadata());
      var origin = new LoadedOnnx.Origin(replaced, ParameterNames.of(names), metadata);
      return new LoadedOnnx(filled, signature, program, origin);
    } catch (IOException | CortadoException e) {
      arrays.values().forEach(NDArray::release);
      throw e;
    }
  }

  /** Returns a graph in which each tensor that can be read has become an array. */
  private ImportedGraph withArrays(
      ImportedGraph stored, Map<String, StoredTensor> initializers, TensorValues values)
      throws IOException {
    SequencedMap<String, Node> nodes = new LinkedHashMap<>();
    for (Node node : stored.nodes().values()) {
      Map<String, Object> attributes = new LinkedHashMap<>(node.attributes());
      StoredTensor initializer = node.isVariable() ? initializers.get(node.name()) : null;
      if (initializer != null) {
        attributes.put(ImportedGraph.VALUE, initializer);
      }
      for (var attribute : attributes.entrySet()) {
        if (attribute.getValue() instanceof ImportedGraph inner) {
          attribute.setValue(withArrays(inner, Map.of(), values));
        } else if (attribute.getValue() instanceof StoredTensor tensor) {
          if (!arrays.containsKey(tensor)) {
            arrays.put(tensor, values.read(tensor));
          }
          attribute.setValue(arrays.get(tensor));
        }
      }
      nodes.put(node.name(), node.withAttributes(attributes));
    }
    return new ImportedGraph(nodes, stored.outputs(), stored.inputs());
  }
}
