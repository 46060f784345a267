package dev.cortado.io;

import dev.cortado.internal.check.Arguments;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How {@link OnnxModel} and {@link MxnetModel} load a model. It is immutable: each method returns
 * new options.
 *
 * {@snippet :
 * ImportOptions options =
 *     ImportOptions.defaults()
 *         .outputs("features")
 *         .operator("com.example", "Twice", node -> in -> List.of(in.get(0).mul(2)));
 * }
 */
public final class ImportOptions {
  private static final ImportOptions DEFAULTS = new ImportOptions(List.of(), Map.of());

  /** Empty for the file's own. */
  final List<String> outputs;

  final Map<String, ImportedOperator> operators;

  private ImportOptions(List<String> outputs, Map<String, ImportedOperator> operators) {
    this.outputs = outputs;
    this.operators = operators;
  }

  /** Returns the options that load the file's outputs with Cortado's operators. */
  public static ImportOptions defaults() {
    return DEFAULTS;
  }

  /**
   * Loads only what these outputs need, named as for the model's {@code withOutputs}. The rest of
   * the graph may be unsupported.
   */
  public ImportOptions outputs(String... names) {
    Arguments.noNulls("ImportOptions.outputs", "names", names);
    Arguments.atLeast("ImportOptions.outputs", "the number of names", names.length, 1);
    return new ImportOptions(List.of(names), operators);
  }

  /**
   * Supplies an operator under the name that the loading error gives it. It takes the place of
   * Cortado's operator of that name in every version, and of a function in the file.
   */
  public ImportOptions operator(String name, ImportedOperator operator) {
    Arguments.notNull("ImportOptions.operator", "name", name);
    Arguments.notNull("ImportOptions.operator", "operator", operator);
    var all = new HashMap<>(operators);
    all.put(name, operator);
    return new ImportOptions(outputs, Map.copyOf(all));
  }

  /**
   * Supplies an operator of an ONNX domain. For MXNet's {@code Custom} nodes, the domain is
   * "Custom" and the name is their {@code op_type}.
   */
  public ImportOptions operator(String domain, String name, ImportedOperator operator) {
    Arguments.notNull("ImportOptions.operator", "domain", domain);
    Arguments.notNull("ImportOptions.operator", "name", name);
    boolean standard = domain.isEmpty() || domain.equals("ai.onnx");
    return operator(standard ? name : domain + "." + name, operator);
  }
}
