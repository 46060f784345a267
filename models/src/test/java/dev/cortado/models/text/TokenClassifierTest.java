package dev.cortado.models.text;

import static dev.cortado.models.text.TinyEncoders.EXPECTED;
import static dev.cortado.models.text.TinyEncoders.files;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenClassifierTest {
  private final TokenClassifier classifier = TokenClassifier.load(files("bert-tokens"));

  @Test
  void findsTheEntitiesThatThePipelineFinds() {
    List<List<Entity>> found = classifier.classify(EXPECTED.strings("sentences"));
    for (int text = 0; text < 3; text++) {
      List<?> expected = (List<?>) EXPECTED.list("entities").get(text);
      assertThat(found.get(text)).hasSameSizeAs(expected).isNotEmpty();
      for (int i = 0; i < expected.size(); i++) {
        Config reference = Config.of("", (Map<?, ?>) expected.get(i));
        Entity entity = found.get(text).get(i);
        assertThat(entity.label()).isEqualTo(reference.string("entity_group"));
        assertThat(entity.start()).isEqualTo(reference.integer("start"));
        assertThat(entity.end()).isEqualTo(reference.integer("end"));
        assertThat(entity.score()).isCloseTo(reference.number("score", -1), within(1e-5));
      }
    }
    assertThat(classifier.classify("")).isEmpty();
    assertThat(classifier.tag(List.of())).isEmpty();
    assertThat(classifier.tag(List.of("a", "", "b")).get(1)).isEqualTo(new Prediction("O", 0));
  }

  @Test
  void aWordOfALongTextIsTaggedWithContextOnBothSides() {
    Random random = new Random(2);
    List<String> words =
        IntStream.range(0, 60).mapToObj(_ -> "" + (char) random.nextInt('a', 'z')).toList();
    List<Prediction> tags = classifier.tag(words);

    // Windows of 22 words start every 16, and their outer 3 words are only context.
    for (int word = 0; word < words.size(); word++) {
      int start = Math.max(0, word - 3) / 16 * 16;
      Prediction expected =
          classifier.tag(words.subList(start, Math.min(60, start + 22))).get(word - start);
      assertThat(tags.get(word).label()).isEqualTo(expected.label());
      assertThat(tags.get(word).score()).isCloseTo(expected.score(), within(1e-5));
    }
  }

  @Test
  void entitiesAreWholeWordsAcrossWindowsAndSurviveSaving(@TempDir Path folder) {
    TokenClassifier.withNewHead(files("plain"), List.of("B-WORD")).save(folder);
    TokenClassifier everyWord = TokenClassifier.load(ModelFiles.of(folder));
    Random random = new Random(3);
    for (int count = 0; count < 30; count += 7) {
      List<String> words =
          IntStream.range(0, count)
              .mapToObj(_ -> (random.nextInt(4) == 0 ? "🐈" : "z").repeat(random.nextInt(1, 40)))
              .toList();
      String text = " " + String.join(" \n", words);
      List<Entity> entities = everyWord.classify(text);
      assertThat(entities.stream().map(Entity::text)).containsExactlyElementsOf(words);
      assertThat(entities).allMatch(e -> text.substring(e.start(), e.end()).equals(e.text()));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "B-X I-X B-X O I-X B-Y, X:a b|X:c|X:e|Y:f",
    "I-X I-X B-X I-Y O O, X:a b|X:c|Y:d",
    "S-X B-X I-X E-X I-X S-X, X:a|X:b c d|X:e|X:f",
    "U-X U-X B_X L_X L-X O, X:a|X:b|X:c d|X:e",
    "LOC LOC O LOC ORG IN, LOC:a b|LOC:d|ORG:e|IN:f"
  })
  void groupsEveryScheme(String tags, String expected) {
    EntityGrouper grouper = new EntityGrouper(" a b c d e f");
    String[] labels = tags.split(" ", -1);
    for (int word = 0; word < labels.length; word++) {
      grouper.add(new Prediction(labels[word], 1), 2 * word, 2 * word + 2);
    }
    assertThat(
            grouper.finish().stream()
                .map(entity -> entity.label() + ":" + entity.text())
                .collect(Collectors.joining("|")))
        .isEqualTo(expected);
  }
}
