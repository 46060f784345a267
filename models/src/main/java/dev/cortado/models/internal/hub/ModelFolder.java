package dev.cortado.models.internal.hub;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.AtomicFolder;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.config.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Replaces and reads the model or the adapter in a folder as a whole, whatever else it holds. */
public final class ModelFolder {
  private static final String CONFIG = "config.json";
  private static final String ADAPTER_CONFIG = "adapter_config.json";
  private static final int MAX_READS = 5;

  /** Every file that Cortado or Python's libraries would take for a part of the model. */
  private static final Pattern MODEL_FILES =
      Pattern.compile(
          """
          (config | generation_config | preprocessor_config | processor_config)\\.json
          | (model(-\\d+-of-\\d+)?\\.safetensors | pytorch_model(-\\d+-of-\\d+)?\\.bin)(\\.index\\.json)?
          | (tokenizer | tokenizer_config | special_tokens_map | added_tokens | vocab)\\.json
          | decoding\\.(json | arpa\\.gz | words\\.txt)
          | vocab\\.txt | merges\\.txt | chat_template\\.(jinja | json)
          | (modules | config_sentence_transformers | sentence_[\\w-]+_config)\\.json
          """,
          Pattern.COMMENTS);

  private static final AtomicFolder MODEL =
      new AtomicFolder(CONFIG, MODEL_FILES, Pattern.compile("\\d+_(Pooling|Dense|Normalize)"));

  private static final AtomicFolder ADAPTER =
      new AtomicFolder(
          ADAPTER_CONFIG,
          Pattern.compile("adapter_(config\\.json|model\\.(safetensors|bin))"),
          Pattern.compile(""));

  /** A recognizer in Cortado's own format, which has no config.json. */
  private static final AtomicFolder RECOGNIZER =
      new AtomicFolder(
          "model.safetensors",
          Pattern.compile("model\\.safetensors|decoding\\.(json|arpa\\.gz|words\\.txt)"),
          Pattern.compile(""));

  private ModelFolder() {}

  /** Writes a model's files, by relative name. After a failure, the folder has one whole model. */
  public static void write(Path folder, Map<String, AtomicFile.Content> files) throws IOException {
    checkTakesModel(folder);
    MODEL.write(folder, files);
  }

  /**
   * Throws now what a save would throw after long work, and creates nothing.
   *
   * @param asRecognizer whether the save is {@link #writeRecognizer}, and not {@link #write}
   */
  public static void checkWritable(Path folder, boolean asRecognizer) {
    try {
      Path existing = folder.toAbsolutePath();
      while (!Files.exists(existing, NOFOLLOW_LINKS) && existing.getParent() != null) {
        existing = existing.getParent();
      }
      if (!Files.isDirectory(existing)) {
        throw new IOException(existing + " is not a folder");
      }
      if (!Files.isWritable(existing)) {
        throw new IOException("permission denied for " + existing);
      }
      if (asRecognizer) {
        checkTakesRecognizer(folder);
      } else {
        checkTakesModel(folder);
      }
    } catch (IOException e) {
      throw FileErrors.cannot("save the model to " + folder, e);
    }
  }

  private static void checkTakesModel(Path folder) throws IOException {
    refuseSnapshot(folder);
    if (Files.exists(folder.resolve(ADAPTER_CONFIG), NOFOLLOW_LINKS)) {
      throw new IOException(
          "it holds an adapter, which transformers would apply on top of the model; choose another folder");
    }
    if (isAnotherProgramsConfig(folder.resolve(CONFIG))) {
      throw new IOException(
          "its config.json is not a model's, and would be lost; choose another folder");
    }
  }

  private static boolean isAnotherProgramsConfig(Path file) {
    try {
      // The others are in the configs of timm and of the first BERT models.
      return Files.exists(file)
          && Collections.disjoint(
              Config.read(file).keys(), List.of("model_type", "architecture", "hidden_size"));
    } catch (CortadoException _) {
      // A damaged model may be replaced, and another save may have just removed the file.
      return false;
    }
  }

  /** Writes the files of a recognizer in Cortado's own format in the same way. */
  public static void writeRecognizer(Path folder, Map<String, AtomicFile.Content> files)
      throws IOException {
    checkTakesRecognizer(folder);
    RECOGNIZER.write(folder, files);
  }

  private static void checkTakesRecognizer(Path folder) throws IOException {
    refuseSnapshot(folder);
    MODEL.recover(folder);
    Path config = folder.resolve(CONFIG);
    if (Files.exists(config, NOFOLLOW_LINKS) && !isAnotherProgramsConfig(config)) {
      throw new IOException(
          "it holds a model in the format of transformers, which would be lost; choose another folder");
    }
  }

  /** Writes an adapter's files in the same way. */
  public static void writeAdapter(Path folder, Map<String, AtomicFile.Content> files)
      throws IOException {
    refuseSnapshot(folder);
    if (Files.exists(folder.resolve(CONFIG), NOFOLLOW_LINKS)) {
      throw new IOException(
          "it holds a model, which would no longer load without the adapter; choose another folder");
    }
    ADAPTER.write(folder, files);
  }

  /**
   * Runs a function that reads a folder's files, and again if a save replaced them meanwhile. It
   * takes no lock, so that a slow reader cannot hold up a training run.
   *
   * @param key finds the file that each save replaces last
   */
  public static <T> T readWhole(String folder, Supplier<Optional<Path>> key, Supplier<T> read) {
    for (int attempt = 0; attempt < MAX_READS; attempt++) {
      Optional<Object> before = key.get().map(ModelFolder::identity);
      BooleanSupplier unchanged = () -> before.equals(key.get().map(ModelFolder::identity));
      try {
        T result = read.get();
        if (unchanged.getAsBoolean()) {
          return result;
        }
      } catch (CortadoException e) {
        if (unchanged.getAsBoolean()) {
          throw e;
        }
      }
    }
    throw new CortadoException(
        FileErrors.printable(
            "%s was saved over during each of %d loads; save less often, or each time to a new folder"
                .formatted(folder, MAX_READS)));
  }

  /** Returns a value that differs for the file's successor, which may reuse its inode. */
  private static Object identity(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return Arrays.asList(attributes.fileKey(), attributes.lastModifiedTime(), attributes.size());
    } catch (IOException _) {
      // It was there a moment ago.
      return new Object();
    }
  }

  /** Completes a save whose files have all been written, or waits for another process to do so. */
  static void recover(Path folder) {
    try {
      MODEL.recover(folder);
      ADAPTER.recover(folder);
      RECOGNIZER.recover(folder);
    } catch (IOException e) {
      throw FileErrors.cannot("complete the interrupted save of the model in " + folder, e);
    }
  }

  private static void refuseSnapshot(Path folder) throws IOException {
    Path parent = Files.isDirectory(folder) ? folder.toRealPath().getParent() : null;
    if (parent != null
        && parent.endsWith("snapshots")
        && Files.isDirectory(parent.resolveSibling("blobs"))) {
      throw new IOException(
          "it is in the hub's cache, where it would pass for the published model; choose another folder");
    }
  }
}
