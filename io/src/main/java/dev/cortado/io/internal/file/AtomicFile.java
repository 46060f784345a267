package dev.cortado.io.internal.file;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;

/** Replaces a file atomically: after any failure or crash, it has its old content or the new. */
public final class AtomicFile {
  /** Writes the new content. */
  public interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  private static final int MAX_LINKS = 40;

  private AtomicFile() {}

  /** Throws unless {@link #write} could create the file. Leaves nothing behind. */
  public static void checkWritable(Path path) throws IOException {
    Path target = target(path);
    if (Files.exists(target)) {
      TemporaryFile.beside(target).close();
    } else {
      // Try the real name, which the file system may reject.
      Files.delete(Files.createFile(target));
    }
  }

  /** Returns once the file and its directory entry are synced to disk. */
  public static void write(Path path, Content content) throws IOException {
    Path target = target(path);
    try (TemporaryFile temporary = TemporaryFile.beside(target)) {
      try (OutputStream out =
          new BufferedOutputStream(
              Files.newOutputStream(temporary.path(), StandardOpenOption.CREATE_NEW))) {
        if (Files.exists(target)) {
          copyPermissions(target, temporary.path());
        }
        content.writeTo(out);
      }
      sync(temporary.path(), StandardOpenOption.WRITE);
      Files.move(temporary.path(), target, StandardCopyOption.ATOMIC_MOVE);
    }
    syncFolder(target.resolveSibling("."));
  }

  static void syncFolder(Path folder) {
    try {
      sync(folder, StandardOpenOption.READ);
    } catch (IOException _) {
      // Not every system can sync a folder. Its files have been replaced anyway.
    }
  }

  /** Resolves symbolic links, so that the link is kept and its target is replaced. */
  private static Path target(Path path) throws IOException {
    if (!Files.exists(path)) {
      Path end = path.toAbsolutePath();
      for (int links = 0; Files.isSymbolicLink(end); links++) {
        if (links == MAX_LINKS) {
          throw new IOException("it is a link that leads round in a circle");
        }
        end = end.resolveSibling(Files.readSymbolicLink(end));
      }
      return end;
    }
    if (!Files.isRegularFile(path)) {
      throw new IOException("it exists and is not an ordinary file");
    }
    return path.toRealPath();
  }

  static void copyPermissions(Path from, Path to) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(from, PosixFileAttributeView.class);
    if (view != null) {
      Files.setPosixFilePermissions(to, view.readAttributes().permissions());
    }
  }

  /** Syncs to disk despite interrupts, since an interrupted thread may be saving its work. */
  static void sync(Path path, StandardOpenOption access) throws IOException {
    boolean interrupted = false;
    try {
      while (true) {
        interrupted |= Thread.interrupted();
        try (FileChannel channel = FileChannel.open(path, access)) {
          channel.force(true);
          return;
        } catch (ClosedByInterruptException _) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
