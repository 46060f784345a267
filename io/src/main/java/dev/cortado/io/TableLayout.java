package dev.cortado.io;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the separator and the header of a table, or says why it cannot be sure of them.
 *
 * @param headerLine the line of the header, or 0 to find it
 * @param names the columns of a table that has no header, or none
 * @param isHeader recognises a header by its names, where the caller knows some
 */
record TableLayout(
    @Nullable Character separator,
    @Nullable Boolean quoting,
    int headerLine,
    List<String> names,
    Predicate<Row> isHeader) {
  private static final List<Character> SEPARATORS = List.of(',', ';', '\t', '|');
  private static final Pattern EXCEL_SEPARATOR = Pattern.compile("(?i)\"?sep=([^\"\n])\"?(?=\n)");

  /** The rows that one separator gives, and the width that most of them have. */
  private record Cut(char separator, List<Row> rows, int width, long regularRows) {
    static Cut of(char separator, List<Row> rows) {
      Map.Entry<Integer, Long> commonest = Row.commonest(rows, row -> row.cells().size());
      return new Cut(separator, rows, commonest.getKey(), commonest.getValue());
    }

    boolean isEven() {
      return regularRows == rows.size();
    }
  }

  Grid parse(String text) throws IOException {
    String body = withoutLinesBeforeHeader(text);
    Matcher declared = EXCEL_SEPARATOR.matcher(text);
    Character known = separator;
    if (declared.lookingAt()) {
      known = known == null ? Character.valueOf(declared.group(1).charAt(0)) : known;
      body = headerLine > 1 ? body : text.substring(declared.end());
    }
    Cut cut =
        known == null ? bestCut(body) : Cut.of(known, SeparatedRows.split(body, known, quoting));
    if (cut.rows.isEmpty()) {
      throw new IOException("it has no rows" + (headerLine > 1 ? " from line " + headerLine : ""));
    }
    List<String> columns = names;
    List<Row> rows = cut.rows;
    if (names.isEmpty()) {
      int header = headerLine > 0 ? 0 : HeaderSearch.find(rows, isHeader);
      Row row = rows.get(header);
      if (separator == null && !isHeader.test(row) && mayBeProse(body, rows, header)) {
        throw new IOException(
            ("line %d could name one column of text with commas, or be a title above line %d; say"
                    + " which is the header with Table.reader().headerLine")
                .formatted(rows.getFirst().line(), row.line()));
      }
      columns = row.cells().subList(0, row.extent()).stream().map(Texts::normalize).toList();
      // Joining files repeats their header. In a single column, the name could well be a value.
      rows =
          rows.stream()
              .skip(header + 1)
              .filter(other -> row.extent() < 2 || !other.cells().equals(row.cells()))
              .toList();
    }
    for (Row row : rows) {
      checkWidth(row, columns.size(), cut.separator);
    }
    return new Grid(columns, rows, cut.separator != ';');
  }

  /** Tells whether the header could be a sentence in one column, which the first row names. */
  private static boolean mayBeProse(String text, List<Row> rows, int header) {
    Row first = rows.getFirst();
    long line = rows.get(header).line();
    return header > 0
        && first.cells().size() == 1
        && line - first.line() == header
        && isProse(text.lines().skip(line - 1).findFirst().orElseThrow())
        && !HeaderSearch.headsNumbers(rows, header);
  }

  private static boolean isProse(String line) {
    return line.contains(", ")
        && SEPARATORS.stream().allMatch(c -> c == ',' || line.indexOf(c) < 0);
  }

  /** Blanks the lines instead of cutting them, so that the others keep their numbers. */
  private String withoutLinesBeforeHeader(String text) {
    int start = 0;
    int lines = 0;
    for (; lines < headerLine - 1 && start < text.length(); lines++) {
      int end = text.indexOf('\n', start);
      start = end < 0 ? text.length() : end + 1;
    }
    return "\n".repeat(lines) + text.substring(start);
  }

  /** Takes the separator that cuts all rows, or else the most, to one width. */
  private Cut bestCut(String text) throws IOException {
    List<Cut> cuts = new ArrayList<>();
    IOException misquoted = null;
    for (char candidate : SEPARATORS) {
      try {
        if (text.indexOf(candidate) >= 0) {
          cuts.add(Cut.of(candidate, SeparatedRows.split(text, candidate, quoting)));
        }
      } catch (IOException e) {
        misquoted = misquoted == null ? e : misquoted;
      }
    }
    cuts.removeIf(cut -> cut.width < 2 || (!names.isEmpty() && cut.width < names.size()));
    cuts.removeIf(cut -> headerLine > 0 && cut.rows.getFirst().cells().size() == 1);
    if (cuts.stream().anyMatch(Cut::isEven)) {
      cuts.removeIf(cut -> !cut.isEven());
    }
    cuts.sort(Comparator.comparingLong(Cut::regularRows).reversed());
    if (cuts.isEmpty() || names.size() == 1) {
      return oneColumn(text, misquoted);
    }
    if (cuts.size() > 1 && cuts.get(0).regularRows == cuts.get(1).regularRows) {
      throw new IOException(
          "both %s and %s could separate its columns; say which with Table.reader().separator"
              .formatted(describe(cuts.get(0).separator), describe(cuts.get(1).separator)));
    }
    return cuts.getFirst();
  }

  /** Reads a table in which most rows have no separator, so that only a header can show one. */
  private Cut oneColumn(String text, @Nullable IOException misquoted) throws IOException {
    String first = text.stripLeading().lines().findFirst().orElse("");
    char separator =
        SEPARATORS.stream().filter(c -> first.indexOf(c) >= 0).findFirst().orElse('\t');
    if (misquoted != null && separator != '\t') {
      throw misquoted;
    }
    return Cut.of(separator, SeparatedRows.split(text, separator, quoting));
  }

  private static void checkWidth(Row row, int width, char separator) throws IOException {
    if (row.extent() > width || row.cells().size() < width) {
      throw new IOException(
          "line %d has %d cells; expected %d, with quotes round any that holds %s"
              .formatted(row.line(), row.cells().size(), width, describe(separator)));
    }
  }

  private static String describe(char separator) {
    return separator == '\t' ? "a tab" : "'" + separator + "'";
  }
}
