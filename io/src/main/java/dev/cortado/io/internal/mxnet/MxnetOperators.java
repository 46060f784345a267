package dev.cortado.io.internal.mxnet;

import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.OperatorTable;
import dev.cortado.io.internal.imported.Translation;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The table of supported operators, under the names that symbol files use. */
final class MxnetOperators {
  static final MxnetOperators ALL = new MxnetOperators();

  final OperatorTable<MxnetAttributes> table = new OperatorTable<>();

  /** The names of the operators by family, without aliases, as the user guide lists them. */
  final Map<String, List<String>> families = new LinkedHashMap<>();

  private MxnetOperators() {
    Stream.of(
            new MxnetLayerOps(),
            new MxnetConvOps(),
            new MxnetPoolOps(),
            new MxnetActivationOps(),
            new MxnetSequenceOps(),
            new MxnetOutputOps(),
            new MxnetDetectionOps(),
            new MxnetProductOps(),
            new MxnetElementwiseOps(),
            new MxnetReductionOps(),
            new MxnetShapeOps(),
            new MxnetIndexOps(),
            new MxnetConstantOps())
        .forEach(family -> family.definitions.forEach(this::add));
  }

  private void add(OperatorFamily.Definition definition) {
    String[] names = definition.names().split(" ", -1);
    families.computeIfAbsent(definition.family(), _ -> new ArrayList<>()).add(names[0]);
    for (String name : names) {
      table.add(name, 0, a -> reshapeScalars(a, definition.translator().apply(a)));
    }
  }

  /** Outside its NumPy mode, MXNet has the shape (1) in place of (). */
  private static Translation reshapeScalars(MxnetAttributes attributes, Translation plain) {
    var body =
        plain
            .body()
            .andThen(all -> all.stream().map(x -> OperatorFamily.atLeast1d((NDArray) x)).toList());
    return attributes.numpyMode ? plain : new Translation(plain.inputs(), plain.outputs(), body);
  }
}
