package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.testing.ChildJvm;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TutorialTest {
  @Test
  @Tag("slow")
  void theProgramLearnsAndPrintsWhatThePageSays(@TempDir Path folder) throws Exception {
    List<SourceLine> code = DocPage.read("docs/tutorial.md").snippets().getFirst().code();
    Files.write(folder.resolve("Tutorial.java"), code.stream().map(SourceLine::text).toList());

    String output =
        ChildJvm.output(
            ChildJvm.command(ChildJvm.VECTORS, "Tutorial.java").directory(folder.toFile()));

    assertThat(output)
        .contains("[8.0, 20.0]", "[6.0, 19.0]", "[2.0, -4.0, 6.0]", "so far: 5550123")
        .containsPattern("wrong keys: [01]\\.\\d%");
  }
}
