package dev.cortado.io.internal.file;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;

/**
 * A temporary file or folder, with a lock file beside it that marks it as in use. The operating
 * system releases the lock when a process dies, so the next writer can safely delete abandoned
 * files.
 */
final class TemporaryFile implements AutoCloseable {
  private static final Pattern LOCK_NAME = Pattern.compile("\\.cortado-[0-9a-f-]{36}-\\d+\\.lock");

  /** Marks this process's lock files. It must not reopen them: a close releases a POSIX lock. */
  private static final String OWN_PREFIX = ".cortado-" + UUID.randomUUID() + "-";

  private static final AtomicLong COUNT = new AtomicLong();

  /** On a file system without locks, a temporary file counts as abandoned at this age. */
  private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

  /** A folder with more files is swept only once, or filling it would take quadratic time. */
  private static final int LARGE_FOLDER_FILES = 1000;

  private static final Set<Path> LARGE_FOLDERS = ConcurrentHashMap.newKeySet();

  private final Path lockFile;
  private final FileChannel lock;

  private TemporaryFile(Path lockFile) throws IOException {
    this.lockFile = lockFile;
    lock = FileChannel.open(lockFile, CREATE_NEW, WRITE);
  }

  /** Reserves a name in a file's folder, after deleting what dead processes left there. */
  static TemporaryFile beside(Path file) throws IOException {
    sweep(file.resolveSibling("."));
    while (true) {
      TemporaryFile temporary =
          new TemporaryFile(file.resolveSibling(OWN_PREFIX + COUNT.incrementAndGet() + ".lock"));
      if (temporary.tryLock()) {
        return temporary;
      }
      temporary.close();
    }
  }

  /** Returns the path to write to, which does not exist yet. */
  Path path() {
    return dataFileOf(lockFile);
  }

  /** Removes the temporary file, unless it was renamed. */
  @Override
  public void close() throws IOException {
    try (lock) {
      deleteTree(path());
    }
    Files.deleteIfExists(lockFile);
  }

  /** Deletes a file or a folder, if it exists, without following links. */
  static void deleteTree(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      try (DirectoryStream<Path> files = Files.newDirectoryStream(path)) {
        for (Path file : files) {
          deleteTree(file);
        }
      } catch (NoSuchFileException _) {
        // Another process is deleting it too.
      }
    }
    Files.deleteIfExists(path);
  }

  /** Returns false if another process deleted the lock file just before it was locked. */
  private boolean tryLock() {
    try {
      return lock.tryLock() != null && Files.exists(lockFile);
    } catch (IOException | UnsupportedOperationException | OverlappingFileLockException _) {
      return true;
    }
  }

  private static void sweep(Path folder) {
    if (LARGE_FOLDERS.contains(folder)) {
      return;
    }
    try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
      int count = 0;
      for (Path file : files) {
        String name = file.getFileName().toString();
        if (LOCK_NAME.matcher(name).matches()
            && !name.startsWith(OWN_PREFIX)
            && Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
          removeIfAbandoned(file);
        }
        count++;
      }
      if (count > LARGE_FOLDER_FILES) {
        LARGE_FOLDERS.add(folder);
      }
    } catch (IOException | DirectoryIteratorException _) {
      // A folder that cannot be listed may still be written to.
    }
  }

  private static void removeIfAbandoned(Path lockFile) {
    try (FileChannel channel = FileChannel.open(lockFile, WRITE)) {
      if (isAbandoned(lockFile, channel)) {
        deleteTree(dataFileOf(lockFile));
        Files.deleteIfExists(lockFile);
      }
    } catch (IOException | OverlappingFileLockException _) {
      // It belongs to another user, or another thread is deleting it.
    }
  }

  private static boolean isAbandoned(Path lockFile, FileChannel channel) throws IOException {
    try {
      return channel.tryLock() != null;
    } catch (IOException | UnsupportedOperationException _) {
      return Files.getLastModifiedTime(lockFile)
          .toInstant()
          .plus(ABANDONED_AFTER)
          .isBefore(Instant.now());
    }
  }

  private static Path dataFileOf(Path lockFile) {
    return lockFile.resolveSibling(lockFile.getFileName().toString().replace(".lock", ".tmp"));
  }
}
