package dev.cortado.examples.language;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.examples.data.Folders;
import dev.cortado.examples.run.Checksum;
import dev.cortado.io.Texts;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.LongStream;

/** Three texts, each {@linkplain Vocabulary#encode encoded} with the words of the first. */
public record TextCorpus(
    Vocabulary vocabulary, NDArray training, NDArray validation, NDArray test) {
  private static final int MOST_WORDS = 10_000;
  private static final int PARTS = 20;

  /** Makes up a text of so many sentences, and splits it as a file is split. */
  public static TextCorpus generate(int sentences, long seed) {
    return split(new Grammar(seed).sentences(sentences));
  }

  /**
   * Reads a folder with a file for each of the three texts, or one file. Of that, the last
   * twentieth is for testing and the twentieth before it for validation.
   */
  public static TextCorpus read(Path path) {
    if (Files.isDirectory(path)) {
      return of(part(path, "train"), part(path, "valid"), part(path, "test"));
    }
    List<String> text = readWords(path);
    if (text.size() < PARTS) {
      throw new CortadoException(
          "%s has %s words and line ends, but it takes %s to hold some out"
              .formatted(path, text.size(), PARTS));
    }
    return split(text);
  }

  private static List<String> part(Path folder, String name) {
    String pattern = "(.*[._ -])?" + name + "(ing|ation)?([._ -].*)?";
    return readWords(Folders.onlyFileNamed(folder, pattern, name + ".txt"));
  }

  private static List<String> readWords(Path file) {
    List<String> text = new ArrayList<>();
    for (String line : Texts.read(file).lines().toList()) {
      List<String> words = Vocabulary.wordsOf(line);
      if (!words.isEmpty()) {
        text.addAll(words);
        text.add(Vocabulary.END);
      }
    }
    if (text.isEmpty()) {
      throw new CortadoException(file + " holds no words");
    }
    return text;
  }

  private static TextCorpus split(List<String> text) {
    int test = text.size() - text.size() / PARTS;
    int validation = test - text.size() / PARTS;
    return of(
        text.subList(0, validation),
        text.subList(validation, test),
        text.subList(test, text.size()));
  }

  private static TextCorpus of(List<String> training, List<String> validation, List<String> test) {
    Vocabulary words = Vocabulary.ofCommonest(training, MOST_WORDS);
    return new TextCorpus(
        words, words.encode(training), words.encode(validation), words.encode(test));
  }

  /**
   * Returns a baseline: the test perplexity of guessing each word by its count in the training
   * text, plus 1.
   */
  public double unigramPerplexity() {
    double[] counts = new double[vocabulary.size()];
    Arrays.fill(counts, 1);
    words(training).forEach(word -> counts[(int) word]++);
    double total = Arrays.stream(counts).sum();
    return Math.exp(
        words(test).mapToDouble(w -> Math.log(total / counts[(int) w])).average().orElseThrow());
  }

  private static LongStream words(NDArray text) {
    return LongStream.of(text.toLongArray()).skip(1);
  }

  /** Returns the sizes, in words. */
  public String summary() {
    return String.format(
        Locale.ROOT,
        "%,d training, %,d validation and %,d test words; %,d in the vocabulary",
        training.size() - 1,
        validation.size() - 1,
        test.size() - 1,
        vocabulary.size());
  }

  /** Returns words that tell this corpus from any other. */
  public String fingerprint() {
    return "%s training words, %s"
        .formatted(training.size() - 1, new Checksum().add(training).add(validation).add(test));
  }
}
