package dev.cortado.models.internal.pretrained;

import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.lora.MergedState;
import dev.cortado.nn.Layer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * Writes a model's folder. It holds the files that go with the weights in memory, so that saving
 * does not depend on the folder that they came from.
 */
public final class ModelSaver {
  /** The files that describe a tokenizer. */
  public static final List<String> TOKENIZER_FILES =
      List.of(
          "tokenizer.json",
          "tokenizer_config.json",
          "special_tokens_map.json",
          "added_tokens.json",
          "vocab.txt",
          "vocab.json",
          "merges.txt");

  private final Config config;
  private final Map<String, byte[]> companions = new LinkedHashMap<>();

  /** Takes the config.json to write, and those of the named files that the model has. */
  public ModelSaver(ModelFiles files, Config config, List<String> names) {
    this.config = config;
    for (String name : names) {
      Optional<Path> file = files.find(name);
      try {
        if (file.isPresent()) {
          companions.put(name, Files.readAllBytes(file.get()));
        }
      } catch (IOException e) {
        throw FileErrors.cannot("read " + name + " of " + files, e);
      }
    }
  }

  /** Saves a network whose names and shapes are those of the files. */
  public void save(Path folder, Layer network) {
    save(folder, network, UnaryOperator.identity());
  }

  /** Saves a network, with a function from its state to the arrays of the file. */
  public void save(Path folder, Layer network, UnaryOperator<Map<String, NDArray>> stored) {
    try {
      Files.createDirectories(folder);
      ArrayFiles.write(
          folder.resolve("model.safetensors"),
          stored.apply(MergedState.of(network)),
          Map.of("format", "pt"));
      for (Map.Entry<String, byte[]> file : companions.entrySet()) {
        Path path = folder.resolve(file.getKey());
        Files.createDirectories(path.resolveSibling("."));
        AtomicFile.write(path, out -> out.write(file.getValue()));
      }
      AtomicFile.write(folder.resolve("config.json"), out -> out.write(config.toJson()));
    } catch (IOException e) {
      throw FileErrors.cannot("save the model to " + folder, e);
    }
  }
}
