package dev.cortado.models.recognition;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.models.recognition.Transcript.Segment;
import dev.cortado.models.recognition.Transcript.Word;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SubtitleFormatsTest {
  private static Transcript of(Word... words) {
    return Transcript.of(List.of(words));
  }

  @Test
  void aSentenceEndsAfterItsQuoteAndNotAtATitle() {
    var words =
        Arrays.stream("Mr. J. Quilter said \"No.\" Then he left.".split(" ", -1))
            .map(text -> new Transcript.Word(text, 0, 0, 1))
            .toList();
    assertThat(Transcript.of(words).segments())
        .extracting(Transcript.Segment::text)
        .containsExactly("Mr. J. Quilter said \"No.\"", "Then he left.");
  }

  @Test
  void aShortCueLastsASecondOrUntilTheNext() {
    Transcript heard =
        of(
            new Word("Yes.", 0.25, 0.5, 1),
            new Word("No.", 0.9, 0.9, 1),
            new Word("Late", 3599.9996, 3602, 1));
    assertThat(heard.toSrt())
        .isEqualTo(
            """
            1
            00:00:00,250 --> 00:00:00,900
            Yes.

            2
            00:00:00,900 --> 00:00:01,900
            No.

            3
            01:00:00,000 --> 01:00:02,000
            Late

            """);
  }

  @Test
  void textCannotBecomeMarkup() {
    Transcript heard = of(new Word("<i>R&D\n\n-->\u001b{\\an8}", 0, 2, 1));
    assertThat(heard.toWebVtt())
        .isEqualTo("WEBVTT\n\n00:00:00.000 --> 00:00:02.000\n&lt;i&gt;R&amp;D --&gt; {\\an8}\n\n");
    assertThat(heard.toSrt()).endsWith("000\n<\u2060i>R&D --\u2060> {\u2060\\an8}\n\n");
  }

  @Test
  void aLongSegmentOfTheModelIsSplitAndWrapped() {
    List<Word> words =
        IntStream.range(0, 40)
            .mapToObj(i -> new Word("word" + i, i * 0.4, i * 0.4 + 0.3, 1))
            .toList();
    Transcript whole = Transcript.of(words);
    String srt = whole.withSegments(List.of(new Segment(whole.text(), 0, 16, words))).toSrt();
    assertThat(srt.lines()).allMatch(line -> line.length() <= 42);
    assertThat(String.join(" ", srt.lines().filter(line -> line.startsWith("word")).toList()))
        .isEqualTo(whole.text());
    assertThat(srt.split("\n\n")).hasSizeGreaterThan(2).allMatch(cue -> cue.lines().count() <= 4);
  }

  @Test
  void cuesAtOneInstantDoNotOverlap() {
    assertThat(of(new Word("A?", 1, 1, 1), new Word("B?", 1, 1, 1)).toWebVtt())
        .contains("00:00:01.000 --> 00:00:01.001\nA?", "00:00:01.001 --> 00:00:02.001\nB?");
  }

  @Test
  void silenceHasNoCues() {
    assertThat(of().toSrt()).isEmpty();
    assertThat(of().toWebVtt()).isEqualTo("WEBVTT\n\n");
  }
}
