package dev.cortado.models.internal.hub;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.AtomicFolder;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;

/** Replaces the model in a folder as a whole, and leaves the folder's other files alone. */
public final class ModelFolder {
  /** Every file that Cortado or Python's libraries would take for a part of the model. */
  private static final Pattern MODEL_FILES =
      Pattern.compile(
          """
          (config | generation_config | preprocessor_config | processor_config)\\.json
          | (model(-\\d+-of-\\d+)?\\.safetensors | pytorch_model(-\\d+-of-\\d+)?\\.bin)(\\.index\\.json)?
          | (tokenizer | tokenizer_config | special_tokens_map | added_tokens | vocab)\\.json
          | vocab\\.txt | merges\\.txt | chat_template\\.(jinja | json)
          | (modules | config_sentence_transformers | sentence_[\\w-]+_config)\\.json
          """,
          Pattern.COMMENTS);

  private static final AtomicFolder MODEL =
      new AtomicFolder(
          "config.json", MODEL_FILES, Pattern.compile("\\d+_(Pooling|Dense|Normalize)"));

  private ModelFolder() {}

  /** Writes a model's files, by relative name. After a failure, the folder has one whole model. */
  public static void write(Path folder, Map<String, AtomicFile.Content> files) throws IOException {
    if (isSnapshot(folder)) {
      throw new IOException(
          "it is in the hub's cache, where it would pass for the published model; choose another folder");
    }
    if (Files.exists(folder.resolve("adapter_config.json"), NOFOLLOW_LINKS)) {
      throw new IOException(
          "it holds an adapter, which transformers would apply on top of the model; choose another folder");
    }
    MODEL.write(folder, files);
  }

  /** Completes a save that a crash interrupted after all its files had been written. */
  static void recover(Path folder) {
    try {
      MODEL.recover(folder);
    } catch (IOException e) {
      throw FileErrors.cannot("complete the interrupted save of the model in " + folder, e);
    }
  }

  private static boolean isSnapshot(Path folder) throws IOException {
    Path parent = Files.isDirectory(folder) ? folder.toRealPath().getParent() : null;
    return parent != null
        && parent.endsWith("snapshots")
        && Files.isDirectory(parent.resolveSibling("blobs"));
  }
}
