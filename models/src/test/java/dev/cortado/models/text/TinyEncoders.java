package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.jspecify.annotations.Nullable;

/** The models and the reference outputs that write_encoders.py wrote. */
final class TinyEncoders {
  static final Path ROOT = Path.of("src/test/resources/encoders");
  static final Config EXPECTED = Config.read(ROOT.resolve("expected.json"));
  static final List<String> TEXTS = EXPECTED.strings("texts");

  private TinyEncoders() {}

  static ModelFiles files(String name) {
    return ModelFiles.of(ROOT.resolve(name));
  }

  /** Copies a model into a new folder under {@code parent}, with one key of one file changed. */
  static ModelFiles edited(
      Path parent, String name, String file, String key, @Nullable Object value)
      throws IOException {
    Path copy = copy(parent, name);
    Files.write(copy.resolve(file), Config.read(copy.resolve(file)).with(key, value).toJson());
    return ModelFiles.of(copy);
  }

  static Path copy(Path parent, String name) throws IOException {
    Path source = ROOT.resolve(name);
    Path copy = Files.createTempDirectory(parent, name).resolve(name);
    try (Stream<Path> paths = Files.walk(source)) {
      for (Path path : paths.toList()) {
        Files.copy(path, copy.resolve(source.relativize(path)));
      }
    }
    return copy;
  }

  static NDArray matrix(String key) {
    List<?> rows = EXPECTED.list(key);
    double[] values =
        rows.stream()
            .flatMap(row -> ((List<?>) row).stream())
            .mapToDouble(value -> ((Number) value).doubleValue())
            .toArray();
    return NDArray.of(values, rows.size(), values.length / rows.size());
  }

  /** Asserts equality to within a fraction of the largest expected value. */
  static void assertClose(String name, NDArray actual, NDArray expected, double tolerance) {
    assertThat(actual.shape()).as(name).isEqualTo(expected.shape());
    double[] values = expected.to(DType.FLOAT64).toDoubleArray();
    double largest = Arrays.stream(values).map(Math::abs).max().orElse(0);
    assertThat(actual.to(DType.FLOAT64).toDoubleArray())
        .as(name)
        .containsExactly(values, within(tolerance * largest + 1e-5));
  }

  static void assertRefused(ThrowingCallable call, String... parts) {
    assertThatThrownBy(call).isInstanceOf(CortadoException.class).hasMessageContainingAll(parts);
  }
}
