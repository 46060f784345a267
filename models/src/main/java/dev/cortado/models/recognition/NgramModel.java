package dev.cortado.models.recognition;

import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.decoding.WordBreaks;
import dev.cortado.models.internal.ngram.ArpaReader;
import dev.cortado.models.internal.ngram.ArpaWriter;
import dev.cortado.models.internal.ngram.KneserNey;
import dev.cortado.models.internal.ngram.NgramTables;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * A back-off n-gram language model, for a {@link Decoding}. Scores are logarithms to base 10, as in
 * ARPA files and KenLM. Immutable, and safe for many threads.
 *
 * {@snippet :
 * NgramModel model = NgramModel.estimate(Texts.read(corpus).lines().toList(), 3);
 * model.write(Path.of("3-gram.arpa.gz"));
 * }
 */
public final class NgramModel {
  private static final String OWNER = "NgramModel";

  private final NgramTables tables;

  /** Whether its words are those that {@link #estimate} would have split a text into. */
  private final boolean splitsLetters;

  private NgramModel(NgramTables tables) {
    this.tables = tables;
    splitsLetters = words().stream().allMatch(word -> WordBreaks.split(word).size() == 1);
  }

  /** Reads an ARPA file, plain or gzipped. An error in it is reported with its line. */
  public static NgramModel read(Path file) {
    Arguments.notNull("NgramModel.read", "file", file);
    try {
      return new NgramModel(ArpaReader.read(file));
    } catch (IOException e) {
      throw FileErrors.cannot("read a language model from " + file, e);
    }
  }

  /**
   * Estimates an interpolated modified Kneser-Ney model. Words end at white space, and each letter
   * of a script without spaces, such as Chinese, is a word. Blank sentences are skipped.
   *
   * @param order the length of the longest n-grams, from 1 to 32; 3 or 4 is usual
   */
  public static NgramModel estimate(Iterable<String> sentences, int order) {
    KneserNey estimator = estimator(sentences, order);
    for (String sentence : sentences) {
      String text = Arguments.notNull(OWNER, "a sentence", sentence).replace("\uFEFF", "");
      text.lines().map(WordBreaks::split).forEach(estimator::add);
    }
    return new NgramModel(estimator.estimate(order));
  }

  /** Like {@link #estimate}, for sentences that the caller has split into words. */
  public static NgramModel estimateFromWords(Iterable<List<String>> sentences, int order) {
    KneserNey estimator = estimator(sentences, order);
    for (List<String> words : sentences) {
      for (String word : Arguments.noNulls(OWNER, "a sentence", words)) {
        if (!WordBreaks.splitAtSpaces(word).equals(List.of(word))) {
          throw Arguments.invalid(OWNER, "a word", FileErrors.quote(word), "text without spaces");
        }
      }
      estimator.add(words);
    }
    return new NgramModel(estimator.estimate(order));
  }

  private static KneserNey estimator(Iterable<?> sentences, int order) {
    Arguments.notNull(OWNER, "sentences", sentences);
    if (order < 1 || order > NgramTables.MAX_ORDER) {
      throw Arguments.invalid(OWNER, "order", order, "1 to " + NgramTables.MAX_ORDER);
    }
    return new KneserNey();
  }

  /** Writes an ARPA file atomically, gzipped if its name ends in ".gz". */
  public void write(Path file) {
    Arguments.notNull("NgramModel.write", "file", file);
    boolean gzip = file.toString().toLowerCase(Locale.ROOT).endsWith(".gz");
    try {
      AtomicFile.write(file, out -> ArpaWriter.write(tables, out, gzip));
    } catch (IOException e) {
      throw FileErrors.cannot("write the language model to " + file, e);
    }
  }

  /** Returns the length of the longest n-grams. */
  public int order() {
    return tables.order();
  }

  /** Returns the vocabulary, without the markers of sentences and of the unknown word. */
  public List<String> words() {
    return IntStream.range(0, tables.count(1))
        .filter(id -> !tables.isMarker(id))
        .mapToObj(tables::word)
        .toList();
  }

  /** Returns the log10 probability of a whole sentence, with its end. Case matters here. */
  public double score(String sentence) {
    int[] state = tables.sentenceStart();
    double score = 0;
    for (String word : split(sentence)) {
      score += tables.score(state, tables.id(word), state);
    }
    return score + tables.score(state, tables.sentenceEnd(), state);
  }

  /**
   * Returns the log10 probability of a word after others. A sentence starts with {@code <s>} and
   * ends with {@code </s>}.
   */
  public double score(List<String> history, String word) {
    Arguments.noNulls(OWNER, "history", history);
    Arguments.notNull(OWNER, "word", word);
    int[] state = tables.emptyState();
    for (String earlier : history.subList(Math.max(0, history.size() - order()), history.size())) {
      tables.score(state, tables.id(earlier), state);
    }
    return tables.score(state, tables.id(word), state);
  }

  /** Returns the perplexity per word, counting unknown words and ends. Skips blank sentences. */
  public double perplexity(Iterable<String> sentences) {
    double score = 0;
    long count = 0;
    for (String sentence : Arguments.notNull(OWNER, "sentences", sentences)) {
      int words = split(sentence).size();
      score += words == 0 ? 0 : score(sentence);
      count += words == 0 ? 0 : words + 1;
    }
    Arguments.atLeast("NgramModel.perplexity", "the number of words", count, 1);
    return Math.pow(10, -score / count);
  }

  /** Returns the number of n-grams of each order. */
  @Override
  public String toString() {
    return "NgramModel" + IntStream.rangeClosed(1, order()).mapToObj(tables::count).toList();
  }

  NgramTables tables() {
    return tables;
  }

  private List<String> split(String sentence) {
    Arguments.notNull(OWNER, "sentence", sentence);
    List<String> words =
        new ArrayList<>(
            splitsLetters ? WordBreaks.split(sentence) : WordBreaks.splitAtSpaces(sentence));
    // A text may come with its markers, which must not count twice.
    words.removeIf(word -> word.equalsIgnoreCase("<s>") || word.equalsIgnoreCase("</s>"));
    return words;
  }
}
