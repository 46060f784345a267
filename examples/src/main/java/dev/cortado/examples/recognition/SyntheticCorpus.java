package dev.cortado.examples.recognition;

import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.Sample;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/** Makes up a corpus in which no text occurs twice. */
public final class SyntheticCorpus {
  private SyntheticCorpus() {}

  /**
   * Generates {@code count} training samples and an eighth as many for testing.
   *
   * @param make renders or speaks a sample, from its name and its text
   */
  public static Corpus of(
      int count, Supplier<String> randomText, BiFunction<String, String, Sample> make) {
    Set<String> texts = new LinkedHashSet<>();
    while (texts.size() < count + Math.ceilDiv(count, 8)) {
      texts.add(randomText.get());
    }
    List<Sample> all = new ArrayList<>();
    for (String text : texts) {
      all.add(make.apply("sample " + (all.size() + 1), text));
    }
    return Corpus.of(all.subList(0, count), List.of(), all.subList(count, all.size()));
  }
}
