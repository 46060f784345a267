package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.testing.ChildJvm;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class SoakTest {
  /** -Dcortado.soakSeconds=600 makes it ten minutes. */
  @Test
  void servingBesideTrainingGivesRightResultsAndFlatMemory() throws Exception {
    String seconds = System.getProperty("cortado.soakSeconds", "3");
    // With a heap that is resident from the start, any growth of the process lies outside it.
    String report =
        ChildJvm.output(
            ChildJvm.command(
                ChildJvm.VECTORS,
                "-Xms256m",
                "-Xmx256m",
                "-XX:+AlwaysPreTouch",
                Soak.class.getName(),
                seconds));
    System.out.print(report);
    assertThat(report).contains("The loss fell");
  }
}
