package dev.cortado.io.internal.mxnet;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every operator in the table is compared with MXNet, and is documented. */
class MxnetCoverageTest {
  @Test
  void everyOperatorHasACase() throws IOException {
    List<String> all = MxnetOperators.ALL.families.values().stream().flatMap(List::stream).toList();
    Stream<String> tested =
        Files.readAllLines(Path.of("src/test/resources/dev/cortado/io/mxnet/results.txt")).stream()
            .filter(line -> line.startsWith("case "))
            .map(line -> line.split("[ ;]", -1)[1]);
    // WarpCTC is a plugin that MXNet's builds lack, so only operators.txt has it.
    assertThat(Stream.concat(tested, Stream.of("WarpCTC"))).containsAll(all);
  }

  @Test
  void theGuideListsEveryOperator() throws IOException {
    List<String> rows = new ArrayList<>();
    MxnetOperators.ALL.families.forEach(
        (family, names) -> rows.add("| " + family + " | `" + String.join(" ", names) + "` |"));
    assertThat(Files.readString(Path.of("../docs/from-mxnet.md")).lines().toList())
        .as("expected these rows:%n%s%n", String.join("\n", rows))
        .containsSequence(rows);
  }
}
