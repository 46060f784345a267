package dev.cortado.models.internal.hub;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.Optional;

/**
 * A model in a folder. Links are followed, since a snapshot in the hub's cache consists of them.
 */
public final class LocalFolder implements FileSource {
  private static final byte[] LFS_POINTER =
      "version https://git-lfs.github.com/spec/".getBytes(StandardCharsets.US_ASCII);
  private static final int MAX_POINTER_BYTES = 1024;

  private final Path folder;

  /** Throws unless the path is a folder. */
  public LocalFolder(Path folder) {
    this.folder = folder;
    if (!Files.isDirectory(folder)) {
      throw error(
          Files.exists(folder)
              ? folder + " is a file; give the model's folder, which holds its config.json"
              : "there is no folder " + folder + "; give the one that holds the model's files");
    }
    if (Files.isDirectory(folder.resolve("snapshots"))
        && Files.isDirectory(folder.resolve("blobs"))) {
      throw error(
          folder
              + " is part of the hub's cache; give the model's name, or a folder in "
              + folder.resolve("snapshots"));
    }
  }

  @Override
  public Optional<Path> find(String name, boolean required) {
    ModelFolder.recover(folder);
    Path file = folder.resolve(name);
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      if (!attributes.isRegularFile()) {
        throw error(file + " is not an ordinary file; copy the model again");
      }
      if (attributes.size() < MAX_POINTER_BYTES && isLfsPointer(file)) {
        throw error(
            file + " is a Git LFS pointer, not the file itself; run 'git lfs pull' in " + folder);
      }
      return Optional.of(file);
    } catch (NoSuchFileException _) {
      // To take a lost file for an absent one could change the model.
      if (Files.isSymbolicLink(file)) {
        throw error(
            file + " is a link to a missing file; copy the model again, following links (cp -rL)");
      }
      if (!Files.isDirectory(folder)) {
        throw error("the folder " + folder + " is no longer there");
      }
      return Optional.empty();
    } catch (IOException e) {
      throw FileErrors.cannot("read " + file, e);
    }
  }

  private static boolean isLfsPointer(Path file) throws IOException {
    try (InputStream in = Files.newInputStream(file)) {
      return Arrays.equals(in.readNBytes(LFS_POINTER.length), LFS_POINTER);
    }
  }

  private static CortadoException error(String message) {
    return new CortadoException(FileErrors.printable(message));
  }

  @Override
  public Optional<String> commit() {
    return Optional.empty();
  }

  @Override
  public String toString() {
    return folder.toString();
  }
}
