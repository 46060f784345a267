package dev.cortado.io.internal.imported;

import dev.cortado.io.internal.imported.ImportedGraph.Node;

/**
 * A node in the order of a run, with its values as indices of the run's slots.
 *
 * @param kind from {@link HostEvaluator#kindOf}
 * @param inputs {@link #NONE} for one that is omitted
 * @param outputs {@link #NONE} for one that nothing reads
 */
@SuppressWarnings("ArrayRecordComponent") // Steps are never compared, and a run reads them often.
record Step(Node node, Translation translation, int kind, int[] inputs, int[] outputs) {
  static final int NONE = -1;
}
