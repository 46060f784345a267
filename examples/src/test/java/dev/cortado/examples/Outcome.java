package dev.cortado.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.examples.run.Commands;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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
    assertThat(stdout.getLast()).containsPattern("^(test|validation) .*\\d").doesNotContain("NaN");
  }

  /** Returns the number that follows these words in the last line. */
  double figure(String words) {
    assertTrained();
    Matcher number = Pattern.compile(Pattern.quote(words) + " ([0-9.]+)").matcher(stdout.getLast());
    assertThat(number.find()).as("%s in %s", words, stdout.getLast()).isTrue();
    return Double.parseDouble(number.group(1));
  }

  /** Checks that one line of error is all that was printed, so training never began. */
  void assertRefused(String... parts) {
    assertThat(status).isNotZero();
    assertThat(stdout).isEmpty();
    assertThat(stderr).singleElement().asString().startsWith("error: ").contains(parts);
  }
}
