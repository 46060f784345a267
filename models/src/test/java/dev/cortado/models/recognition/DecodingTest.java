package dev.cortado.models.recognition;

import static dev.cortado.models.recognition.SyntheticFrames.heard;
import static dev.cortado.models.recognition.SyntheticFrames.search;
import static dev.cortado.models.recognition.SyntheticFrames.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.decoding.DecodedWord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What each option does to the text. */
class DecodingTest {
  private static final Alphabet UPPER = Alphabet.ofCharacters(" 'ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  private static final Alphabet PRINT =
      UPPER.extendedBy(List.of("abcdefghijklmnopqrstuvwxyz,.\"-"));

  private static Decoding withModel(String... sentences) {
    return Decoding.greedy().withLanguageModel(NgramModel.estimate(List.of(sentences), 3));
  }

  private static Decoding withHotwords(String... phrases) {
    return Decoding.greedy().withHotwords(List.of(phrases));
  }

  private static double bonus(Decoding decoding, Alphabet alphabet, String text) {
    return search(decoding, alphabet, heard(alphabet, text)).getFirst().score();
  }

  @Test
  void aModelWorksInWhateverCaseItIsWritten() {
    assertThat(text(Decoding.beamSearch(), UPPER, "THE [KC]AT")).isEqualTo("THE KAT");
    for (String sentence : List.of("the cat", "THE CAT", "The Cat.")) {
      assertThat(text(withModel(sentence), UPPER, "THE [KC]AT")).isEqualTo("THE CAT");
      assertThat(text(withModel(sentence), PRINT, "The [KC]at")).isEqualTo("The Cat");
    }
    assertThat(text(withModel("THE CAT"), PRINT, "the [kc]at")).isEqualTo("the cat");
    assertThat(text(withModel("in Paris"), PRINT, "in [pP]aris")).isEqualTo("in Paris");
  }

  @Test
  void aLargeWordBonusDoesNotMoveTheStartOfAWord() {
    for (double bonus : new double[] {-15, 1, 15}) {
      Decoding decoding = withModel("the", "he").withWordBonus(bonus);
      assertThat(text(decoding, UPPER, "[T_]HE")).isEqualTo("THE");
      assertThat(text(decoding, UPPER, "[_T]HE")).isEqualTo("HE");
    }
  }

  @Test
  void wordsThatShareASpellingKeepTheirOwnContexts() {
    NgramModel model = NgramModel.estimate(List.of("in May", "we may go", "we may"), 2);
    Decoding decoding = Decoding.greedy().withLanguageModel(model).withWordBonus(0);
    assertThat(bonus(decoding, UPPER, "IN MAY"))
        .isCloseTo(0.5 * Math.log(10) * model.score("in May"), within(1e-5));
  }

  @Test
  void refusesAModelOrListInAnotherScript() {
    assertThatThrownBy(() -> text(withModel("это наш дом и сад ok"), UPPER, "A"))
        .hasMessageContaining("cannot spell most words of the language model, such as 'это'");
    assertThatThrownBy(() -> text(Decoding.greedy().withWordList(List.of("дом")), UPPER, "A"))
        .hasMessageContaining("cannot spell most words of the word list, such as 'дом'");
  }

  @Test
  void punctuationDoesNotHideAWord() {
    String line = "\"[kc]at,\" [bd]og-[kc]at.";
    for (Decoding decoding :
        List.of(
            withModel("cat dog cat"),
            withModel("cat , dog cat ."),
            withModel("cat; (dog) cat!"),
            withHotwords("cat", "dog"),
            Decoding.greedy().withWordList(List.of("cat", "dog")))) {
      assertThat(text(decoding, PRINT, line)).isEqualTo("\"cat,\" dog-cat.");
    }
  }

  @Test
  void findsWordsInAScriptWithoutSpaces() {
    Alphabet chinese = Alphabet.ofCharacters("中国果人民。A");
    NgramModel ofWords =
        NgramModel.estimateFromWords(List.of(List.of("中国", "人民"), List.of("中国人")), 2);
    for (Decoding decoding :
        List.of(
            Decoding.greedy().withLanguageModel(ofWords),
            withModel("中国人民"),
            withHotwords("中国"),
            Decoding.greedy().withWordList(List.of("中国人", "中国", "人民")))) {
      assertThat(text(decoding, chinese, "人民中[果国]人民。")).isEqualTo("人民中国人民。");
    }
    assertThat(search(Decoding.beamSearch(), chinese, heard(chinese, "中。AA国")).getFirst().words())
        .extracting(DecodedWord::text)
        .containsExactly("中。", "AA", "国");
  }

  @Test
  void aWordListAllowsOnlyItsWordsAndTheHotwords() {
    Decoding listed = Decoding.greedy().withWordList(List.of("\uFEFFit\r", "s", "stop now", ""));
    assertThat(text(listed, UPPER, "STO[MP] IT'S NOWT").split(" "))
        .isSubsetOf("STOP", "IT", "S", "NOW");
    assertThat(text(listed.withHotwords(List.of("tom")), UPPER, "STO[MP] TOM"))
        .isEqualTo("STOP TOM");
    assertThat(text(listed.withBeamWidth(1), UPPER, "IT STO")).isEqualTo("IT");
  }

  @Test
  void aHotwordEarnsItsBoostOnlyWhenComplete() {
    assertThat(text(withHotwords("Anon"), UPPER, "AN[AO]N AN[AO]NS CAN[AO]N AN[AO] AN[AO]N'S"))
        .isEqualTo("ANON ANANS CANAN ANA ANON'S");
    assertThat(text(withHotwords("new york"), PRINT, "N[ae]w Y[ao]rk, n[ae]w y[ao]rker"))
        .isEqualTo("New York, naw yarker");
    assertThat(bonus(withHotwords("a a b"), UPPER, "A A A B")).isCloseTo(10, within(1e-6));
    assertThat(bonus(withHotwords("abcdefghijklm"), UPPER, "ABCDEFGHIJKLM"))
        .isCloseTo(20, within(1e-6));
  }

  @Test
  void nestedPhrasesCountOnceAndAListSharesItsBoost() {
    Decoding nested = withHotwords("ab cd ef", "cd");
    double share = Math.log(2);
    assertThat(bonus(nested, UPPER, "AB CD EF")).isCloseTo(16 - share, within(1e-6));
    assertThat(bonus(nested, UPPER, "AB CD EG")).isCloseTo(4 - share, within(1e-6));
  }

  @Test
  void aHotwordIsNotAnUnknownWord() {
    Decoding model = withModel("call anna", "call ben").withUnknownWordPenalty(10);
    assertThat(text(model, UPPER, "CALL [HA]NNA")).isEqualTo("CALL ANNA");
    assertThat(
            text(model.withHotwords(List.of("hnna")).withHotwordBoost(0.1), UPPER, "CALL [HA]NNA"))
        .isEqualTo("CALL HNNA");
  }

  @Test
  void namesTheHotwordsThatCannotBeSpelled() {
    assertThatThrownBy(() -> withHotwords("R2D2", "fine", " ", "Zoë").search(UPPER))
        .hasMessageContaining("cannot spell the hotwords 'R2D2', 'Zoë'; use only its characters");
    List<String> many = IntStream.range(0, 25).mapToObj(String::valueOf).toList();
    assertThatThrownBy(() -> Decoding.greedy().withHotwords(many).search(UPPER))
        .hasMessageContaining("'9' and 15 more");
  }

  @Test
  void aScorerMayForbidWordsPrefixesAndEndings() {
    WordScorer grammar =
        new WordScorer() {
          @Override
          public double score(List<String> history, String word) {
            return history.contains(word) ? Double.NEGATIVE_INFINITY : 0;
          }

          @Override
          public double scorePrefix(List<String> history, String prefix) {
            return prefix.startsWith("X") ? Double.NEGATIVE_INFINITY : 0;
          }

          @Override
          public double scoreEnd(List<String> history) {
            return history.contains("Z") ? 0 : Double.NEGATIVE_INFINITY;
          }
        };
    assertThat(text(Decoding.greedy().withScorer(grammar), UPPER, "A [YZ] LONGER WORDS [AB] [XC]"))
        .isEqualTo("A Z LONGER WORDS B C");
    assertThatThrownBy(() -> text(Decoding.greedy().withScorer((_, _) -> Double.NaN), UPPER, "A"))
        .hasMessageContaining("returned NaN");
  }

  @Test
  void decodesLogitsIntoATranscriptWithAlternatives() {
    Transcript heard = Decoding.greedy().withAlternatives(1).decode(UPPER, logits("A [BC]").add(5));
    assertThat(heard.text()).isEqualTo("A B");
    assertThat(heard.words().getLast().start()).isEqualTo(4);
    assertThat(heard.words().getLast().confidence()).isCloseTo(0.8, within(1e-5));
    assertThat(heard.alternatives()).extracting(Transcript::text).containsExactly("A C");
  }

  private static NDArray logits(String script) {
    return NDArray.of(heard(UPPER, script)).reshape(-1, UPPER.classes());
  }

  @Test
  void tuningFindsBetterWeightsAndKeepsGoodOnes() {
    Decoding weak = withModel("a cat", "a cat", "the dog", "kat").withLanguageModelWeight(0);
    List<NDArray> logits = List.of(logits("A [KC]AT"), logits("THE DOG"));
    List<String> references = List.of("A cat.", "the dog");
    assertThat(weak.decode(UPPER, logits.getFirst()).text()).isEqualTo("A KAT");
    Decoding tuned = weak.tune(UPPER, logits, references);
    assertThat(tuned.decode(UPPER, logits.getFirst()).text()).isEqualTo("A CAT");
    assertThat(tuned.tune(UPPER, logits, references)).hasToString(tuned.toString());
    assertThatThrownBy(() -> weak.tune(UPPER, logits, List.of("a")))
        .hasMessageContaining("one for each");
  }

  @Test
  void isSavedWithAModel(@TempDir Path folder) throws IOException {
    assertThat(Decoding.load(ModelFiles.of(folder)).isGreedy()).isTrue();
    Decoding saved =
        withModel("a cat")
            .withBeamWidth(9)
            .withAlternatives(1)
            .withLanguageModelWeight(0.3)
            .withWordBonus(-1)
            .withUnknownWordPenalty(3)
            .withWordList(List.of("a", "cat"))
            .withHotwords(List.of("big dog"))
            .withHotwordBoost(1);
    for (var file : saved.files().entrySet()) {
      AtomicFile.write(folder.resolve(file.getKey()), file.getValue());
    }
    Decoding loaded = Decoding.load(ModelFiles.of(folder));
    float[] frames = heard(UPPER, "A [KC]AT BIG DOG");
    assertThat(loaded).hasToString(saved.toString());
    assertThat(search(loaded, UPPER, frames)).isEqualTo(search(saved, UPPER, frames));
    Files.delete(folder.resolve("decoding.arpa.gz"));
    assertThatThrownBy(() -> Decoding.load(ModelFiles.of(folder)))
        .hasMessageContaining("decoding.arpa.gz is missing");
    assertThatThrownBy(() -> saved.withScorer((_, _) -> 0).files())
        .hasMessageContaining("cannot be saved");
  }
}
