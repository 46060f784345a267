package dev.cortado.examples.tuning;

import dev.cortado.io.TaggedSentence;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * Sentences about people, places and firms. No name or pattern of the validation set occurs in
 * training, so a model has to draw on what it learned before.
 */
final class SyntheticSentences {
  private static final List<String> PATTERNS =
      listOf(
          """
          PER moved to LOC last year, ORG hired PER in March, we met PER and PER in LOC,
          have you heard about ORG ?, PER left ORG for ORG, have you heard about LOC ?,
          the train from LOC to LOC was late, ORG opened an office in LOC, nobody likes PER,
          have you heard about PER ?, nobody likes LOC, nothing happened today, nobody likes ORG,
          PER bought shares of ORG, it rained all week in LOC, the meeting was moved to Friday,
          PER flew from LOC to visit ORG, yesterday PER wrote a book about LOC,
          LOC is where PER first worked for ORG, a report on ORG and PER came out today""");

  private static final Map<String, List<String>> NAMES =
      Map.of(
          "PER",
          listOf(
              """
              Maria, John Smith, Ahmed, Laura Jones, Peter, Yuki Tanaka, Olga, David Miller, Priya,
              Carlos Garcia, Emma, Thomas Weber, Sarah, Michael Brown, Ivan, Anna Rossi, Daniel,
              Julia Wilson, Fatima, Robert Chen"""),
          "LOC",
          listOf(
              """
              Paris, New York, Kenya, Tokyo, South Africa, Berlin, Peru, Buenos Aires, Canada, Cairo,
              Hong Kong, Norway, Madrid, Los Angeles, India, Sydney, New Zealand, Lisbon, Vietnam,
              San Diego"""),
          "ORG",
          listOf(
              """
              Siemens, General Motors, Toyota, Microsoft, Deutsche Bank, Nokia, Boeing, Red Cross,
              Samsung, Intel, British Airways, Nestle, Sony, Goldman Sachs, Airbus, IBM,
              General Electric, Honda, Google, Philips"""));

  private SyntheticSentences() {}

  static Split<TaggedSentence> generate(long seed) {
    Random random = new Random(seed);
    return new Split<>(
        sentences(480, false, random),
        sentences(120, true, random),
        "synthetic, with other names and patterns");
  }

  private static List<TaggedSentence> sentences(int count, boolean heldOut, Random random) {
    List<TaggedSentence> sentences = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      List<String> words = new ArrayList<>();
      List<String> labels = new ArrayList<>();
      for (String slot : pick(PATTERNS, heldOut, random).split(" ", -1)) {
        List<String> names = NAMES.get(slot);
        String prefix = "B-";
        for (String word : (names == null ? slot : pick(names, heldOut, random)).split(" ", -1)) {
          words.add(word);
          labels.add(names == null ? "O" : prefix + slot);
          prefix = "I-";
        }
      }
      sentences.add(new TaggedSentence(words, labels));
    }
    return sentences;
  }

  /** The last fifth of each list is for validation. */
  private static String pick(List<String> items, boolean heldOut, Random random) {
    int boundary = items.size() * 4 / 5;
    return items.get(heldOut ? random.nextInt(boundary, items.size()) : random.nextInt(boundary));
  }

  private static List<String> listOf(String text) {
    return List.of(text.split(",\\s", -1));
  }
}
