package dev.cortado.io;

import static dev.cortado.io.TextSetting.COLUMNS;
import static dev.cortado.io.TextSetting.HEADER_LINE;

import dev.cortado.io.internal.Messages;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Finds the row that names a table's columns, and refuses to pass over one that could be data. */
final class HeaderSearch {
  private HeaderSearch() {}

  /** Returns the index of the first row that names the columns which most rows fill. */
  static int find(List<Row> all, Predicate<Row> isKnown) throws IOException {
    List<Row> rows =
        all.stream().filter(row -> row.extent() > 0).limit(TableLayout.SAMPLE_ROWS).toList();
    int width = TableLayout.commonest(rows.stream(), Row::extent);
    int index = (int) rows.stream().takeWhile(row -> !namesAll(row, width)).count();
    for (int i = 0; i <= index + 1 && i < rows.size(); i++) {
      if (isKnown.test(rows.get(i)) && (i <= index || isApart(rows, i))) {
        return rows.get(i).index();
      }
    }
    if (index == rows.size()) {
      throw unsure("no line has a name for each of its " + width + " columns");
    }
    Row header = rows.get(index);
    if (index > 0 && !isBelowTitle(rows, index)) {
      throw unsure(
          "line %d fills %d of the %d cells of line %d, and either could be the header"
              .formatted(
                  rows.getFirst().line(),
                  rows.getFirst().filled(),
                  header.extent(),
                  header.line()));
    }
    List<String> numbers = header.cells().stream().filter(Notation::isNumber).toList();
    if (!numbers.isEmpty() && !areLabels(numbers, rows, index)) {
      throw unsure(
          "line %d should name the columns, but holds the number %s"
              .formatted(header.line(), Messages.quote(numbers.getFirst())));
    }
    if (headsNumbers(rows, index + 1)) {
      Row next = rows.get(index + 1);
      throw unsure(
          "line %d has words above a column of numbers (%s), so it or line %d could be the header"
              .formatted(
                  next.line(), Messages.quote(String.join(", ", next.cells())), header.line()));
    }
    return header.index();
  }

  private static boolean namesAll(Row row, int width) {
    // Data frames are saved with no name over their first column, the index.
    return row.extent() >= width && IntStream.range(1, width).noneMatch(i -> row.cell(i).isEmpty());
  }

  /**
   * A narrow first row could as well name one column of text, or leave some names blank, so it
   * takes more than its width to make it a title.
   */
  private static boolean isBelowTitle(List<Row> rows, int index) {
    List<Row> above = rows.subList(0, index);
    if (above.stream().anyMatch(row -> row.filled() > 1)) {
      return isApart(rows, index) && headsNumbers(rows, index);
    }
    boolean spreadsheetTitle =
        above.stream().allMatch(row -> row.size() > 2 && row.cell(0).contains(" "));
    return isApart(rows, index) || headsNumbers(rows, index) || spreadsheetTitle;
  }

  /** Tells whether a blank row lies above this one, in a file that is not double-spaced. */
  private static boolean isApart(List<Row> rows, int index) {
    int line = rows.get(index).line();
    return rows.get(index - 1).line() + 1 < line
        && (index + 1 == rows.size() || rows.get(index + 1).line() == line + 1);
  }

  /** Tells whether a row is all words, and one of them stands over a column of numbers. */
  private static boolean headsNumbers(List<Row> rows, int index) {
    if (index >= rows.size() || rows.get(index).cells().stream().anyMatch(Notation::isNumber)) {
      return false;
    }
    Row row = rows.get(index);
    return IntStream.range(0, row.extent())
        .filter(column -> row.plain(column, Notation.POINT) == null)
        .mapToObj(
            column ->
                rows.stream()
                    .skip(index + 1)
                    .map(below -> below.cell(column))
                    .filter(cell -> !Notation.isMissing(cell))
                    .toList())
        .anyMatch(cells -> cells.size() > 1 && cells.stream().allMatch(Notation::isNumber));
  }

  /** Numbers name columns as pandas' default 0, 1, 2 do, or as years over other values do. */
  private static boolean areLabels(List<String> numbers, List<Row> rows, int index) {
    Row header = rows.get(index);
    if (header.cell(0).isEmpty()
        && IntStream.range(0, numbers.size()).allMatch(i -> numbers.get(i).equals("" + i))) {
      return true;
    }
    Predicate<String> isYear = cell -> cell.matches("(19|20)\\d\\d");
    return numbers.size() > 1
        && !Notation.isNumber(header.cell(0))
        && numbers.stream().allMatch(isYear)
        && numbers.equals(numbers.stream().distinct().sorted().toList())
        && rows.stream()
            .skip(index + 1)
            .limit(1)
            .flatMap(row -> row.cells().stream().skip(1))
            .noneMatch(isYear);
  }

  private static IOException unsure(String reason) {
    return new AmbiguityException(reason, HEADER_LINE, COLUMNS);
  }
}
