package dev.cortado.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.examples.run.Commands;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;

/** What a run of the examples' command line printed and returned. */
record Outcome(int status, List<String> stdout, List<String> stderr) {
  static Outcome of(Object... arguments) {
    return watched(new StringWriter(), arguments);
  }

  static Outcome watched(StringWriter stderr, Object... arguments) {
    StringWriter stdout = new StringWriter();
    int status =
        Commands.run(
            new Examples(),
            new PrintWriter(stdout),
            new PrintWriter(stderr),
            Arrays.stream(arguments).map(String::valueOf).toArray(String[]::new));
    return new Outcome(
        status, stdout.toString().lines().toList(), stderr.toString().lines().toList());
  }

  void assertTrained() {
    assertThat(status).as("status, after %s", stderr).isZero();
    assertThat(stdout.getLast()).matches("test CER \\d+\\.\\d% WER \\d+\\.\\d%");
  }

  /** Checks that one line of error is all that was printed, so training never began. */
  void assertRefused(String... parts) {
    assertThat(status).isNotZero();
    assertThat(stdout).isEmpty();
    assertThat(stderr).singleElement().asString().startsWith("error: ").contains(parts);
  }
}
