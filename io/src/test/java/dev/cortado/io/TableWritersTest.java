package dev.cortado.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables as pandas, R, Python's csv and speech corpora write them. A slash ends a line. */
class TableWritersTest {
  private static final List<String> CELLS =
      List.of(
          "",
          "cat",
          "name",
          "kind",
          "sum",
          "7",
          "2.5",
          "a, b",
          "a;b",
          "a|b",
          "\"Go!\"",
          "5\" nail",
          "up\ndown");

  private static byte[] bytes(String text) {
    return text.replace('/', '\n').getBytes(UTF_8);
  }

  private static String content(Table table) {
    return table.columns().stream()
        .map(name -> name + "=" + String.join("+", table.texts(name)))
        .collect(Collectors.joining(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '>',
      textBlock =
          """
          x/4/""/6/                      > x=4++6
          x/""/""/                       > x=+
          x,y/,/3,4/,/                   > x=+3+ y=+4+
          x,y/3,4/"",""/"",""/           > x=3++ y=4++
          x,y/3,4/,/,/                   > x=3 y=4
          x,y/,/3,4/,/,/                 > x=+3++ y=+4++
          Sizes,/,/x,y/3,4/,/,/          > x=3 y=4
          Clips/clip,words/a.wav,x/b.au,y > clip=a.wav+b.au words=x+y
          Clips;/clip;words/a.wav;x/b.au;y > clip=a.wav+b.au words=x+y
          Marks/user.id,n/a,1/b,2        > user.id=a+b n=1+2
          By\tus//k\tv\tn/a\t"Hi"\t1/b\tc\t2 > k=a+b v="Hi"+c n=1+2
          from,to/a,b/from,to/           > from=a+from to=b+to
          term,n/a,2/b,3/total,5/        > term=a+b+total n=2+3+5
          path,text,n/a,x,2/b,y,3/c,Sum,5 > path=a+b+c text=x+y+Sum n=2+3+5
          land,1990,2000/Peru,22,26/     > land=Peru 1990=22 2000=26
          ,0/0,0.5/1,2.5/                > =0+1 0=0.5+2.5
          "","v"/"1",NA/"2",3/           > =1+2 v=NA+3
          "k"\t"v"/"a b"\t1/             > k=a b v=1
          k\tv/a\t"Stop!"/b\tNo./        > k=a+b v="Stop!"+No.
          k\tv/a\t"Stop/b\tit."/         > k=a+b v="Stop+it."
          k|v/a|"Stop," I said/b|No./    > k=a+b v="Stop," I said+No.
          k\tv/a\t"Yes"/b\tsay "no"/     > k=a+b v="Yes"+say "no"
          k\tv/a\t"5"" nail"/            > k=a v=5" nail
          """)
  void keepsEveryRowAndCell(String text, String expected) {
    assertThat(content(Table.read(bytes(text)))).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name,/Tom,cat/Rex,dog",
        "name,,/Tom,cat,red/Rex,dog,tan",
        "\"x\",\"y\"/\"1\",\"a\",\"b\"/\"2\",\"c\",\"d\"",
        "ann,1,2/bob,3,4",
        "ann,1990,2020/bob,1985,2021",
        "0,1/2,3",
        "Clips, final/clip,words/a.wav,x/b.wav,y",
        "tags//a|b//c|d//"
      })
  void asksBeforeItTakesDataForAHeader(String text) {
    assertThatThrownBy(() -> Table.read(bytes(text)))
        .isInstanceOfSatisfying(
            SettingNeededException.class,
            e -> {
              assertThat(e.settings()).containsExactly("headerLine", "columns");
              assertThat(e.problem()).contains("line").doesNotContain("Table.");
            });
  }

  @Test
  void totalsAreKeptOrSkippedAsTold() {
    byte[] text = bytes("k,n/a,2/b,3/Total,5");
    assertThat(Table.reader().skipFooter(0).read(text).texts("n")).containsExactly("2", "3", "5");
    assertThat(Table.reader().skipFooter(1).read(text).texts("n")).containsExactly("2", "3");
  }

  @Test
  void rowsOfBareSeparatorsCountAsRowsWhereTheyAreKept() {
    assertThat(Table.reader().skipFooter(0).read(bytes("k,n/a,2/,/,/")).texts("n"))
        .containsExactly("2", "", "");
    assertThat(Table.reader().columns("k", "n").read(bytes(",/a,2/")).texts("n"))
        .containsExactly("", "2");
    byte[] text = bytes("k,n/a,2/b,3/,/Total,5/,/,/");
    assertThatThrownBy(() -> Table.read(text)).hasMessageContaining("row 3 from the end");
    assertThat(Table.reader().skipFooter(3).read(text).texts("n")).containsExactly("2", "3", "");
  }

  @Test
  void whatAMinimalWriterSavesIsReadBack() {
    SplittableRandom random = new SplittableRandom(1);
    for (int trial = 0; trial < 1000; trial++) {
      String separator = List.of(",", ";", "\t").get(trial % 3);
      List<String> names = List.of("name", "kind", "note").subList(0, random.nextInt(1, 4));
      List<List<String>> rows = new ArrayList<>();
      for (int count = random.nextInt(1, 5); rows.size() < count; ) {
        rows.add(names.stream().map(_ -> CELLS.get(random.nextInt(CELLS.size()))).toList());
      }
      String text =
          Stream.concat(Stream.of(names), rows.stream())
              .map(row -> line(row, separator))
              .collect(Collectors.joining());
      Table table;
      try {
        table = Table.read(text.getBytes(UTF_8));
      } catch (SettingNeededException refused) {
        // Of several columns, only a first row of words over a column of numbers is in doubt.
        if (names.size() > 1) {
          assertThat(refused).as(text).hasMessageContaining("words above a column of numbers");
        }
        table = Table.reader().headerLine(1).quoting(true).read(text.getBytes(UTF_8));
      }
      assertThat(table.columns()).as(text).isEqualTo(names);
      for (String name : names) {
        assertThat(table.texts(name))
            .as(text)
            .isEqualTo(rows.stream().map(row -> row.get(names.indexOf(name))).toList());
      }
    }
  }

  /** Quotes as Python's csv does by default. */
  private static String line(List<String> cells, String separator) {
    return cells.stream()
        .map(
            cell ->
                cell.matches("(?s).*[\"\n" + separator + "].*") || cells.equals(List.of(""))
                    ? "\"" + cell.replace("\"", "\"\"") + "\""
                    : cell)
        .collect(Collectors.joining(separator, "", "\r\n"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", " ", ",\n", "\t\n", "\r\n"})
  void aBlankFileHasNoRows(String filler) {
    assertThatThrownBy(() -> Table.read(bytes(filler.repeat(100_000))))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("no rows");
  }
}
