package dev.cortado.examples.run;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.cortado.CortadoException;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Messages;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The {@code --out} folder. A run locks it, and never overwrites earlier results. */
final class OutputFolder implements AutoCloseable {
  static final String CHECKPOINT = "checkpoint.safetensors";
  static final String MODEL = "model.safetensors";
  static final String REPORT = "report.html";
  static final String TENSORBOARD = "tensorboard";

  private static final List<String> DECODING =
      List.of("decoding.json", "decoding.arpa.gz", "decoding.words.txt");
  private static final List<String> PRETRAINED =
      Stream.of(
              "config",
              "preprocessor_config",
              "processor_config",
              "tokenizer_config",
              "special_tokens_map",
              "added_tokens",
              "vocab")
          .map(name -> name + ".json")
          .toList();

  private final Path folder;
  private final Consumer<String> log;
  private final FileChannel lock;

  /** Locks the folder and checks that it is writable, so that a run cannot fail only at its end. */
  OutputFolder(Path folder, Consumer<String> log) {
    this.folder = folder;
    this.log = log;
    for (String name : List.of(CHECKPOINT, MODEL, REPORT)) {
      Path file = folder.resolve(name);
      if (Files.exists(file) && !Files.isRegularFile(file)) {
        throw new CortadoException("cannot replace " + file + ": it is not an ordinary file");
      }
    }
    try {
      Files.createDirectories(folder);
      Files.delete(Files.createTempFile(folder, ".probe", ""));
      lock = FileChannel.open(folder.resolve(".lock"), CREATE, WRITE);
    } catch (IOException e) {
      throw Messages.cannot("write to", folder, e);
    }
    if (!tryLock()) {
      close();
      throw new CortadoException(
          "another run is writing to " + folder + "; give this one its own --out, or end that one");
    }
  }

  /** Moves whichever of these files exist into a new {@code previous-N} subfolder. */
  void backUp(Collection<String> names) {
    List<String> present = names.stream().filter(this::exists).toList();
    if (present.isEmpty()) {
      return;
    }
    int number = 1;
    while (exists("previous-" + number)) {
      number++;
    }
    Path previous = folder.resolve("previous-" + number);
    try {
      Files.createDirectory(previous);
      for (String name : present) {
        Files.move(folder.resolve(name), previous.resolve(name));
      }
    } catch (IOException e) {
      throw Messages.cannot("keep the earlier results in", previous, e);
    }
    log.accept(Commands.oneLine("keeping the earlier run's results in " + previous));
  }

  /** Writes a file, after backing up an existing one with different content. */
  void write(String name, byte[] content) {
    Path file = folder.resolve(name);
    try {
      if (exists(name) && !Arrays.equals(Files.readAllBytes(file), content)) {
        backUp(List.of(name));
      }
      Files.write(file, content);
    } catch (IOException e) {
      throw Messages.cannot("write", file, e);
    }
  }

  /** Returns the names of the files that may belong to the model that is here now. */
  List<String> modelFiles() {
    List<String> names = new ArrayList<>(DECODING);
    try {
      // Beside any other model, a config.json is somebody else's.
      if (exists(MODEL) && ArrayFiles.metadata(folder.resolve(MODEL)).containsKey("format")) {
        names.addAll(PRETRAINED);
      }
    } catch (CortadoException _) {
      // A damaged model is backed up like any other.
    }
    names.add(MODEL);
    return names;
  }

  /**
   * Has a model's files written to a draft folder, moves them here, and returns that of the
   * weights. A resumed run may find a model already: its own if it had finished, or another run's
   * if the checkpoint was copied here. A different model is backed up with its report.
   */
  Path writeModel(Consumer<Path> writer) {
    Path draft = folder.resolve(".new-files");
    try {
      deleteDraft(draft);
      writer.accept(Files.createDirectory(draft));
      // The weights come last, so that they are never here without their decoding.
      List<String> written =
          tree(draft).stream()
              .skip(1)
              .map(file -> draft.relativize(file).toString())
              .sorted(Comparator.comparing(MODEL::equals))
              .toList();
      List<String> old =
          Stream.concat(modelFiles().stream(), written.stream())
              .distinct()
              .filter(this::exists)
              .toList();
      if (!written.containsAll(old) || !holdsCopies(folder, draft)) {
        if (!old.isEmpty()) {
          backUp(Stream.concat(old.stream(), Stream.of(REPORT)).toList());
        }
        for (String name : written) {
          Files.move(draft.resolve(name), folder.resolve(name));
        }
      }
      deleteDraft(draft);
      return folder.resolve(MODEL);
    } catch (IOException e) {
      throw Messages.cannot("write", folder.resolve(MODEL), e);
    }
  }

  /** Like {@link #writeModel}, for a folder of files. It appears only once it is complete. */
  Path writeFolder(String name, Consumer<Path> writer) {
    Path target = folder.resolve(name);
    Path draft = folder.resolve(".new-" + name);
    try {
      deleteDraft(draft);
      writer.accept(draft);
      if (Files.isDirectory(target) && holdsCopies(target, draft)) {
        deleteDraft(draft);
        return target;
      }
      if (exists(name)) {
        backUp(List.of(name, REPORT));
      }
      return Files.move(draft, target);
    } catch (IOException e) {
      throw Messages.cannot("write", target, e);
    }
  }

  private static boolean holdsCopies(Path target, Path draft) throws IOException {
    for (Path file : tree(draft)) {
      Path copy = target.resolve(draft.relativize(file));
      if (Files.isRegularFile(file)
          && !(Files.isRegularFile(copy) && Files.mismatch(file, copy) < 0)) {
        return false;
      }
    }
    return true;
  }

  private static void deleteDraft(Path draft) throws IOException {
    if (Files.exists(draft)) {
      for (Path path : tree(draft).reversed()) {
        Files.delete(path);
      }
    }
  }

  private static List<Path> tree(Path root) throws IOException {
    try (Stream<Path> paths = Files.walk(root)) {
      return paths.toList();
    }
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw Messages.cannot("unlock", folder, e);
    }
  }

  private boolean exists(String name) {
    return Files.exists(folder.resolve(name), LinkOption.NOFOLLOW_LINKS);
  }

  private boolean tryLock() {
    try {
      return lock.tryLock() != null;
    } catch (OverlappingFileLockException _) {
      return false;
    } catch (IOException _) {
      // Some file systems have no locks. Existing files are still backed up, not overwritten.
      return true;
    }
  }
}
