package dev.cortado.models.vision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** The models and pictures of {@code write_vision.py}. */
final class TinyImageModels {
  static final Path FOLDER = Path.of("src/test/resources/vision");

  private TinyImageModels() {}

  static ModelFiles files(String name) {
    return ModelFiles.of(FOLDER.resolve(name));
  }

  /** Copies a model into a folder, with one of its JSON files changed. */
  static ModelFiles changed(String name, Path folder, String file, UnaryOperator<Config> change)
      throws IOException {
    Path copy = Files.createTempDirectory(folder, name);
    try (Stream<Path> sources = Files.list(FOLDER.resolve(name))) {
      for (Path source : sources.toList()) {
        Files.copy(source, copy.resolve(source.getFileName()));
      }
    }
    Files.write(copy.resolve(file), change.apply(Config.read(copy.resolve(file))).toJson());
    return ModelFiles.of(copy);
  }

  static NDArray noise(long... sizes) {
    NDArray i = NDArray.arange(Shape.of(sizes).size());
    return i.mul(i).mul(7919).remainder(65521).remainder(256).to(DType.UINT8).reshape(sizes);
  }

  static List<NDArray> pictures() {
    return List.of(noise(3, 37, 53), noise(3, 62, 31), noise(3, 9, 14));
  }

  static NDArray pixels(ImageClassifier classifier) {
    return NDArray.stack(pictures().stream().map(classifier::preprocess).toList(), 0);
  }

  static void assertClose(String what, NDArray actual, NDArray expected, double tolerance) {
    assertThat(actual.shape()).as(what).isEqualTo(expected.shape());
    NDArray wanted = expected.to(DType.FLOAT64);
    assertThat(actual.to(DType.FLOAT64).sub(wanted).abs().max().item())
        .as(what)
        .isLessThanOrEqualTo(tolerance * Math.max(1e-3, wanted.abs().max().item()));
  }

  static void assertRefused(ThrowingCallable call, String... parts) {
    assertThatThrownBy(call).isInstanceOf(CortadoException.class).hasMessageContainingAll(parts);
  }
}
