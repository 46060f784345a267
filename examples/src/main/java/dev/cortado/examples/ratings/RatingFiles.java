package dev.cortado.examples.ratings;

import dev.cortado.CortadoException;
import dev.cortado.io.Table;
import dev.cortado.io.Texts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads tables of ratings, such as those of MovieLens. */
public final class RatingFiles {
  private static final List<String> USER = List.of("user", "userId");
  private static final List<String> ITEM = List.of("item", "itemId", "movieId");
  // A table library writes a column of whole numbers like this once it has held a missing value.
  private static final Pattern WHOLE = Pattern.compile("^([0-9]+)[.]0$");

  private final Path file;
  private final Table table;

  private RatingFiles(Path file) {
    this.file = file;
    table = Table.read(file);
  }

  /** Reads a table, or a folder's {@code ratings.csv}. */
  public static List<Event> read(Path path) {
    RatingFiles source = new RatingFiles(tableOf(path));
    List<String> users = source.names(USER);
    List<String> items = source.names(ITEM);
    double[] ratings = source.numbers(List.of("rating"));
    double[] times = source.numbers(List.of("timestamp", "time"));
    if (users.isEmpty()) {
      throw new CortadoException(source.file + " holds no ratings");
    }
    return IntStream.range(0, users.size())
        .mapToObj(row -> new Event(users.get(row), items.get(row), ratings[row], times[row]))
        .toList();
  }

  /** Returns the items' titles, if there is a {@code movies.csv} beside the ratings. */
  public static Map<String, String> titles(Path path) {
    Path file = tableOf(path).resolveSibling("movies.csv");
    Map<String, String> titles = new HashMap<>();
    if (Files.exists(file)) {
      RatingFiles source = new RatingFiles(file);
      List<String> items = source.names(ITEM);
      List<String> texts = source.table.texts("title");
      for (int row = 0; row < items.size(); row++) {
        titles.put(items.get(row), texts.get(row));
      }
    }
    return titles;
  }

  private static Path tableOf(Path path) {
    return Files.isDirectory(path) ? path.resolve("ratings.csv") : path;
  }

  private List<String> names(List<String> spellings) {
    String column = column(spellings);
    List<String> names =
        table.texts(column).stream()
            .map(Texts::normalize)
            .map(name -> WHOLE.matcher(name).replaceFirst("$1"))
            .toList();
    if (names.contains("")) {
      throw missing(column, names.indexOf(""));
    }
    return names;
  }

  private double[] numbers(List<String> spellings) {
    String column = column(spellings);
    double[] numbers = table.numbers(column).toDoubleArray();
    for (int row = 0; row < numbers.length; row++) {
      if (!Float.isFinite((float) numbers[row])) {
        throw missing(column, row);
      }
    }
    return numbers;
  }

  private String column(List<String> spellings) {
    List<String> found =
        table.columns().stream()
            .filter(
                name -> spellings.stream().anyMatch(name.replaceAll("[ _-]", "")::equalsIgnoreCase))
            .toList();
    if (found.size() != 1) {
      throw new CortadoException(
          "%s has the columns %s; expected exactly one that is named %s"
              .formatted(file, table.columns(), String.join(" or ", spellings)));
    }
    return found.getFirst();
  }

  private CortadoException missing(String column, int row) {
    return new CortadoException(
        "%s has no usable %s in row %s below its header, but \"%s\""
            .formatted(file, column, row + 1, table.texts(column).get(row)));
  }
}
