package dev.cortado.io.internal.onnx.load;

import dev.cortado.io.internal.imported.NameSet;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * Names a model's parameters. They keep the file's names, so that PyTorch's weights fit them,
 * unless a name is no path in a tree of layers: then each of its dots becomes an underscore.
 */
final class ParameterNames {
  private static final int MAX_DEPTH = 32;

  private ParameterNames() {}

  /** Takes the names of the file's initializers and of all weights. */
  static Map<String, String> of(Set<String> variables) {
    // A Constant node without a name has that of its value, so its weight got a suffix.
    UnaryOperator<String> plain =
        name -> {
          String stem = name.replaceFirst("#2$", "");
          return variables.contains(stem) || stem.isEmpty() || stem.contains("#") ? name : stem;
        };
    Map<String, String> paths =
        paths(variables.stream().map(plain).collect(Collectors.toCollection(LinkedHashSet::new)));
    return variables.stream()
        .collect(
            Collectors.toMap(name -> name, name -> paths.getOrDefault(plain.apply(name), name)));
  }

  private static Map<String, String> paths(Set<String> initializers) {
    Map<String, String> names = new HashMap<>();
    NameSet roots = new NameSet();
    for (String name : initializers) {
      if (isPath(name, initializers)) {
        names.put(name, name);
        roots.reserve(name.split("\\.", -1)[0]);
      }
    }
    for (String name : initializers) {
      names.computeIfAbsent(name, _ -> roots.unique(name.replace('.', '_')));
    }
    return names;
  }

  private static boolean isPath(String name, Set<String> all) {
    List<String> parts = List.of(name.split("\\.", -1));
    if (parts.size() > MAX_DEPTH || parts.contains("")) {
      return false;
    }
    for (int dot = name.indexOf('.'); dot >= 0; dot = name.indexOf('.', dot + 1)) {
      if (all.contains(name.substring(0, dot))) {
        return false;
      }
    }
    return true;
  }
}
