package dev.cortado.examples.language;

import static dev.cortado.examples.language.Vocabulary.wordsOf;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/**
 * Makes up sentences such as "the old bakers near one tower paint the gate and sell some clocks".
 * Each verb agrees with the subject, however far back that is, so a model needs a memory.
 */
final class Grammar {
  private static final List<String> ADJECTIVES = wordsOf("old young tall quiet clever tired");
  private static final List<String> PEOPLE = wordsOf("baker sailor farmer doctor singer miller");
  private static final List<String> PREPOSITIONS = wordsOf("near behind under beside");
  private static final List<String> PLACES = wordsOf("tower river bridge market garden");
  private static final List<String> VERBS = wordsOf("paint sell mend find hide want");
  private static final List<String> THINGS = wordsOf("gate clock boat lamp wheel basket");

  private final RandomGenerator random;

  Grammar(long seed) {
    random = new SplittableRandom(seed);
  }

  /** Returns the words of so many sentences, each of which ends its line. */
  List<String> sentences(int count) {
    List<String> text = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      boolean plural = happens(0.5);
      addNoun(text, PEOPLE, plural);
      while (happens(0.4)) {
        text.add(oneOf(PREPOSITIONS));
        addNoun(text, PLACES, happens(0.5));
      }
      addAction(text, plural);
      while (happens(0.3)) {
        text.add("and");
        addAction(text, plural);
      }
      text.add(Vocabulary.END);
    }
    return text;
  }

  private void addAction(List<String> text, boolean plural) {
    text.add(oneOf(VERBS) + (plural ? "" : "s"));
    addNoun(text, THINGS, happens(0.5));
  }

  private void addNoun(List<String> text, List<String> nouns, boolean plural) {
    text.add(oneOf(List.of("the", plural ? "some" : "one")));
    if (happens(0.3)) {
      text.add(oneOf(ADJECTIVES));
    }
    text.add(oneOf(nouns) + (plural ? "s" : ""));
  }

  private boolean happens(double chance) {
    return random.nextDouble() < chance;
  }

  private String oneOf(List<String> words) {
    return words.get(random.nextInt(words.size()));
  }
}
