package dev.cortado.models.recognition;

import static dev.cortado.models.recognition.SyntheticFrames.heard;
import static dev.cortado.models.recognition.SyntheticFrames.random;
import static dev.cortado.models.recognition.SyntheticFrames.search;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.models.internal.decoding.CtcSearch;
import dev.cortado.models.internal.decoding.DecodedText;
import dev.cortado.models.internal.decoding.DecodedWord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import org.junit.jupiter.api.Test;

/** The search itself: its sums over paths, the places of words, and streaming. */
class BeamSearchTest {
  private static final Alphabet AB =
      Alphabet.ofTokens(List.of("a", "|", "_", "b"), 2).withWordDelimiter("|");
  private static final NgramModel MODEL =
      NgramModel.estimate(List.of("a b ab", "ab ab b", "b a", "ba a ab", "a b"), 3);

  @Test
  void aWideBeamRanksTextsAsTheSumOverAllPathsDoes() {
    Random random = new Random(0);
    Decoding wide = Decoding.beamSearch(2000).withAlternatives(5);
    Decoding scored = wide.withLanguageModel(MODEL).withLanguageModelWeight(0.7).withWordBonus(2);
    ToDoubleFunction<String> language =
        text -> 0.7 * Math.log(10) * MODEL.score(text) + 2 * words(text).size();
    Map<Decoding, ToDoubleFunction<String>> cases = new HashMap<>();
    cases.put(wide, _ -> 0);
    cases.put(
        scored,
        text -> language.applyAsDouble(text) - 0.7 * 2 * String.join("", unknown(text)).length());
    cases.put(
        scored.withWordList(MODEL.words()),
        text -> unknown(text).isEmpty() ? language.applyAsDouble(text) : Double.NEGATIVE_INFINITY);
    cases.put(
        wide.withHotwords(List.of("AB")).withHotwordBoost(0.5),
        text -> words(text).stream().filter("ab"::equals).count());
    cases.put(
        wide.withScorer((history, word) -> word.length() - history.size()),
        text ->
            text.replace(" ", "").length() - words(text).size() * (words(text).size() - 1) / 2.0);
    for (int trial = 0; trial < 4; trial++) {
      float[] frames = random(random, 6, 4, 3);
      Map<String, Double> probabilities = allTexts(AB, frames);
      cases.forEach(
          (decoding, bonus) -> assertRanking(search(decoding, AB, frames), probabilities, bonus));
    }
  }

  @Test
  void mergesSpecialTokensAndDifferentPiecesOfOneText() {
    Alphabet pieces =
        Alphabet.ofTokens(List.of("_", "▁a", "a", "aa", "▁", "?"), 0)
            .withSpecialTokens(List.of("?"));
    float[] frames = random(new Random(1), 4, 6, 2);
    Decoding wide = Decoding.beamSearch(2000).withAlternatives(5);
    assertRanking(search(wide, pieces, frames), allTexts(pieces, frames), _ -> 0);
  }

  private static void assertRanking(
      List<DecodedText> found, Map<String, Double> probabilities, ToDoubleFunction<String> bonus) {
    Map<String, Double> scores = new HashMap<>();
    probabilities.forEach((text, p) -> scores.put(text, Math.log(p) + bonus.applyAsDouble(text)));
    var expected =
        scores.entrySet().stream()
            .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
            .toList();
    assertThat(found).hasSize(6);
    for (int i = 0; i < found.size(); i++) {
      assertThat(found.get(i).text()).isEqualTo(expected.get(i).getKey());
      assertThat(found.get(i).score()).isCloseTo(expected.get(i).getValue(), within(1e-5));
    }
  }

  private static List<String> words(String text) {
    return text.isEmpty() ? List.of() : List.of(text.split(" "));
  }

  private static List<String> unknown(String text) {
    return words(text).stream().filter(word -> !MODEL.words().contains(word)).toList();
  }

  private static Map<String, Double> allTexts(Alphabet alphabet, float[] frames) {
    int classes = alphabet.classes();
    int length = frames.length / classes;
    Map<String, Double> texts = new HashMap<>();
    for (int path = 0; path < Math.pow(classes, length); path++) {
      int[] labels = new int[length];
      double score = 0;
      for (int t = 0, rest = path, previous = -1; t < length; t++, rest /= classes) {
        int label = rest % classes;
        score += frames[t * classes + label];
        labels[t] = label == previous ? alphabet.blank() : label;
        previous = label;
      }
      texts.merge(
          alphabet.decode(labels).strip().replaceAll(" +", " "), Math.exp(score), Double::sum);
    }
    return texts;
  }

