package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.internal.check.Arguments;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The files of a data set's folder tree, listed once. Links are followed. Hidden files are kept
 * apart, because they are usually thumbnails, editor backups or macOS "._" files.
 */
public final class DataFolder {
  private final List<Path> files;
  private final List<Path> hidden = new ArrayList<>();

  private DataFolder(Path folder) {
    files = visibleFiles(folder, hidden);
  }

  /** Lists a folder and all below it. */
  public static DataFolder list(Path folder) {
    return new DataFolder(Arguments.notNull("DataFolder.list", "folder", folder));
  }

  /** Returns the files that are not hidden, in path order. */
  public List<Path> files() {
    return files;
  }

  /**
   * Returns a warning for each file that is unused or hidden, so that none is skipped silently.
   *
   * @param reason gives the words that follow an unused file's name
   */
  public List<String> unused(Collection<Path> used, Function<Path, String> reason) {
    Set<Path> known = Set.copyOf(Arguments.noNulls("DataFolder.unused", "used", used));
    Arguments.notNull("DataFolder.unused", "reason", reason);
    return Stream.concat(
            files.stream()
                .filter(file -> !known.contains(file))
                .map(file -> file + " " + reason.apply(file)),
            hidden.stream().sorted().map(path -> path + " is hidden"))
        .toList();
  }

  private static List<Path> visibleFiles(Path folder, List<Path> hidden) {
    if (!Files.isDirectory(folder)) {
      throw new CortadoException(
          folder + (Files.exists(folder) ? " is not a folder" : ": no such folder"));
    }
    List<Path> files = new ArrayList<>();
    SimpleFileVisitor<Path> collector =
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes) {
            return noteIfHidden(path) ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
            if (!noteIfHidden(path)) {
              files.add(path);
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path path, IOException cause) {
            if (noteIfHidden(path) || cause instanceof FileSystemLoopException) {
              return FileVisitResult.CONTINUE;
            }
            throw Messages.cannot("read", path, cause);
          }

          private boolean noteIfHidden(Path path) {
            boolean isHidden =
                !path.equals(folder) && String.valueOf(path.getFileName()).startsWith(".");
            if (isHidden) {
              hidden.add(path);
            }
            return isHidden;
          }
        };
    try {
      Files.walkFileTree(
          folder, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, collector);
    } catch (IOException e) {
      throw Messages.cannot("read", folder, e);
    }
    return files.stream().sorted().toList();
  }
}
