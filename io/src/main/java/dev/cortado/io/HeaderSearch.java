package dev.cortado.io;

import dev.cortado.io.internal.Messages;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Finds the row that names a table's columns, or says why it cannot be sure of it. */
final class HeaderSearch {
  private HeaderSearch() {}

  /** Takes the first row that names the columns which most rows fill, or a known one near it. */
  static int find(List<Row> rows, Predicate<Row> isKnown) throws IOException {
    int width = Row.commonest(rows, Row::extent).getKey();
    int index = 0;
    while (index < rows.size() && !namesAll(rows.get(index), width)) {
      index++;
    }
    for (int i = 0; i <= index + 1 && i < rows.size(); i++) {
      if (isKnown.test(rows.get(i))) {
        return i;
      }
    }
    if (index == rows.size()) {
      throw unsure("no line has a name for each of its " + width + " columns");
    }
    requireNoRival(rows, index);
    return index;
  }

  private static void requireNoRival(List<Row> rows, int index) throws IOException {
    Row header = rows.get(index);
    if (index > 0) {
      Row above = rows.get(index - 1);
      boolean apart = above.line() + 1 < header.line();
      if (above.filled() > 1 && !(apart && (hasNumber(above) || headsNumbers(rows, index)))) {
        throw rivals(above, header);
      }
    }
    for (String name : header.cells()) {
      if (Notation.isNumber(name)) {
        throw unsure(
            "line %d should name the columns, but holds the number %s"
                .formatted(header.line(), Messages.quote(name)));
      }
    }
    if (headsNumbers(rows, index + 1)) {
      throw rivals(header, rows.get(index + 1));
    }
  }

  private static boolean namesAll(Row row, int width) {
    // Data frames are saved with no name over their first column, the index.
    return row.extent() >= width && IntStream.range(1, width).noneMatch(i -> row.cell(i).isEmpty());
  }

  private static boolean hasNumber(Row row) {
    return row.cells().stream().anyMatch(Notation::isNumber);
  }

  /** Tells whether a row is all words, and one of them stands over a column of numbers. */
  static boolean headsNumbers(List<Row> rows, int index) {
    if (index + 2 >= rows.size() || hasNumber(rows.get(index))) {
      return false;
    }
    Row row = rows.get(index);
    List<Row> below = rows.subList(index + 1, rows.size());
    return IntStream.range(0, row.extent())
        .filter(column -> row.plain(column, Notation.POINT) == null)
        .anyMatch(column -> below.stream().allMatch(data -> Notation.isNumber(data.cell(column))));
  }

  private static IOException rivals(Row first, Row second) {
    return unsure(
        "line %d fills %d cells and line %d fills %d, and either could be the header"
            .formatted(first.line(), first.filled(), second.line(), second.filled()));
  }

  private static IOException unsure(String reason) {
    return new IOException(
        reason + "; give Table.reader() the headerLine, or the columns if it has no header");
  }
}
