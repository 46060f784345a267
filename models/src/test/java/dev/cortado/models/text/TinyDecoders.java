package dev.cortado.models.text;

import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The models that write_decoders.py writes. */
final class TinyDecoders {
  static final Path FOLDER = Path.of("src/test/resources/decoders");

  private TinyDecoders() {}

  static TextGenerator load(String name) {
    return TextGenerator.load(ModelFiles.of(FOLDER.resolve(name)));
  }

  static Map<String, NDArray> expected(String name) {
    return ArrayFiles.read(FOLDER.resolve(name).resolve("expected.safetensors"));
  }

  static Config config(String name) {
    return Config.read(FOLDER.resolve(name).resolve("config.json"));
  }

  /** Loads a copy of a model in which one JSON file is added or replaced. */
  static TextGenerator changed(String name, Path parent, String file, Config content)
      throws IOException {
    Path copy = Files.createTempDirectory(parent, name);
    for (String each : List.of("config.json", "model.safetensors", "tokenizer.json")) {
      Files.copy(FOLDER.resolve(name).resolve(each), copy.resolve(each));
    }
    Files.write(copy.resolve(file), content.toJson());
    return TextGenerator.load(ModelFiles.of(copy));
  }

  /** Returns the largest difference where the mask is not 0, as a share of the largest logit. */
  static double error(NDArray actual, NDArray expected, NDArray mask) {
    NDArray padding = mask.eq(0).unsqueeze(-1);
    return actual.sub(expected).maskedFill(padding, 0).abs().max().item()
        / expected.maskedFill(padding, 0).abs().max().item();
  }
}
