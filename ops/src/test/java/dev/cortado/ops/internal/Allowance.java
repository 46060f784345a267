package dev.cortado.ops.internal;

import java.io.IOException;
import java.io.Reader;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.stream.Stream;

/**
 * What the mathematics of an operator makes the generic suite expect differently. Each is a line
 * {@code operator.KIND = value}, with its reason, in a file of the resource folder "allowances".
 */
enum Allowance {
  /** How many times more than usual the operator magnifies rounding errors. */
  CONDITION,
  /** Whether the gradient is not what differences measure, as that of a quantile is not. */
  IMPLICIT_GRADIENT,
  /** The outputs, by number, that are in the compute type where the inputs are halves. */
  WIDE_OUTPUTS;

  private static final Properties ALL = read();

  double factor(Object operator) {
    return Double.parseDouble(ALL.getProperty(operator + "." + this, "1"));
  }

  boolean lists(Object operator, Object word) {
    return Stream.of(ALL.getProperty(operator + "." + this, "").split(" "))
        .anyMatch(word.toString()::equals);
  }

  private static Properties read() {
    Properties all = new Properties();
    try (Stream<Path> files =
        Files.list(Path.of(Allowance.class.getResource("allowances").toURI()))) {
      for (Path file : files.toList()) {
        try (Reader reader = Files.newBufferedReader(file)) {
          all.load(reader);
        }
      }
    } catch (IOException | URISyntaxException e) {
      throw new IllegalStateException(e);
    }
    return all;
  }
}
