package dev.cortado.io;

import static dev.cortado.io.Row.Kind.QUOTED;
import static dev.cortado.io.Row.Kind.TEXT;
import static dev.cortado.io.SeparatedRows.NO_SEPARATOR;
import static dev.cortado.io.TextSetting.QUOTING;

import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Tells quotes that enclose cells from quotation marks in the text. Spreadsheets and data frames
 * quote by RFC 4180 whatever the separator, but corpora with tabs or bars write text as it is.
 */
final class Quoting {
  private Quoting() {}

  /** Returns the rows as a writer that quotes meant them, unless none would have written this. */
  static Rows split(String text, char separator) throws IOException {
    if (("\t|" + NO_SEPARATOR).indexOf(separator) < 0 || text.indexOf('"') < 0) {
      return SeparatedRows.split(text, separator, true, Integer.MAX_VALUE);
    }
    Rows literal = SeparatedRows.split(text, separator, false, Integer.MAX_VALUE);
    Row header = literal.stream().filter(row -> row.size() > 1).findFirst().orElse(literal.get(0));
    boolean quotedHeader =
        header.cells().stream().allMatch(cell -> cell.matches("(\".*\")?")) && header.extent() > 0;
    Rows quoted;
    try {
      quoted = SeparatedRows.split(text, separator, true, Integer.MAX_VALUE);
    } catch (AmbiguityException misquoted) {
      if (quotedHeader) {
        throw misquoted;
      }
      return literal;
    }
    return quotedHeader || isQuoted(quoted, literal, separator) ? quoted : literal;
  }

  private static boolean isQuoted(Rows quoted, Rows literal, char separator) throws IOException {
    if (any(quoted, TEXT, cell -> cell.contains("\""))) {
      return false;
    }
    if (any(quoted, QUOTED, cell -> cell.isEmpty() || cell.contains("\""))) {
      return true;
    }
    if (quoted.size() < literal.size()) {
      // If each line is a whole row as it stands, an open quote must not swallow the next.
      int width = quoted.getLast().size();
      return literal.stream()
              .dropWhile(row -> row.cells().stream().noneMatch(cell -> cell.startsWith("\"")))
              .anyMatch(row -> row.size() != width && row.extent() > 0)
          || (width == 1 && ask("start a cell of several lines"));
    }
    if (separator == NO_SEPARATOR || any(quoted, QUOTED, cell -> cell.indexOf(separator) >= 0)) {
      return true;
    }
    // Excel also quotes the cells that hold a comma, and no others.
    return !any(quoted, QUOTED, cell -> !cell.contains(","))
        && !any(quoted, TEXT, cell -> cell.contains(","))
        && ask("enclose a cell that holds a comma");
  }

  private static boolean any(List<Row> rows, Row.Kind kind, Predicate<String> test) {
    return rows.stream()
        .anyMatch(
            row ->
                IntStream.range(0, row.size())
                    .anyMatch(i -> row.kind(i) == kind && test.test(row.cell(i))));
  }

  private static boolean ask(String purpose) throws IOException {
    throw new AmbiguityException(
        "a quotation mark could " + purpose + ", or be part of the text", QUOTING);
  }
}
