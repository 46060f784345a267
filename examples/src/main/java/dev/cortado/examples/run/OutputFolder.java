package dev.cortado.examples.run;

import dev.cortado.CortadoException;
import dev.cortado.examples.data.FileErrors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The folder for a run's results. It is tried out first, so that no training is lost to it. */
public final class OutputFolder {
  private OutputFolder() {}

  /** Makes sure that the file can be written later, and leaves an earlier one as it is. */
  public static Path reserve(Path folder, String name) {
    try {
      Files.createDirectories(folder);
      Files.delete(Files.createTempFile(folder, ".probe", ""));
    } catch (IOException e) {
      throw FileErrors.cannot("write to", folder, e);
    }
    Path file = folder.resolve(name);
    if (Files.exists(file) && !(Files.isRegularFile(file) && Files.isWritable(file))) {
      throw new CortadoException("cannot replace " + file + ": it is not a writable file");
    }
    return file;
  }

  /** Writes a reserved file. */
  public static void write(Path file, byte[] content) {
    try {
      Files.write(file, content);
    } catch (IOException e) {
      throw FileErrors.cannot("write", file, e);
    }
  }
}
