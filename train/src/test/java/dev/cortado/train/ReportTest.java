package dev.cortado.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Size;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportTest {
  private static final String MARKUP = "</dd><script>x('&amp;\"%s')</script> <i> 語";
  private static final byte[] PNG = {(byte) 0x89, 'P', 'N', 'G'};

  @Test
  void usersTextStaysText() {
    Document page = Jsoup.parse(everyPart(MARKUP).html());
    assertThat(page.select("script, i")).isEmpty();
    assertThat(page.title()).isEqualTo(MARKUP);
    assertThat(page.select("h1, h2, p, li, th, td, b, small, dd").eachText())
        .hasSize(11)
        .containsOnly(MARKUP);
    assertThat(page.select("figcaption span").text()).endsWith(MARKUP);
    assertThat(page.select("svg").attr("aria-label")).isEqualTo(MARKUP);
  }

  @Test
  void marksTheWordsThatDiffer() {
    Report report = new Report("").comparison("ONE <i>", "ONE TWO").comparison("A", "A");
    assertThat(Jsoup.parse(report.html()).select("mark").eachText()).containsExactly("TWO", "<i>");
  }

  @Test
  void needsNoOtherFileAndNoParticularLocale(@TempDir Path folder) throws IOException {
    Locale before = Locale.getDefault();
    Locale.setDefault(Locale.GERMANY);
    try {
      everyPart("語").write(folder.resolve("new/report.html"));
    } finally {
      Locale.setDefault(before);
    }
    String html = Files.readString(folder.resolve("new/report.html"));
    assertThat(html).isEqualTo(everyPart("語").html());
    assertThat(Jsoup.parse(html).select("[src]").eachAttr("src"))
        .containsExactly("data:image/png;base64,iVBORw==");
  }

  @Test
  void aWideRangeIsLogarithmicAndWhatIsNotFiniteIsPassedOver() {
    assertThat(
            chart(100, Double.NaN, 10, Double.POSITIVE_INFINITY, 0).select("circle").eachAttr("cy"))
        .containsExactly("10.0", "115.0", "220.0");
    assertThat(chart(Double.NaN).select("circle")).isEmpty();
    assertThat(chart().select("circle")).isEmpty();
  }

  @Test
  void aNarrowRangeIsLinearBetweenRoundLevels() {
    Document page = chart(0.88, 0.9, 0.92);
    assertThat(page.select("circle").eachAttr("cy")).containsExactly("220.0", "115.0", "10.0");
    assertThat(page.select("text[text-anchor=end]").eachText()).startsWith("0.88", "0.885", "0.89");
  }

  @Property(tries = 200, seed = "1")
  void everyPointIsInsideTheChartWithFewLevels(@ForAll @Size(max = 3) long[] bits) {
    double[] values = Arrays.stream(bits).mapToDouble(Double::longBitsToDouble).toArray();
    Document page = chart(values);
    assertThat(page.select("circle").eachAttr("cy"))
        .hasSize((int) Arrays.stream(values).filter(Double::isFinite).count())
        .allSatisfy(y -> assertThat(Double.parseDouble(y)).isBetween(10.0, 220.0));
    assertThat(page.select("line").size()).isBetween(2, 13);
  }

  @Test
  void refusesWhatItCannotShow(@TempDir Path folder) {
    Report report = new Report("");
    assertThatThrownBy(() -> report.table(List.of("a"), List.of(List.of())))
        .hasMessage("Report: a row's size is 0; expected 1 as in the header");
    assertThatThrownBy(() -> report.table(List.of("a"), List.of(Arrays.asList(new String[1]))))
        .hasMessage("Report: row[0] is null; expected a value");
    assertThatThrownBy(() -> report.image("", new byte[2])).hasMessageEndingWith("expected PNG");
    assertThatThrownBy(() -> report.chart("", History.empty(), "los"))
        .hasMessage("History: the name is \"los\"; expected one of [loss]");
    assertThatThrownBy(() -> report.write(folder))
        .hasMessageStartingWith("cannot write a report to " + folder);
    assertThat(report.html()).isEqualTo(new Report("").html());
  }

  private static Document chart(double... values) {
    History history = new History(Map.of(History.LOSS, values));
    return Jsoup.parse(new Report("").chart("", history, History.LOSS).html());
  }

  private static Report everyPart(String text) {
    return new Report(text)
        .result(text)
        .heading(text)
        .paragraph(text)
        .list(List.of(text))
        .table(List.of(text), List.of(List.of(text)))
        .chart(text, History.empty().plus(Map.of(text, 2.5)), text)
        .image(text, PNG)
        .comparison(text, text);
  }
}
