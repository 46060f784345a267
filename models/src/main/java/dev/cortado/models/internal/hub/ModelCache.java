package dev.cortado.models.internal.hub;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * One model's folder in the cache that Python's client uses. Every file appears by a rename, so
 * readers need no lock.
 *
 * <pre>
 * models--OWNER--NAME/
 *   refs/BRANCH             a commit's hash; its time of modification is that of our last check
 *   trees/COMMIT.json       a {@link FileTree}
 *   blobs/HASH              the content of a file
 *   snapshots/COMMIT/FILE   a relative link to a blob
 *   .no_exist/COMMIT/FILE   empty: the commit has no such file
 * </pre>
 */
final class ModelCache {
  private static final String TAG =
      """
      Signature: 8a477f597d28d172789f06886806bc55
      # Backup programs may skip this cache of models. See https://bford.info/cachedir/
      """;
  private static final int MAX_REF_BYTES = 100;

  private final Path root;
  private final String folderName;
  private final Path folder;

  ModelCache(Path root, String model) {
    this.root = root.toAbsolutePath();
    folderName = "models--" + model.replace("/", "--");
    folder = this.root.resolve(folderName);
  }

  Path root() {
    return root;
  }

  Path locks() {
    return root.resolve(".locks").resolve(folderName);
  }

  Path path(Blob blob) {
    return folder.resolve("blobs").resolve(blob.hash());
  }

  boolean has(Blob blob) {
    return size(path(blob)) == blob.size();
  }

  Path partial(Blob blob) {
    return path(blob).resolveSibling(blob.hash() + ".cortado.incomplete");
  }

  /** Returns a new name among the blobs, where a leftover is not taken for a model's file. */
  Path temporary() {
    return folder.resolve("blobs").resolve(UUID.randomUUID() + ".incomplete");
  }

  Path snapshot(String commit) {
    return folder.resolve("snapshots").resolve(commit);
  }

  boolean isWritable() {
    return Files.isWritable(folder);
  }

  void createFolders() throws IOException {
    Files.createDirectories(folder.resolve("blobs"));
    Path tag = root.resolve("CACHEDIR.TAG");
    if (Files.notExists(tag) && Files.isWritable(root)) {
      Files.writeString(tag, TAG);
    }
  }

  /** Returns the commit that a revision last stood for, if there is a snapshot of it. */
  Optional<String> commit(String revision) {
    Optional<String> commit =
        Names.isSha1(revision)
            ? Optional.of(revision)
            : read(ref(revision), MAX_REF_BYTES)
                .map(bytes -> new String(bytes, StandardCharsets.US_ASCII).strip());
    return commit.filter(hash -> Names.isCommit(hash) && Files.isDirectory(snapshot(hash)));
  }

  /** Records a commit. Python's tools take a ref without a snapshot for damage. */
  void setCommit(String revision, String commit) throws IOException {
    createFolders();
    Files.createDirectories(snapshot(commit));
    if (!Names.isSha1(revision)) {
      write(ref(revision), commit.getBytes(StandardCharsets.US_ASCII));
    }
  }

  boolean wasCheckedWithin(String revision, Duration interval) {
    // A time far ahead comes from another machine's clock, and says nothing.
    return Duration.between(modified(ref(revision)), Instant.now()).abs().compareTo(interval) < 0;
  }

  private static Instant modified(Path file) {
    try {
      return Files.getLastModifiedTime(file).toInstant();
    } catch (IOException _) {
      return Instant.MIN;
    }
  }

  void markChecked(String revision) {
    try {
      Files.setLastModifiedTime(ref(revision), FileTime.from(Instant.now()));
    } catch (IOException _) {
      // The next run checks again.
    }
  }

  Optional<FileTree> tree(String commit) {
    try {
      Optional<byte[]> json = read(treeFile(commit), FileTree.MAX_JSON_BYTES);
      return json.isPresent() ? FileTree.fromCache(json.get()) : Optional.empty();
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  void setTree(String commit, FileTree tree) throws IOException {
    write(treeFile(commit), tree.toJson());
  }

  boolean isMarkedAbsent(String commit, String file) {
    return Files.isRegularFile(marker(commit, file));
  }

  /** Python's client leaves no marks behind a mirror whose 404s lack the hub's headers. */
  boolean hasMarks(String commit) {
    return Files.isDirectory(marker(commit, ""));
  }

  void markAbsent(String commit, String file) {
    try {
      if (!isMarkedAbsent(commit, file) && isWritable()) {
        Files.createDirectories(marker(commit, file).getParent());
        Files.createFile(marker(commit, file));
      }
    } catch (IOException _) {
      // The cache is read-only, or another process was first.
    }
  }

  /** Makes a blob appear in a snapshot. */
  Path link(String commit, String file, Blob blob) throws IOException {
    Path entry = snapshot(commit).resolve(file);
    if (size(entry) == blob.size()) {
      return entry;
    }
    Files.createDirectories(entry.getParent());
    Path temporary = temporary();
    try {
      try {
        Path inFolder = folder.relativize(Objects.requireNonNull(entry.getParent()));
        Files.createSymbolicLink(temporary, inFolder.relativize(folder.relativize(path(blob))));
      } catch (IOException | UnsupportedOperationException _) {
        // Windows allows symbolic links only in developer mode.
        linkHardOrCopy(path(blob), temporary);
      }
      Files.move(temporary, entry, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      // Windows cannot replace a file that another process has just made and opened.
      if (size(entry) != blob.size()) {
        throw e;
      }
    } finally {
      Files.deleteIfExists(temporary);
    }
    return entry;
  }

  private static void linkHardOrCopy(Path from, Path to) throws IOException {
    try {
      Files.createLink(to, from);
    } catch (IOException | UnsupportedOperationException _) {
      Files.copy(from, to);
    }
  }

  /** Returns a commit whose snapshot has a file. */
  Optional<String> commitWith(String file) {
    try (Stream<Path> snapshots = Files.list(folder.resolve("snapshots"))) {
      return snapshots
          .filter(snapshot -> Files.isRegularFile(snapshot.resolve(file)))
          .max(Comparator.comparing(ModelCache::modified))
          .map(snapshot -> String.valueOf(snapshot.getFileName()));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  /** Returns the size of an ordinary file, following links, or -1 if there is none. */
  static long size(Path file) {
    try {
      BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
      return attributes.isRegularFile() ? attributes.size() : -1;
    } catch (IOException _) {
      return -1;
    }
  }

  private Path ref(String revision) {
    return folder.resolve("refs").resolve(revision);
  }

  private Path treeFile(String commit) {
    return folder.resolve("trees").resolve(commit + ".json");
  }

  private Path marker(String commit, String file) {
    return folder.resolve(".no_exist").resolve(commit).resolve(file);
  }

  private void write(Path file, byte[] content) throws IOException {
    createFolders();
    Files.createDirectories(file.getParent());
    Path temporary = temporary();
    try {
      Files.write(temporary, content, StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
      Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(temporary);
    }
  }

  private static Optional<byte[]> read(Path file, int maxBytes) {
    try (InputStream in = Files.newInputStream(file)) {
      return Optional.of(in.readNBytes(maxBytes));
    } catch (IOException _) {
      return Optional.empty();
    }
  }
}
