package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A graph that a node calls, once or in a loop, together with the values that it captures. */
public final class Subgraph {
  private final GraphRun run;
  private final ImportedGraph graph;
  private final Map<String, Object> variables;
  private List<Object> latest = List.of();

  Subgraph(GraphRun run, ImportedGraph graph, Map<String, Object> captured) {
    this.run = run;
    this.graph = graph;
    variables = new HashMap<>(captured);
  }

  /**
   * Returns the outputs for the graph's inputs, which may be outputs of the last call. They last
   * until the next call or the node's end: use {@link NodeCall#array} to keep one longer.
   */
  public List<Object> call(List<?> arguments) {
    if (!arguments.isEmpty() && Thread.currentThread().isInterrupted()) {
      // Nothing else can end a loop whose condition stays true.
      throw new CortadoException("the thread was interrupted");
    }
    for (int i = 0; i < arguments.size(); i++) {
      variables.put(graph.inputs().get(i), arguments.get(i));
    }
    List<Object> outputs = run.runSubgraph(graph, variables::get);
    release();
    latest = outputs;
    return outputs;
  }

  void release() {
    latest.forEach(GraphRun::release);
    latest = List.of();
  }
}
