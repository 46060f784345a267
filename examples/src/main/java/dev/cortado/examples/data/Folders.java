package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.io.DataFolder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds files by name in a data set's folder tree. */
public final class Folders {
  /** The supported image file extensions. */
  public static final List<String> IMAGES =
      List.of("png", "jpg", "jpeg", "tif", "tiff", "bmp", "gif");

  private Folders() {}

  /** Returns the files whose names match a regular expression, ignoring case. */
  public static List<Path> filesNamed(Path folder, String pattern) {
    Pattern name = Pattern.compile(pattern, Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
    return DataFolder.list(folder).files().stream()
        .filter(file -> name.matcher(String.valueOf(file.getFileName())).matches())
        .toList();
  }

  /**
   * Returns the only file whose name matches. NAME wins over NAME.gz.
   *
   * @param example a matching name, for the error message
   */
  public static Path onlyFileNamed(Path folder, String pattern, String example) {
    List<Path> found = new ArrayList<>();
    for (Path file : filesNamed(folder, pattern)) {
      if (found.stream().noneMatch(plain -> file.toString().equals(plain + ".gz"))) {
        found.add(file);
      }
    }
    if (found.size() != 1) {
      String actual = found.isEmpty() ? "none" : "both " + found.get(0) + " and " + found.get(1);
      throw new CortadoException(
          "%s must hold one file with a name like %s, but has %s"
              .formatted(folder, example, actual));
    }
    return found.getFirst();
  }
}
