package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.io.internal.imported.OperatorTable;
import java.util.ArrayList;
import java.util.List;

/** The table of supported operators. */
public final class OnnxOperators {
  static final List<OnnxFamily.Definition> DEFINITIONS = definitions();

  private OnnxOperators() {}

  /** Returns a new table, to which a user's operators may be added. */
  public static OperatorTable<OnnxAttributes> table() {
    OperatorTable<OnnxAttributes> table = new OperatorTable<>();
    DEFINITIONS.forEach(entry -> table.add(entry.name(), entry.since(), entry.translator()));
    return table;
  }

  private static List<OnnxFamily.Definition> definitions() {
    List<OnnxFamily> families = new ArrayList<>();
    // Operators on arrays.
    families.add(new OnnxElementwiseOps());
    families.add(new OnnxActivationOps());
    families.add(new OnnxCreationOps());
    families.add(new OnnxRandomOps());
    families.add(new OnnxReductionOps());
    families.add(new OnnxShapeOps());
    families.add(new OnnxPadOps());
    families.add(new OnnxIndexOps());
    families.add(new OnnxCountingOps());
    families.add(new OnnxProductOps());

    // Layers.
    families.add(new OnnxConvOps());
    families.add(new OnnxPoolOps());
    families.add(new OnnxNormOps());
    families.add(new OnnxSoftmaxOps());
    families.add(new OnnxRecurrentOps());
    families.add(new OnnxAttentionOps());
    families.add(new OnnxQuantizedOps());
    families.add(new OnnxRuntimeOps());

    // Images and signals.
    families.add(new OnnxResizeOps());
    families.add(new OnnxImageOps());
    families.add(new OnnxDetectionOps());
    families.add(new OnnxSignalOps());

    // Values and control flow.
    families.add(new OnnxValueOps());
    families.add(new OnnxControlOps());
    families.add(new OnnxSequenceOps());
    return families.stream().flatMap(family -> family.definitions.stream()).toList();
  }
}
