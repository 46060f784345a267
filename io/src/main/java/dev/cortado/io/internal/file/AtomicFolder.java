package dev.cortado.io.internal.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Replaces a set of files that belong together, in a folder that may hold others too.
 *
 * <p>The new files are written to a temporary folder, and one rename commits them. Until then, a
 * failure changes nothing. After it, the old files are deleted and the new ones moved in, which
 * {@link #recover} completes after a crash. The key file goes first and comes back last, so a
 * reader that finds the same key file before and after has read one set. Links are replaced, never
 * written through.
 */
public final class AtomicFolder {
  private static final String COMMITTED = ".cortado-saved-";
  private static final String WRITTEN = "written";
  private static final String MOVING = "moving";
  private static final String LOCK = "lock";
  private static final int MAX_COMMITS = 100;
  private static final Duration MAX_WAIT = Duration.ofSeconds(10);
  private static final Duration POLL = Duration.ofMillis(10);

  /** A file lock excludes other processes only. */
  private static final Object THREADS = new Object();

  private final String key;
  private final Pattern members;
  private final Pattern subfolders;

  /**
   * Describes a kind of set. Kinds that share a folder must have no member in common.
   *
   * @param key the file without which no reader takes the folder for such a set
   * @param members matches the names of the files that any such set may have
   * @param subfolders matches the names of the folders, one deep, in which it may have them too
   */
  public AtomicFolder(String key, Pattern members, Pattern subfolders) {
    this.key = key;
    this.members = members;
    this.subfolders = subfolders;
  }

  /** Replaces the folder's set, if any, by files whose relative names include the key. */
  public void write(Path folder, Map<String, AtomicFile.Content> files) throws IOException {
    Files.createDirectories(folder);
    for (String name : files.keySet()) {
      checkNothingInTheWay(folder.resolve(name));
    }
    try (TemporaryFile temporary = TemporaryFile.beside(folder.resolve(key))) {
      // A name of its own keeps a slow recovery from mistaking a later save for this one.
      Path save = Files.createDirectories(temporary.path().resolve(UUID.randomUUID().toString()));
      Files.createFile(save.resolve(LOCK));
      for (Map.Entry<String, AtomicFile.Content> file : files.entrySet()) {
        stage(
            save.resolve(WRITTEN).resolve(file.getKey()),
            folder.resolve(file.getKey()),
            file.getValue());
      }
      AtomicFile.syncFolder(save);
      AtomicFile.syncFolder(temporary.path());
      commit(temporary.path(), folder);
    }
    recover(folder);
  }

  /** Completes a write that was committed but interrupted, or waits for one that is under way. */
  public void recover(Path folder) throws IOException {
    Path committed = folder.resolve(COMMITTED + key);
    if (!Files.isDirectory(committed, NOFOLLOW_LINKS)) {
      return;
    }
    if (!Files.isWritable(folder)) {
      awaitWriter(committed);
      return;
    }
    synchronized (THREADS) {
      // An interrupted thread may be saving its work, but could not take a lock.
      boolean interrupted = Thread.interrupted();
      try {
        for (Path save : list(committed)) {
          complete(save, folder);
          TemporaryFile.deleteTree(save);
        }
        Files.deleteIfExists(committed);
      } catch (DirectoryNotEmptyException _) {
        // Another process has committed a later save, which it completes itself.
      } finally {
        if (interrupted) {
          Thread.currentThread().interrupt();
        }
      }
    }
  }

  /** A reader that may not write, such as a server with a read-only mount, can only wait. */
  private static void awaitWriter(Path committed) throws IOException {
    long start = System.nanoTime();
    while (!list(committed).isEmpty()) {
      if (System.nanoTime() - start > MAX_WAIT.toNanos()) {
        throw new IOException("the folder is read-only; load it once with permission to write");
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  private static void checkNothingInTheWay(Path target) throws IOException {
    Path parent = target.resolveSibling("");
    if (Files.isDirectory(target, NOFOLLOW_LINKS)) {
      throw new IOException(target + " is a folder, where a file must go");
    }
    if (Files.isRegularFile(parent, NOFOLLOW_LINKS)) {
      throw new IOException(parent + " is a file, where a folder must go");
    }
    if (Files.isDirectory(parent, NOFOLLOW_LINKS) && !Files.isWritable(parent)) {
      throw new IOException("permission denied for " + parent);
    }
  }

  private static void stage(Path file, Path replaced, AtomicFile.Content content)
      throws IOException {
    Path parent = Files.createDirectories(file.resolveSibling(""));
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file))) {
      try {
        if (Files.isRegularFile(replaced, NOFOLLOW_LINKS) && Files.isWritable(replaced)) {
          AtomicFile.copyPermissions(replaced, file);
        }
      } catch (NoSuchFileException _) {
        // Another save is replacing it just now.
      }
      content.writeTo(out);
    }
    AtomicFile.sync(file, StandardOpenOption.WRITE);
    AtomicFile.syncFolder(parent);
  }

  private void commit(Path staged, Path folder) throws IOException {
    for (int attempt = 1; ; attempt++) {
      recover(folder);
      try {
        Files.move(staged, folder.resolve(COMMITTED + key), ATOMIC_MOVE);
        AtomicFile.syncFolder(folder);
        return;
      } catch (IOException e) {
        // Another save may have been committed just before.
        if (attempt == MAX_COMMITS) {
          throw e;
        }
      }
    }
  }

  /** Each step may be repeated after a crash. */
  private void complete(Path save, Path folder) throws IOException {
    if (!Files.isDirectory(save, NOFOLLOW_LINKS)) {
      return;
    }
    FileChannel lock;
    try {
      lock = FileChannel.open(save.resolve(LOCK), StandardOpenOption.WRITE, NOFOLLOW_LINKS);
    } catch (NoSuchFileException _) {
      // It was complete, and is being deleted.
      return;
    }
    try (lock) {
      waitFor(lock);
      Path moving = save.resolve(MOVING);
      if (Files.isDirectory(save.resolve(WRITTEN), NOFOLLOW_LINKS)) {
        Files.deleteIfExists(folder.resolve(key));
        AtomicFile.syncFolder(folder);
        deleteMembers(folder);
        for (Path inner : list(folder)) {
          if (matches(subfolders, inner) && Files.isDirectory(inner, NOFOLLOW_LINKS)) {
            deleteMembers(inner);
          } else if (matches(subfolders, inner) && Files.isSymbolicLink(inner)) {
            Files.delete(inner);
          }
        }
        Files.move(save.resolve(WRITTEN), moving, ATOMIC_MOVE);
        AtomicFile.syncFolder(save);
      }
      if (Files.isDirectory(moving, NOFOLLOW_LINKS)
          && Files.exists(moving.resolve(key), NOFOLLOW_LINKS)) {
        moveAll(moving, folder, moving.resolve(key));
        Files.move(moving.resolve(key), folder.resolve(key), ATOMIC_MOVE);
        AtomicFile.syncFolder(folder);
      }
    }
  }

  private static void waitFor(FileChannel lock) throws IOException {
    try {
      var _ = lock.lock();
    } catch (IOException e) {
      // A file system without locks is still safe for one process.
      if (!lock.isOpen()) {
        throw e;
      }
    }
  }

  private void deleteMembers(Path folder) throws IOException {
    for (Path file : list(folder)) {
      if (matches(members, file) && !Files.isDirectory(file, NOFOLLOW_LINKS)) {
        Files.deleteIfExists(file);
      }
    }
    AtomicFile.syncFolder(folder);
  }

  private static void moveAll(Path from, Path to, Path except) throws IOException {
    for (Path file : list(from)) {
      Path target = to.resolve(file.getFileName());
      if (Files.isDirectory(file, NOFOLLOW_LINKS)) {
        if (Files.isSymbolicLink(target)) {
          Files.delete(target);
        }
        moveAll(file, Files.createDirectories(target), except);
      } else if (!file.equals(except)) {
        Files.move(file, target, ATOMIC_MOVE);
      }
    }
    AtomicFile.syncFolder(to);
  }

  private static boolean matches(Pattern names, Path file) {
    return names.matcher(String.valueOf(file.getFileName())).matches();
  }

  private static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.toList();
    } catch (NoSuchFileException _) {
      return List.of();
    }
  }
}
