package dev.cortado.io;

import dev.cortado.io.internal.Messages;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's columns as numbers, in the notation that its cells show.
 *
 * @param given the notation that the user chose, if any
 */
record TableNumbers(Grid grid, @Nullable Notation given) {
  private static final Pattern TOTAL = Pattern.compile("(?i)(grand )?(totals?|sum):?");

  double[] reals(int column) throws IOException {
    return plain(column).stream().mapToDouble(Double::parseDouble).toArray();
  }

  long[] integers(int column) throws IOException {
    List<String> cells = plain(column);
    long[] values = new long[cells.size()];
    for (int i = 0; i < values.length; i++) {
      try {
        values[i] = new BigDecimal(cells.get(i)).longValueExact();
      } catch (NumberFormatException | ArithmeticException e) {
        throw new IOException(
            describe(grid.rows().get(i), column) + "; expected a whole number that fits int64", e);
      }
    }
    return values;
  }

  /** Refuses a spreadsheet's last row if it is labelled as a total, and is one. */
  void checkForTotals() throws IOException {
    List<Row> rows = grid.rows();
    if (rows.size() < 3 || rows.getLast().cells().stream().noneMatch(TOTAL.asMatchPredicate())) {
      return;
    }
    for (int column = 0; column < grid.names().size(); column++) {
      for (Notation notation : fitting(column)) {
        double sum = 0;
        double last = 0;
        for (String cell : plain(column, notation)) {
          sum += Double.isNaN(last) ? 0 : last;
          last = Double.parseDouble(cell);
        }
        if (last != 0 && Math.abs(last - sum) <= 1e-6 * Math.abs(sum)) {
          throw new IOException(
              "line %d holds the totals of the rows above; expected data alone, so remove it"
                  .formatted(rows.getLast().line()));
        }
      }
    }
  }

  private List<String> plain(int column) throws IOException {
    return plain(column, given == null ? notationOf(column) : given);
  }

  private List<String> plain(int column, Notation notation) throws IOException {
    List<String> cells = new ArrayList<>();
    for (Row row : grid.rows()) {
      String cell = row.plain(column, notation);
      if (cell == null) {
        throw new IOException(
            "%s; expected a number such as %s"
                .formatted(describe(row, column), notation == Notation.POINT ? "12.5" : "12,5"));
      }
      cells.add(cell);
    }
    return cells;
  }

  private Notation notationOf(int column) throws IOException {
    Row doubtful = null;
    for (Row row : grid.rows()) {
      String point = row.plain(column, Notation.POINT);
      String comma = row.plain(column, Notation.COMMA);
      if (point == null || comma == null) {
        return comma == null ? Notation.POINT : Notation.COMMA;
      }
      boolean differs = !Objects.equals(point, comma);
      boolean usual = grid.pointByDefault() && row.cell(column).indexOf(',') < 0;
      doubtful = differs && (doubtful == null || !usual) ? row : doubtful;
    }
    return doubtful == null ? Notation.POINT : notationOfOthers(doubtful, column);
  }

  /** Settles a cell such as 1,234 by the table's other columns of numbers. */
  private Notation notationOfOthers(Row doubtful, int column) throws IOException {
    Set<Notation> possible = EnumSet.allOf(Notation.class);
    for (int other = 0; other < grid.names().size(); other++) {
      Set<Notation> fitting = fitting(other);
      if (!fitting.isEmpty()) {
        possible.retainAll(fitting);
      }
    }
    // Where points are usual, a column such as "1,2" may be a list, and cannot make 1.234 a
    // thousand.
    if (grid.pointByDefault() && doubtful.cell(column).indexOf(',') < 0) {
      possible.remove(Notation.COMMA);
    }
    if (possible.size() == 1) {
      return possible.iterator().next();
    }
    throw new IOException(
        describe(doubtful, column)
            + ", which could be decimals or thousands; say which with Table.reader().decimalMark");
  }

  private Set<Notation> fitting(int column) {
    Set<Notation> fitting = EnumSet.allOf(Notation.class);
    fitting.removeIf(n -> grid.rows().stream().anyMatch(row -> row.plain(column, n) == null));
    return fitting;
  }

  private String describe(Row row, int column) {
    return "line %d has %s in column %s"
        .formatted(
            row.line(), Messages.quote(row.cell(column)), Messages.quote(grid.names().get(column)));
  }
}
