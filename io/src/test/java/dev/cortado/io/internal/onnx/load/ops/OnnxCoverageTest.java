package dev.cortado.io.internal.onnx.load.ops;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** The guide's coverage is the operator table's. -Dcortado.onnx.rewrite=true writes it anew. */
class OnnxCoverageTest {
  private static final Path GUIDE = Path.of("../docs/onnx.md");
  private static final String HEADER = "| Family | Operators |\n|---|---|\n";

  @Test
  void theGuideListsEveryOperator() throws IOException {
    Map<String, Set<String>> families = new LinkedHashMap<>();
    for (OnnxFamily.Definition entry : OnnxOperators.DEFINITIONS) {
      families.computeIfAbsent(entry.family(), _ -> new TreeSet<>()).add(entry.name());
    }
    StringBuilder table = new StringBuilder(HEADER);
    families.forEach(
        (family, names) ->
            table.append("| " + family + " | `" + String.join(" ", names) + "` |\n"));

    String guide = Files.readString(GUIDE).replace("\r\n", "\n");
    int start = guide.indexOf(HEADER);
    int end = guide.indexOf("\n\n", start) + 1;
    if (Boolean.getBoolean("cortado.onnx.rewrite")) {
      Files.writeString(GUIDE, guide.substring(0, start) + table + guide.substring(end));
    } else {
      assertThat(guide.substring(start, end))
          .as("the table that -Dcortado.onnx.rewrite=true writes")
          .isEqualTo(table.toString());
    }
  }

  @Test
  void noVersionOfAnOperatorIsDefinedTwice() {
    assertThat(OnnxOperators.DEFINITIONS.stream().map(entry -> entry.name() + " " + entry.since()))
        .doesNotHaveDuplicates();
  }
}
