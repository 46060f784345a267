package dev.cortado.examples.recognition;

import dev.cortado.CortadoException;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.CheckpointFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.CRC32;

/** A run's checkpoint file, whose metadata says what must be the same for the run to go on. */
public final class SavedRun {
  static final String FILE_NAME = "checkpoint.safetensors";
  private static final String PREVIOUS_NAME = "checkpoint.previous.safetensors";

  private final Path file;
  private final Map<String, String> settings;
  private boolean holdsAnotherRun;

  /** Reserves the file. With {@code --resume}, it must be there and be this run's. */
  public SavedRun(
      RunOptions options, String example, Corpus corpus, Recogniser model, Recipe recipe) {
    file = OutputFolder.reserve(options.out(), FILE_NAME);
    settings = new TreeMap<>(SavedModel.metadata(example, model));
    settings.put("--amp", options.precisionName());
    settings.put("--epochs", Integer.toString(recipe.epochs()));
    settings.put("--seed", Long.toString(options.seed()));
    settings.put("batch_size", Integer.toString(recipe.batchSize()));
    settings.put("data", describe(corpus));
    holdsAnotherRun = !options.resumes() && Files.exists(file);
    if (options.resumes()) {
      requireSameRun();
    }
  }

  /** Returns where the checkpoint is. */
  public Path file() {
    return file;
  }

  /** Saves the parts, with the run's settings. */
  public void save(Checkpoint checkpoint) {
    if (holdsAnotherRun) {
      setAside();
    }
    checkpoint.save(file, settings);
  }

  /** Loads the parts. */
  public void load(Checkpoint checkpoint) {
    checkpoint.load(file);
  }

  /** Forgetting {@code --resume} must not cost the run that was meant. */
  private void setAside() {
    try {
      Files.move(file, file.resolveSibling(PREVIOUS_NAME), StandardCopyOption.REPLACE_EXISTING);
      holdsAnotherRun = false;
    } catch (IOException e) {
      throw new CortadoException("cannot keep %s as %s: %s".formatted(file, PREVIOUS_NAME, e), e);
    }
  }

  private void requireSameRun() {
    if (!Files.exists(file)) {
      throw new CortadoException(
          "cannot resume: there is no "
              + file
              + "; name the run's folder with --out, or start"
              + " without --resume");
    }
    Map<String, String> saved = CheckpointFiles.metadata(file);
    List<String> differences = new ArrayList<>();
    settings.forEach(
        (name, value) -> {
          if (!value.equals(saved.get(name))) {
            differences.add(
                "%s was \"%s\" and is now \"%s\""
                    .formatted(name, saved.getOrDefault(name, ""), value));
          }
        });
    if (!differences.isEmpty()) {
      throw new CortadoException(
          "cannot resume from %s, which needs the same options and data: %s"
              .formatted(file, String.join("; ", differences)));
    }
  }

  /** Covers the texts and the features but not the names, so the corpus may move. */
  private static String describe(Corpus corpus) {
    CRC32 checksum = new CRC32();
    for (List<Sample> samples : List.of(corpus.training(), corpus.validation(), corpus.test())) {
      for (Sample sample : samples) {
        checksum.update((sample.text() + "\n").getBytes(StandardCharsets.UTF_8));
        float[] features = sample.features().toFloatArray();
        ByteBuffer bytes = ByteBuffer.allocate(features.length * Float.BYTES);
        bytes.asFloatBuffer().put(features);
        checksum.update(bytes);
      }
    }
    return "%s training samples, checksum %08x"
        .formatted(corpus.training().size(), checksum.getValue());
  }
}
