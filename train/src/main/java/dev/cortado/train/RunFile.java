package dev.cortado.train;

import dev.cortado.CortadoException;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.io.internal.AtomicFile;
import dev.cortado.io.internal.Messages;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A run's checkpoint file, whose metadata says what must be the same for the run to go on. */
final class RunFile {
  private final Path file;
  private final Map<String, String> metadata;
  private final boolean resumes;
  private boolean holdsAnotherRun;

  /** Tries the file out, so that no training is lost to it. To resume, it must be this run's. */
  RunFile(Path file, Map<String, String> metadata, boolean resumes) {
    this.file = file;
    this.metadata = metadata;
    this.resumes = resumes;
    if (resumes) {
      requireSameRun();
    }
    // An empty checkpoint that goes nowhere shows whether the format takes this metadata.
    Checkpoint.of("run", new Journal()).save(OutputStream.nullOutputStream(), metadata);
    try {
      OutputFiles.createFolderOf(file);
      AtomicFile.rehearse(file);
    } catch (IOException e) {
      throw OutputFiles.unwritable("a checkpoint", file, e);
    }
    holdsAnotherRun = !resumes && Files.exists(file);
  }

  Path path() {
    return file;
  }

  boolean resumes() {
    return resumes;
  }

  void save(Checkpoint parts, Consumer<String> log) {
    if (holdsAnotherRun) {
      log.accept("keeping the earlier run's checkpoint as " + setAside());
    }
    parts.save(file, metadata);
  }

  /** Forgetting to resume must not cost the run that was meant. */
  private Path setAside() {
    String name = file.getFileName().toString();
    int dot = name.lastIndexOf('.') > 0 ? name.lastIndexOf('.') : name.length();
    Path previous = file.resolveSibling(name.substring(0, dot) + ".previous" + name.substring(dot));
    try {
      Files.move(file, previous, StandardCopyOption.REPLACE_EXISTING);
    } catch (IOException e) {
      throw OutputFiles.unwritable("the previous checkpoint", previous, e);
    }
    holdsAnotherRun = false;
    return previous;
  }

  private void requireSameRun() {
    if (!Files.exists(file)) {
      throw new CortadoException(Messages.printable("cannot resume: there is no " + file));
    }
    Map<String, String> saved = CheckpointFiles.metadata(file);
    Set<String> names = new TreeSet<>(saved.keySet());
    names.addAll(metadata.keySet());
    List<String> differences = new ArrayList<>();
    for (String name : names) {
      if (!Objects.equals(saved.get(name), metadata.get(name))) {
        differences.add(
            "%s was %s and is now %s"
                .formatted(name, quote(saved.get(name)), quote(metadata.get(name))));
      }
    }
    if (!differences.isEmpty()) {
      throw new CortadoException(
          Messages.printable(
              "cannot resume from %s, which needs the same settings and data: %s"
                  .formatted(file, String.join("; ", differences))));
    }
  }

  private static String quote(@Nullable String value) {
    return value == null ? "not set" : Messages.quote(value);
  }
}
