package dev.cortado.examples.language;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.io.Texts;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The words that a model knows, each with its index. */
public final class Vocabulary {
  /** The word that ends each line. */
  static final String END = "<eos>";

  /** The word that stands for all that are not in the vocabulary. */
  private static final String UNKNOWN = "<unk>";

  private static final List<String> MARKS = List.of(END, UNKNOWN);

  private final List<String> words;
  private final Map<String, Integer> indices = new HashMap<>();

  private Vocabulary(List<String> words) {
    this.words = words;
    for (int i = 0; i < words.size(); i++) {
      indices.putIfAbsent(words.get(i), i);
    }
    if (!indices.keySet().containsAll(MARKS)) {
      throw new CortadoException("the vocabulary must hold " + END + " and " + UNKNOWN);
    }
  }

  /** Takes the two marks and then the text's commonest words, up to this many in all. */
  static Vocabulary ofCommonest(List<String> text, int limit) {
    Map<String, Integer> counts = new TreeMap<>();
    text.forEach(word -> counts.merge(word, 1, Integer::sum));
    MARKS.forEach(counts::remove);
    Stream<String> commonest =
        counts.entrySet().stream()
            .sorted(Map.Entry.comparingByValue(Comparator.reverseOrder()))
            .map(Map.Entry::getKey);
    return new Vocabulary(Stream.concat(MARKS.stream(), commonest).limit(limit).toList());
  }

  /** Reads what {@link #toString} wrote, in its order. */
  public static Vocabulary parse(String words) {
    return new Vocabulary(wordsOf(words));
  }

  /** Cuts a line at its white space. */
  static List<String> wordsOf(String line) {
    String spaced = Texts.normalize(line);
    return spaced.isEmpty() ? List.of() : List.of(spaced.split(" ", -1));
  }

  /** Returns the number of words. */
  public int size() {
    return words.size();
  }

  /**
   * Returns an int64 vector of the words' indices. The end of a line comes first, so that every
   * word has one before it to be predicted from.
   */
  NDArray encode(List<String> text) {
    int unknown = Objects.requireNonNull(indices.get(UNKNOWN));
    return NDArray.of(
        Stream.concat(Stream.of(END), text.stream())
            .mapToLong(word -> indices.getOrDefault(word, unknown))
            .toArray());
  }

  boolean contains(String word) {
    return indices.containsKey(word);
  }

  String word(int index) {
    return words.get(index);
  }

  /** Returns the words in order, with spaces between them. */
  @Override
  public String toString() {
    return String.join(" ", words);
  }
}
