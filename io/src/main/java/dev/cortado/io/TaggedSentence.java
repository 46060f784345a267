package dev.cortado.io;

import dev.cortado.internal.check.Arguments;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The words of a sentence, each with a label. It is immutable. */
public final class TaggedSentence {
  private static final String OWNER = "TaggedSentence";

  private final List<String> words;
  private final List<String> labels;

  /** Creates a sentence from as many labels as words. */
  public TaggedSentence(List<String> words, List<String> labels) {
    this.words = List.copyOf(Arguments.noNulls(OWNER, "words", words));
    this.labels = List.copyOf(Arguments.noNulls(OWNER, "labels", labels));
    if (labels.size() != words.size()) {
      throw Arguments.invalid(
          OWNER, "the number of labels", labels.size(), words.size() + ", one for each word");
    }
  }

  /** Returns the distinct labels of some sentences, sorted. */
  public static List<String> labelsOf(List<TaggedSentence> sentences) {
    return Arguments.noNulls(OWNER + ".labelsOf", "sentences", sentences).stream()
        .flatMap(sentence -> sentence.labels.stream())
        .distinct()
        .sorted()
        .toList();
  }

  /** Returns the words, in order. */
  public List<String> words() {
    return words;
  }

  /** Returns each word's label. */
  public List<String> labels() {
    return labels;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TaggedSentence that
        && words.equals(that.words)
        && labels.equals(that.labels);
  }

  @Override
  public int hashCode() {
    return 31 * words.hashCode() + labels.hashCode();
  }

  /** Returns the words with their labels, such as {@code in/O Paris/B-LOC}. */
  @Override
  public String toString() {
    return IntStream.range(0, words.size())
        .mapToObj(i -> words.get(i) + "/" + labels.get(i))
        .collect(Collectors.joining(" "));
  }
}
