package dev.cortado.examples.tuning;

import dev.cortado.CortadoException;
import dev.cortado.io.Table;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A row of a table of texts.
 *
 * @param place its row and file, for messages
 */
record LabeledText(String text, String label, String place) {
  private static final List<String> TEXT = List.of("text", "sentence", "review", "message");
  private static final List<String> LABEL = List.of("label", "class", "category", "sentiment");

  // A data frame library writes integers like this if their column ever had a missing value.
  private static final Pattern WHOLE_NUMBER = Pattern.compile("^(-?\\d+)\\.0$");

  /**
   * Reads the rows that have both a text and a label, and describes the others.
   *
   * @param columns the names of the two columns, or null for the usual ones
   */
  static List<LabeledText> read(
      Path file, Table.Reader reader, @Nullable List<String> columns, List<String> skipped) {
    Table table = reader.read(file);
    List<String> texts = table.texts(columns == null ? column(file, table, TEXT) : columns.get(0));
    List<String> labels =
        table.texts(columns == null ? column(file, table, LABEL) : columns.get(1));
    List<LabeledText> rows = new ArrayList<>();
    for (int row = 0; row < texts.size(); row++) {
      String place = "row " + (row + 1) + " of " + file.getFileName();
      String label = WHOLE_NUMBER.matcher(labels.get(row)).replaceFirst("$1");
      if (texts.get(row).isEmpty() || label.isEmpty()) {
        skipped.add(place + " has no " + (label.isEmpty() ? "label" : "text"));
      } else {
        rows.add(new LabeledText(texts.get(row), label, place));
      }
    }
    if (rows.isEmpty()) {
      throw new CortadoException(file + " has no row with both a text and a label");
    }
    return rows;
  }

  /** The first name wins over the others, among which there must be no choice. */
  private static String column(Path file, Table table, List<String> names) {
    List<String> found = names.stream().filter(table::hasColumn).toList();
    if (found.size() != 1 && !found.contains(names.getFirst())) {
      throw new CortadoException(
          "%s has the columns %s; expected one named %s, or choose with --text-columns TEXT,LABEL"
              .formatted(file, table.columns(), names.getFirst()));
    }
    return found.getFirst();
  }
}
