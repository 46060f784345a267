package dev.cortado.io;

import static dev.cortado.io.SeparatedRows.NO_SEPARATOR;
import static dev.cortado.io.TextSetting.HEADER_LINE;
import static dev.cortado.io.TextSetting.SEPARATOR;
import static dev.cortado.io.TextSetting.SKIP_FOOTER;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Cuts separated text into a header and rows, or says which setting it needs.
 *
 * @param headerLine the line of the header, or 0 to find it
 * @param names the columns of a table that has no header, or none
 * @param footer the number of rows at the end that are not data
 * @param isHeader recognises a header by its names, where the caller knows some
 */
record TableLayout(
    @Nullable Character separator,
    @Nullable Boolean quoting,
    int headerLine,
    List<String> names,
    int footer,
    Predicate<Row> isHeader) {
  private static final List<Character> SEPARATORS = List.of(',', ';', '\t', '|');
  private static final Pattern EXCEL_SEPARATOR = Pattern.compile("(?i)\"?sep=([^\"\n])\"?(?=\n)");
  static final int SAMPLE_ROWS = 1000;

  Grid parse(String text) throws IOException {
    Matcher declared = EXCEL_SEPARATOR.matcher(text);
    boolean isDeclared = declared.lookingAt();
    String body = blankLines(text, Math.max(headerLine - 1, isDeclared ? 1 : 0));
    char between =
        separator != null ? separator : isDeclared ? declared.group(1).charAt(0) : sniff(body);
    List<Row> rows =
        quoting == null
            ? Quoting.split(body, between)
            : SeparatedRows.split(body, between, quoting, Integer.MAX_VALUE);
    rows = withoutFooter(withoutPadding(rows), footer);
    if (rows.isEmpty()) {
      throw new IOException("it has no rows" + (headerLine > 1 ? " from line " + headerLine : ""));
    }
    List<String> columns = names;
    int headerSize = names.size();
    if (names.isEmpty()) {
      int index = headerLine > 0 ? 0 : HeaderSearch.find(rows, isHeader);
      Row header = rows.get(index);
      headerSize = header.size();
      // Cells right of the last name may come from a stray separator, unless the user vouches.
      int width = header.extent();
      if (headerLine > 0) {
        width = Math.min(headerSize, rows.stream().mapToInt(Row::extent).max().orElseThrow());
      }
      columns = header.cells().subList(0, width).stream().map(Texts::normalize).toList();
      rows = rows.subList(index + 1, rows.size());
    }
    checkWidths(rows, columns.size(), headerSize, between);
    return new Grid(columns, rows, between != ';');
  }

  static List<Row> withoutFooter(List<Row> rows, int footer) {
    return rows.subList(0, Math.max(0, rows.size() - footer));
  }

  /** Returns the most frequent measure of some rows, or the largest of several, or 0. */
  static int commonest(Stream<Row> rows, Function<Row, Integer> measure) {
    return rows.collect(Collectors.groupingBy(measure, Collectors.counting())).entrySet().stream()
        .max(Map.Entry.<Integer, Long>comparingByValue().thenComparing(Map.Entry.comparingByKey()))
        .map(Map.Entry::getKey)
        .orElse(0);
  }

  /** Blanks the first lines instead of cutting them, so that the others keep their numbers. */
  private static String blankLines(String text, int count) {
    int start = 0;
    int lines = 0;
    for (; lines < count && start < text.length(); lines++) {
      int end = text.indexOf('\n', start);
      start = end < 0 ? text.length() : end + 1;
    }
    return lines == 0 ? text : "\n".repeat(lines) + text.substring(start);
  }

  /** Spreadsheets end a file with a run of bare separators where cells were once in use. */
  private List<Row> withoutPadding(List<Row> rows) {
    int end = rows.size();
    while (end > 0 && isBare(rows.get(end - 1))) {
      end--;
    }
    return rows.size() - end > 1 || footer > 0 ? rows.subList(0, end) : rows;
  }

  private static boolean isBare(Row row) {
    return row.extent() == 0 && row.kind(0) != Row.Kind.QUOTED;
  }

  /** Takes the separator that cuts all of the first rows, or else the most, to one width. */
  private char sniff(String text) throws IOException {
    char best = NO_SEPARATOR;
    char rival = NO_SEPARATOR;
    long most = 0;
    for (char candidate : SEPARATORS) {
      long fit = text.indexOf(candidate) < 0 ? 0 : fit(sample(text, candidate));
      if (fit > 0 && fit >= most) {
        rival = fit == most ? best : NO_SEPARATOR;
        best = candidate;
        most = fit;
      }
    }
    if (rival != NO_SEPARATOR) {
      throw new AmbiguityException(
          "both %s and %s could separate its columns".formatted(describe(rival), describe(best)),
          SEPARATOR);
    }
    return best;
  }

  private List<Row> sample(String text, char candidate) throws IOException {
    try {
      return SeparatedRows.split(text, candidate, quoting == null || quoting, SAMPLE_ROWS);
    } catch (AmbiguityException misquoted) {
      return SeparatedRows.split(text, candidate, false, SAMPLE_ROWS);
    }
  }

  /** Counts the rows of the commonest width, or none if the separator is only in some cells. */
  private long fit(List<Row> rows) {
    int width = commonest(rows.stream().filter(row -> row.size() > 1), Row::size);
    long count = rows.stream().filter(row -> row.size() == width).count();
    if (rows.isEmpty() || rows.getFirst().size() > 1) {
      return count == rows.size() ? Long.MAX_VALUE : count;
    }
    long below = rows.stream().dropWhile(row -> row.size() != width).count();
    boolean mayHaveTitle = headerLine == 0 && names.isEmpty();
    return mayHaveTitle && count > 1 && 2 * count > below ? count : 0;
  }

  private void checkWidths(List<Row> rows, int width, int headerSize, char between)
      throws IOException {
    // Empty cells past the header are harmless only if every row has them. In some rows, they
    // show that a separator in the text has moved the cells along.
    int most =
        rows.stream()
            .filter(row -> row.extent() > 0)
            .mapToInt(row -> row.kind(headerSize) == Row.Kind.QUOTED ? 0 : row.size())
            .min()
            .orElse(0);
    for (Row row : rows) {
      int extent = row.extent();
      if (extent > width
          || (extent > 0 && (row.size() < width || row.size() > Math.max(headerSize, most)))) {
        String problem = "line %d has %d cells".formatted(row.line(), row.size());
        if (extent > width
            && headerLine == 0
            && names.isEmpty()
            && (row.size() == headerSize || width == 1)) {
          throw new AmbiguityException(problem + ", but only " + width + " are named", HEADER_LINE);
        }
        problem +=
            "; expected %d, with quotes round any that holds %s"
                .formatted(width, describe(between));
        boolean mayBeFooter = row.size() < width && row.index() == rows.getLast().index();
        throw mayBeFooter ? new AmbiguityException(problem, SKIP_FOOTER) : new IOException(problem);
      }
    }
  }

  private static String describe(char separator) {
    return switch (separator) {
      case '\t' -> "a tab";
      case NO_SEPARATOR -> "a separator";
      default -> "'" + separator + "'";
    };
  }
}