  @Test
  void wordsHaveTheFramesAndConfidencesOfTheirLetters() {
    float[] frames = heard(AB, " _a[ba]  _b");
    // The last letter lasts for two frames.
    System.arraycopy(frames, frames.length - 8, frames, frames.length - 4, 4);
    for (Decoding decoding :
        List.of(Decoding.greedy(), Decoding.beamSearch(1), Decoding.beamSearch())) {
      assertThat(search(decoding, AB, frames).getFirst().words())
          .containsExactly(
              new DecodedWord("ab", 4, 6, Math.exp((float) Math.log(0.8)), false),
              new DecodedWord("b", 14, 15, 1, false));
    }
  }

  @Test
  void chunksAndTakingWordsDoNotChangeTheResult() {
    Random random = new Random(2);
    Decoding scored = Decoding.beamSearch(8).withLanguageModel(MODEL).withHotwords(List.of("bb a"));
    for (Decoding decoding :
        List.of(Decoding.greedy(), scored, scored.withWordList(List.of("a", "ab")))) {
      float[] frames = random(random, 600, 4, 8);
      CtcSearch search = decoding.search(AB);
      List<DecodedWord> words = new ArrayList<>();
      for (int start = 0, end; start < frames.length; start = end) {
        end = Math.min(frames.length, start + 4 * random.nextInt(30));
        search.push(Arrays.copyOfRange(frames, start, end));
        words.addAll(search.takeCommitted());
        assertThat(search.hypotheses().getFirst().words()).hasSizeLessThan(40);
      }
      words.addAll(search.hypotheses().getFirst().words());
      assertThat(words)
          .hasSizeGreaterThan(50)
          .isEqualTo(search(decoding, AB, frames).getFirst().words());
    }
  }

  @Test
  void oldDoubtsDoNotFillTheBeam() {
    // Halfway through, the hotword is further behind than each of the 20 doubts before it.
    String script = "[ab]a aaa ".repeat(20) + "[ac][ab][ab]bbbbb";
    Decoding decoding =
        Decoding.beamSearch(12).withHotwords(List.of("cbbbbbbb")).withHotwordBoost(0.6);
    assertThat(SyntheticFrames.text(decoding, Alphabet.ofCharacters(" abc"), script))
        .endsWith("aaa cbbbbbbb");
  }

  @Test
  void commitsEvenWhileAlternativesDisagreeAndNoSpaceComes() {
    for (String rest : List.of("ab ", "ab")) {
      CtcSearch search = Decoding.greedy().withAlternatives(1).search(AB);
      search.push(heard(AB, "[ab] " + rest.repeat(20)));
      assertThat(search.hypotheses())
          .extracting(each -> each.text().charAt(0))
          .containsExactly('a', 'b');
      search.push(heard(AB, rest.repeat(1500)));
      assertThat(search.takeCommitted()).isNotEmpty();
      assertThat(search.hypotheses().getFirst().text()).hasSizeLessThan(2100);
    }
  }

  @Test
  void aNewSentenceForgetsTheContextAndKeepsTheFrameNumbers() {
    Decoding decoding = Decoding.beamSearch().withLanguageModel(MODEL);
    CtcSearch search = decoding.search(AB);
    search.push(heard(AB, "a"));
    search.endSentence();
    assertThat(search.takeCommitted()).extracting(DecodedWord::text).containsExactly("a");
    search.push(heard(AB, "a"));
    DecodedText both = search.hypotheses().getFirst();
    assertThat(both.words()).containsExactly(new DecodedWord("a", 2, 2, 1, false));
    assertThat(both.score()).isCloseTo(Math.log(10) * MODEL.score("a") + 2, within(1e-5));
  }

  @Test
  void survivesImpossibleClassesAndRefusesNaN() {
    float zero = Float.NEGATIVE_INFINITY;
    float[] onlyB = {zero, zero, zero, 0, zero, 0, zero, zero, 0, zero, zero, zero};
    assertThat(search(Decoding.beamSearch(), AB, onlyB).getFirst().text()).isEqualTo("b a");
    Decoding listed = Decoding.greedy().withWordList(List.of("a"));
    assertThat(search(listed, AB, onlyB).getFirst().text()).isEqualTo("a");
    assertThat(search(listed, AB, new float[0]).getFirst().words()).isEmpty();
    for (Decoding decoding : List.of(Decoding.greedy(), listed)) {
      assertThatThrownBy(() -> search(decoding, AB, new float[] {0, Float.NaN, -9, -9}))
          .hasMessageContaining("not finite");
    }
  }
}
