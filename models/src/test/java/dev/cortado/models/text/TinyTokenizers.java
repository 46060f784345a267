package dev.cortado.models.text;

import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The tokenizers that write_tokenizers.py stores as folders, one of each kind. */
final class TinyTokenizers {
  static final Path FOLDER = Path.of("src/test/resources/tokenizers");

  private static final Map<String, Tokenizer> LOADED = new ConcurrentHashMap<>();

  private TinyTokenizers() {}

  static Tokenizer load(String name) {
    return LOADED.computeIfAbsent(name, _ -> Tokenizer.load(ModelFiles.of(FOLDER.resolve(name))));
  }

  /** Loads the steps of a tokenizer.json as they stand, with one key set to some JSON. */
  static Tokenizer changed(String name, Path scratch, String key, String json) throws IOException {
    Object value =
        TokenizerCases.parse("{\"value\": " + json.replace('`', '"') + "}").value("value");
    Config file = Config.read(FOLDER.resolve(name).resolve("tokenizer.json"));
    Files.write(scratch.resolve("tokenizer.json"), file.with(key, value).toJson());
    return Tokenizer.load(ModelFiles.of(scratch));
  }
}
