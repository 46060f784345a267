package dev.cortado.models.internal.alignment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.models.internal.decoding.DecodedWord;
import dev.cortado.models.internal.decoding.Spelling;
import dev.cortado.ops.Ctc;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AlignerTest {
  private static final String LETTERS = "_ abcdefgh";
  private static final Spelling SPELLING =
      new Spelling(List.of("", " ", "a", "b", "c", "d", "e", "f", "g", "h"), 0);

  private final Random random = new Random(1);

  @Test
  void theSearchFindsTheOperatorsPath() {
    for (int trial = 0; trial < 20; trial++) {
      int[] labels = random.ints(random.nextInt(1, 9), 1, 4).toArray();
      int frames = 16;
      float[] scores = new float[frames * 4];
      for (int i = 0; i < scores.length; i++) {
        scores[i] = (float) random.nextGaussian();
      }
      int[] emissions =
          IntStream.rangeClosed(0, 2 * labels.length)
              .map(s -> s % 2 == 0 ? 0 : labels[s / 2])
              .toArray();

      int[] path =
          new BandedViterbi(emissions, 64)
              .path(
                  frames,
                  t -> Arrays.copyOfRange(scores, 4 * t, 4 * t + 4),
                  _ -> new BandedViterbi.Limits(0, emissions.length));
      Ctc.Alignment expected =
          Ctc.align(
                  NDArray.of(scores, frames, 1, 4),
                  NDArray.of(labels, 1, labels.length),
                  NDArray.of(new int[] {frames}),
                  NDArray.of(new int[] {labels.length}))
              .getFirst();
      assertThat(
              IntStream.range(0, frames)
                  .filter(t -> path[t] % 2 == 1 && (t == 0 || path[t - 1] != path[t]))
                  .toArray())
          .isEqualTo(expected.firstFrames());
    }
  }

  @Test
  void aLongTextIsFollowedInANarrowBandPastSpeechThatItLeavesOut() {
    StringBuilder spoken = new StringBuilder();
    List<String> words = new ArrayList<>();
    List<Long> starts = new ArrayList<>();
    for (int i = 0; i < 500; i++) {
      String word = randomWord();
      if (i >= 40 && (i < 200 || i >= 260)) {
        words.add(word);
        starts.add((long) spoken.length());
      }
      spoken.append(word.replaceAll("[a-h]", "$0_")).append(' ');
    }

    List<DecodedWord> aligned = align(SPELLING, String.join(" ", words), spoken.toString(), 128);
    assertThat(aligned).extracting(DecodedWord::firstFrame).isEqualTo(starts);
    assertThat(aligned).allMatch(word -> word.confidence() > 0.9);
  }

  @ParameterizedTest
  @CsvSource({"0, 60, 256", "50, 2, 256", "50, 60, 256", "100, 60, 256", "50, 20, 4096"})
  void unspokenTextOfAnyLengthMovesNoOtherWord(int at, int count, int band) {
    List<String> words = new ArrayList<>(Stream.generate(this::randomWord).limit(100).toList());
    String spoken = String.join(" ", words).replaceAll("[a-h]", "$0_");
    List<DecodedWord> expected = align(SPELLING, String.join(" ", words), spoken, band);
    words.addAll(at, Stream.generate(this::randomWord).limit(count).toList());

    List<DecodedWord> aligned =
        new ArrayList<>(align(SPELLING, String.join(" ", words), spoken, band));
    assertThat(aligned).extracting(DecodedWord::firstFrame).isSorted();
    List<DecodedWord> unspoken = aligned.subList(at, at + count);
    assertThat(unspoken).allMatch(word -> word.confidence() < 0.01);
    unspoken.clear();
    assertThat(aligned).isEqualTo(expected);
  }

  @Test
  void unspokenTextIsNotPushedIntoSpeechThatTheTextLeavesOut() {
    List<String> words = new ArrayList<>(Stream.generate(this::randomWord).limit(90).toList());
    String spoken = String.join(" ", words).replaceAll("[a-h]", "$0_");
    words.subList(15, 75).clear();
    words.addAll(10, Stream.generate(this::randomWord).limit(60).toList());

    assertThat(align(SPELLING, String.join(" ", words), spoken, 4096).subList(70, 90))
        .allMatch(word -> word.confidence() > 0.9);
  }

  @Test
  void aTextThatRepeatsItselfIsFollowedOrRefused() {
    String verse = String.join(" ", Stream.generate(this::randomWord).limit(30).toList()) + " ";
    String spoken = verse.repeat(10).replaceAll("[a-h]", "$0_");

    assertThat(align(SPELLING, verse.repeat(10), spoken, 128))
        .allMatch(word -> word.confidence() > 0.9);
    String text = verse.repeat(2) + "ab ".repeat(300) + verse.repeat(8);
    assertThatThrownBy(() -> align(SPELLING, text, spoken, 128))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("does not match the speech");
  }

  @Test
  void aTextThatBarelyFitsReachesItsEnd() {
    List<DecodedWord> aligned = align(SPELLING, "ab ".repeat(100), "_".repeat(299), 16);

    assertThat(aligned.getLast().lastFrame()).isEqualTo(298);
    assertThat(aligned).hasSize(100).allMatch(word -> word.confidence() < 0.01);
  }

  @Test
  void piecesOfWordsAndScriptsWithoutSpacesAreSpelled() {
    Spelling pieces =
        new Spelling(List.of("", " th", "e", " cat", "s", "你", "好", "x", "y", "z"), 0);

    // The frames are named by the index of their class in LETTERS.
    assertThat(align(pieces, "The cats, 你好。", "_ a_bc_d_e", 64))
        .extracting(word -> word.text() + word.firstFrame() + word.lastFrame() + word.attached())
        .containsExactly("The12false", "cats,45false", "你77false", "好。99true");
  }

  private String randomWord() {
    return random
        .ints(random.nextInt(4, 8), 'a', 'i')
        .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
        .toString();
  }

  private static List<DecodedWord> align(Spelling spelling, String text, String frames, int band) {
    float[] values = new float[frames.length() * LETTERS.length()];
    Arrays.fill(values, -12);
    for (int t = 0; t < frames.length(); t++) {
      values[t * LETTERS.length() + LETTERS.indexOf(frames.charAt(t))] = 0;
    }
    Aligner aligner = new Aligner(spelling, text, band);
    aligner.push(values);
    return aligner.words();
  }
}
