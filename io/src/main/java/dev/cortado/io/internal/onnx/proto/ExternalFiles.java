package dev.cortado.io.internal.onnx.proto;

import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.file.FileErrors;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Opens the files of a model's external data, and none outside its folder. Only the last stays
 * open, since a model may have a file for each of thousands of tensors.
 */
final class ExternalFiles implements Closeable {
  private final @Nullable Path model;
  private String location = "";
  private @Nullable ByteSource current;

  /** The path is null for a model from a stream or from bytes. */
  ExternalFiles(@Nullable Path model) {
    this.model = model;
  }

  ByteSource open(String wanted) throws IOException {
    if (current == null || !wanted.equals(location)) {
      close();
      current = ByteSource.open(resolve(wanted));
      location = wanted;
    }
    return current;
  }

  /**
   * Throws if a copy of the model would replace a file of the hub's cache, or data at one of the
   * locations while the model still needs it.
   */
  void checkReplaceable(List<String> locations, Path target, @Nullable Path data)
      throws IOException {
    boolean inPlace = model != null && Files.exists(target) && Files.isSameFile(model, target);
    for (Path path : data == null ? List.of(target) : List.of(target, data)) {
      if (!Files.exists(path)) {
        continue;
      }
      Path real = path.toRealPath();
      Path folder = real.resolveSibling(".").normalize();
      if (folder.endsWith("blobs") && Files.isDirectory(folder.resolveSibling("snapshots"))) {
        throw new IOException(
            "it lies in Hugging Face's cache, which other programs share; choose another folder");
      }
      for (String wanted : inPlace ? List.<String>of() : locations) {
        if (real.equals(resolve(wanted))) {
          throw new IOException(
              "it would replace %s, which the original needs; choose another name"
                  .formatted(FileErrors.quote(wanted)));
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    ByteSource open = current;
    current = null;
    if (open != null) {
      open.close();
    }
  }

  private Path resolve(String wanted) throws IOException {
    if (model == null || !Files.isRegularFile(model)) {
      throw new IOException("a model with external data must be loaded from its file's Path");
    }
    Path folder = model.toAbsolutePath().resolveSibling(".").toRealPath();
    Path relative;
    try {
      relative = folder.getFileSystem().getPath(wanted).normalize();
    } catch (InvalidPathException e) {
      throw new IOException("it is not a valid path", e);
    }
    // Checked before any look at the disk, so that the error says nothing of other files.
    if (relative.getRoot() != null || relative.startsWith("..")) {
      throw new IOException("it lies outside the model's folder");
    }
    Path real = folder.resolve(relative).toRealPath();
    if (!real.startsWith(folder) && !isInHubCache(folder, real)) {
      throw new IOException("it is a link that leaves the model's folder; copy the file there");
    }
    if (!Files.isRegularFile(real)) {
      throw new IOException("it is not a regular file");
    }
    return real;
  }

  /** In Hugging Face's cache, each file under "snapshots" is a link into "blobs" beside it. */
  private static boolean isInHubCache(Path folder, Path file) {
    for (Path above = folder.getParent(); above != null; above = above.getParent()) {
      if (above.endsWith("snapshots") && above.resolveSibling("blobs").equals(file.getParent())) {
        return true;
      }
    }
    return false;
  }

  /** Puts the file's name before the reason of a failure. */
  static IOException failure(StoredTensor tensor, String location, IOException cause) {
    return new IOException(
        "cannot read %s from the external data %s: %s"
            .formatted(tensor, FileErrors.quote(location), FileErrors.reason(cause)),
        cause);
  }
}
