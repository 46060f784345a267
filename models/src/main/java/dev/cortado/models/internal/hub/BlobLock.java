package dev.cortado.models.internal.hub;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The right to write a blob's partial file, among threads, class loaders and processes. The system
 * releases it when a process dies.
 *
 * <p>Python's locks are invisible to Java on Linux, so the two use different lock files and partial
 * files. At worst both download a blob, and each renames the same verified bytes into place.
 */
final class BlobLock implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);

  private final List<FileChannel> channels = new ArrayList<>();
  private boolean held;

  private BlobLock() {}

  /** Waits for the lock, and runs a task at each look. */
  static BlobLock acquire(Path folder, String hash, Runnable whileWaiting)
      throws InterruptedIOException {
    BlobLock lock = new BlobLock();
    try {
      Files.createDirectories(folder);
      // Closing any channel to a file drops all of a process's POSIX locks on it. So threads first
      // queue at a gate, for the sake of the JVM's own table of locks, and only one opens the lock.
      lock.await(folder.resolve(hash + ".cortado.gate"), true, whileWaiting);
      lock.await(folder.resolve(hash + ".cortado.lock"), false, whileWaiting);
      lock.held = true;
    } catch (IOException _) {
      // Some network file systems have no locks, and another user may own the lock's file.
      if (Thread.currentThread().isInterrupted()) {
        throw Retries.interrupted();
      }
    } finally {
      if (!lock.held) {
        lock.close();
      }
    }
    return lock;
  }

  private void await(Path file, boolean shared, Runnable whileWaiting) throws IOException {
    FileChannel channel =
        FileChannel.open(
            file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
    channels.add(channel);
    while (true) {
      try {
        if (channel.tryLock(0, Long.MAX_VALUE, shared) != null) {
          return;
        }
      } catch (OverlappingFileLockException _) {
        // Another thread of this JVM has it.
      }
      whileWaiting.run();
      Retries.sleep(POLL);
    }
  }

  /** Returns false if locking is impossible here, and the caller must write a file of its own. */
  boolean isHeld() {
    return held;
  }

  @Override
  public void close() {
    for (FileChannel channel : channels.reversed()) {
      try {
        channel.close();
      } catch (IOException _) {
        // Nothing was written, and the descriptor is gone either way.
      }
    }
  }
}
