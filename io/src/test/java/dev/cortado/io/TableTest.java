package dev.cortado.io;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class TableTest {
  private static final String HEADER = "id,text,size\n";
  private static final String ROWS = "1,Köln,1.5\n2,\"yes, \"\"no\"\"\",1234.25\n";
  private static final String CLEAN = HEADER + ROWS;

  private static Table read(String text) {
    return Table.read(text.getBytes(UTF_8));
  }

  static Stream<String> variants() {
    return Stream.of(
        CLEAN,
        "\uFEFF" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace('\n', '\r').strip(),
        CLEAN.replace("\n", "\n\n  \n"),
        CLEAN + ",,\n,,\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("ö", "o\u0308"),
        CLEAN.replace("1234.25", "\"1,234.25\""),
        " ID ,Text , SIZE\n" + ROWS,
        "Places\n" + CLEAN,
        "Places,,\n,,\n" + CLEAN,
        "Places; all, by size\nExported,2024\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        "# Exported: today\n# Source: atlas\n" + CLEAN,
        "Exported,yesterday\n\n" + CLEAN,
        """
        {"id": 1, "text": "Köln", "size": 1.5}
        {"ID": 2, "Text": "yes, \\"no\\"", "Size": 1234.25}
        """,
        "id, text, size\n1, Köln, 1.5\n2, \"yes, \"\"no\"\"\", 1.23425e3\n",
        ",id,text,size\n0,1.0,Köln,1.5\n1,2.0,\"yes, \"\"no\"\"\",1234.25\n",
        "id;text;size\n1;Köln;1,5\n2;\"yes, \"\"no\"\"\";1.234,25\n",
        "id;text;size\n1;Köln;1,5\n2;yes, \"no\";1\u00A0234,25\n",
        "id\ttext\tsize\n1\tKöln\t1.5\n2\t\"yes, \"\"no\"\"\"\t1234.25\n",
        "id|text|size\n1|Köln|1.5\n2|yes, \"no\"|1234.25\n",
        """
        {"id": 1, "text": "K\\u00f6ln", "size": 1.5, "more": {"a": [1]}}

        {"size": "1234.25", "text": "yes, \\"no\\"", "id": 2.0}
        """,
        """
        [{"id": 1, "text": "Köln", "size": 1.5}, {"id": 2, "text": "yes, \\"no\\"", "size": 1234.25}]
        """);
  }

  @ParameterizedTest
  @MethodSource("variants")
  void readsEveryOrdinaryVariantAlike(String text) {
    for (Table table : List.of(read(text), Table.read(text.getBytes(UTF_16)))) {
      assertThat(table.rowCount()).isEqualTo(2);
      assertThat(table.integers("id").toLongArray()).containsExactly(1, 2);
      assertThat(table.texts("text")).containsExactly("Köln", "yes, \"no\"");
      assertThat(table.numbers("size").toDoubleArray()).containsExactly(1.5, 1234.25);
    }
  }

  @Property(tries = 200, seed = "1")
  void readsBackAnyQuotedCells(
      @ForAll @Size(max = 5)
          List<@Chars({'a', ',', ';', '"', '\n', '\t', ' ', '1'}) @StringLength(max = 6) String>
              cells,
      @ForAll @IntRange(max = 2) int separator) {
    char between = ",;\t".charAt(separator);
    StringBuilder text = new StringBuilder("n" + between + "cell\n");
    cells.forEach(cell -> text.append("7" + between + "\"" + cell.replace("\"", "\"\"") + "\"\n"));
    assertThat(Table.reader().quoting(true).read(text.toString().getBytes(UTF_8)).texts("cell"))
        .isEqualTo(cells.stream().map(String::strip).toList());
  }

  @Test
  void aNumberInJsonAlwaysHasADecimalPoint() {
    byte[] text = "{\"a\": 1.234, \"b\": \"0,5\", \"B\": 7}".getBytes(UTF_8);
    for (Table table : List.of(Table.read(text), Table.reader().decimalMark(',').read(text))) {
      assertThat(table.numbers("a").item()).isEqualTo(1.234);
      assertThat(table.numbers("b").item()).isEqualTo(0.5);
      assertThat(table.numbers("B").item()).isEqualTo(7);
    }
  }

  @Test
  void takesNoRowForTheHeaderIfItsNeighbourCouldBeIt() {
    assertRefused("a,,c\r\r\nx,y,z\r\r\nu,v,w\r\r\n", "line 1 could be a title, data or a header");
    assertRefused("Sales,final\na,b\n1,x\n2,y\n", "line 2 has words above a column of numbers");
  }

  @Test
  void readsOneColumnAndNoRows() {
    assertThat(read("text\nyes, no\ngo\n").texts("text")).containsExactly("yes, no", "go");
    assertThat(read(HEADER).numbers("size").size()).isZero();
  }

  @Test
  void asksWhetherTextWithCommasIsOneColumn() {
    for (String rows :
        List.of(
            "yes, no\nstop, go",
            "go\nup,down\nin,out",
            "a|b\nc|d",
            "I; you\nwe; they",
            "a\tb\nc\td")) {
      String text = "full text\n" + rows;
      assertRefused(text, "line 1 could be a title, data or a header");
      assertThat(Table.reader().headerLine(1).read(text.getBytes(UTF_8)).texts("full text"))
          .isEqualTo(rows.lines().toList());
    }
    byte[] titled = "Pets\nname, kind\nTom, cat\n".getBytes(UTF_8);
    assertThat(Table.reader().headerLine(2).read(titled).texts("kind")).containsExactly("cat");
    assertThat(read("Pets\n\nname, kind\nTom, cat\n").texts("kind")).containsExactly("cat");
    assertThat(read("Our pets,,\nname,kind,coat\nTom,cat,red\n").texts("kind"))
        .containsExactly("cat");
    assertThat(read("Pets\nname, age\nTom, 3\nRex, 5\n").texts("age")).containsExactly("3", "5");
    byte[] decimals = "a\n1,5\n2,25\n".getBytes(UTF_8);
    assertThat(Table.reader().headerLine(1).read(decimals).numbers("a").toDoubleArray())
        .containsExactly(1.5, 2.25);
  }

  @Test
  void readsMissingAndExtremeNumbers() {
    Table table = read("a,b\n,9007199254740993\nn/a,-1\n-inf,0\n\u22122,1e3\n");
    assertThat(table.numbers("a").toDoubleArray())
        .containsExactly(Double.NaN, Double.NaN, Double.NEGATIVE_INFINITY, -2);
    assertThat(table.integers("b").toLongArray()).containsExactly(9007199254740993L, -1, 0, 1000);
  }

  @Test
  void settlesThousandsByTheRestOfTheTable() {
    assertThat(read("a;b\n1.234;0,5\n").numbers("a").item()).isEqualTo(1234);
    assertThat(read("a;b\n1.234;0.5\n").numbers("a").item()).isEqualTo(1.234);
    assertThat(read("a,b\n1.234,x\n").numbers("a").item()).isEqualTo(1.234);
  }

  @Test
  void asksAboutWhatIsInDoubtAndTakesTheAnswer() {
    assertSettled("a;b\n1,234;x\n", "decimalMark", Table.reader().decimalMark(','), 1.234);
    assertSettled("a;b\n1.234;x\n", "decimalMark", Table.reader().decimalMark(','), 1234);
    assertSettled("a,b\n1.234,\"1,2\"\n", "decimalMark", Table.reader().decimalMark('.'), 1.234);
    assertSettled("a;b,c\n1;2,5\n", "separator", Table.reader().separator(';'), 1);
    assertSettled("a\tb\n1\t\"Go, now\"\n", "quoting", Table.reader().quoting(true), 1);
    assertSettled("a,b\n1,x\nSource: us\n", "skipFooter", Table.reader().skipFooter(1), 1);
    assertSettled("a,\n1,x\n", "headerLine", Table.reader().headerLine(1), 1);
    assertThat(Table.reader().quoting(false).read("a\n\"x\"\n".getBytes(UTF_8)).texts("a"))
        .containsExactly("\"x\"");
    assertSettled("3,4\n", "columns", Table.reader().columns("a", "b"), 3);
    assertSettled("x,,y,\nb,a,c,d\n1,2,3,4\n", "headerLine", Table.reader().headerLine(2), 2);
    assertSettled("a,2024\n5,6\n", "'2024'", Table.reader().headerLine(1), 5);
    byte[] latin = CLEAN.getBytes(ISO_8859_1);
    assertThatThrownBy(() -> Table.read(latin)).hasMessageContaining("not valid UTF-8");
    assertThat(Table.reader().charset(ISO_8859_1).read(latin).texts("text")).startsWith("Köln");
  }

  private static void assertSettled(String text, String hint, Table.Reader reader, double value) {
    assertRefused(text, hint);
    assertThat(reader.read(text.getBytes(UTF_8)).numbers("a").item()).isEqualTo(value);
  }

  @Test
  void namesTheLineOfADamagedRow() {
    assertRefused("a,b\n1,x\n2,y, z\n3,w\n", "line 3 has 3 cells; expected 2");
    assertRefused("a,b\n1,x\n2,y\n3\n", "line 4 has 1 cells");
    assertRefused("a,b\nf,x, y\ng,x, y\nh,x, y\n", "line 1 could be a title, data or a header");
    assertRefused("```json\n{\"a\": 1}\n```\n", "code fence");
    assertRefused("a,b\n1,x\n2,\"y\n3,z\n", "quotes in line 3 are not paired");
    assertRefused("a,b\n1,x\nabout 2,y\n", "line 3 has 'about 2' in column 'a'");
    assertRefused("b,a\nx,1\ny,2.5\nTotal,3.5\n", "line 4 could hold the totals");
    assertRefused("a,b,c\n1,x,\n2,y, z,\n", "line 3 has 4 cells; expected 3");
    assertRefused(",".repeat(20_000), "over 16384 cells");
    assertRefused("a,b\n1," + "x".repeat((1 << 24) + 1), "line 2 has a cell of over 16 million");
    assertRefused("{\"a\": 1}\n{\"a\": \n", "is not valid JSON");
    assertRefused("{\"a\": 1}\n7\n", "line 2 holds '7'");
    assertRefused("b,c\n1,2\n", "no column is named 'a'; it has 'b, c'");
    assertRefused("a,a\n1,2\n", "several columns");
    assertRefused("\n \n", "no rows");
    assertThatThrownBy(() -> read("a\n1.5\n").integers("a")).hasMessageContaining("whole number");
  }

  private static void assertRefused(String text, String reason) {
    assertThatThrownBy(() -> read(text).numbers("a"))
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith("cannot read a table from")
        .hasMessageContaining(reason);
  }
}
