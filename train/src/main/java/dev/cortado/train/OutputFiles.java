package dev.cortado.train;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.Messages;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** What checkpoints, logs and reports share on their way to the disk. */
final class OutputFiles {
  private OutputFiles() {}

  static void createFolderOf(Path file) throws IOException {
    Path folder = file.toAbsolutePath().getParent();
    if (folder != null) {
      Files.createDirectories(folder);
    }
  }

  static CortadoException unwritable(String what, Path path, IOException cause) {
    String message = "cannot write %s to %s: %s".formatted(what, path, Messages.reason(cause));
    return new CortadoException(Messages.printable(message), cause);
  }
}
