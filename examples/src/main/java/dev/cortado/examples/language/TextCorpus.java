package dev.cortado.examples.language;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.examples.run.Checksum;
import dev.cortado.io.Texts;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * Three texts, each {@linkplain Vocabulary#encode encoded} with the words of the first.
 *
 * @param unknownShare the share of the test text's words that the vocabulary lacks
 * @param leftOut one sentence for each file that is not used
 */
public record TextCorpus(
    Vocabulary vocabulary,
    NDArray training,
    NDArray validation,
    NDArray test,
    double unknownShare,
    List<String> leftOut) {
  private static final double USUAL_UNKNOWN_SHARE = 0.25;
  private static final int MOST_WORDS = 10_000;
  private static final int PARTS = 20;

  /** Makes up a text of so many sentences, and splits it as a file is split. */
  public static TextCorpus generate(int sentences, long seed) {
    return split(new Grammar(seed).sentences(sentences), List.of(), List.of(), List.of());
  }

  /** Like {@link #read(Path, Charset)}, for UTF-8. */
  public static TextCorpus read(Path path) {
    return read(path, StandardCharsets.UTF_8);
  }

  /**
   * Reads a folder with a file or a folder for each of the three texts, or one file. A test or
   * validation text that is not given is a twentieth from the end of the training text.
   */
  public static TextCorpus read(Path path, Charset charset) {
    TextFiles files =
        Files.isDirectory(path)
            ? TextFiles.in(path)
            : new TextFiles(List.of(path), List.of(), List.of(), List.of());
    List<String> text = readWords(files.training(), charset);
    if (text.size() < PARTS && (files.validation().isEmpty() || files.test().isEmpty())) {
      throw new CortadoException(
          "%s has %s words and line ends, but it takes %s to hold some out"
              .formatted(path, text.size(), PARTS));
    }
    return split(
        text,
        readWords(files.validation(), charset),
        readWords(files.test(), charset),
        files.leftOut());
  }

  private static List<String> readWords(List<Path> files, Charset charset) {
    List<String> text = new ArrayList<>();
    // One string for each distinct word keeps a long text within the heap.
    Map<String, String> distinct = new HashMap<>();
    for (Path file : files) {
      Texts.read(file, charset)
          .lines()
          .map(Vocabulary::wordsOf)
          .filter(words -> !words.isEmpty())
          .forEach(
              words -> {
                words.forEach(word -> text.add(distinct.computeIfAbsent(word, same -> same)));
                text.add(Vocabulary.END);
              });
    }
    if (text.isEmpty() && !files.isEmpty()) {
      throw new CortadoException(files.getFirst() + " holds no words");
    }
    return text;
  }

  private static TextCorpus split(
      List<String> text,
      List<String> givenValidation,
      List<String> givenTest,
      List<String> leftOut) {
    int part = text.size() / PARTS;
    int testStart = text.size() - (givenTest.isEmpty() ? part : 0);
    int validationStart = testStart - (givenValidation.isEmpty() ? part : 0);
    List<String> training = text.subList(0, validationStart);
    List<String> validation =
        givenValidation.isEmpty() ? text.subList(validationStart, testStart) : givenValidation;
    List<String> test = givenTest.isEmpty() ? text.subList(testStart, text.size()) : givenTest;
    Vocabulary words = Vocabulary.ofCommonest(training, MOST_WORDS);
    double unknownShare =
        test.stream()
            .filter(word -> !word.equals(Vocabulary.END))
            .mapToInt(word -> words.contains(word) ? 0 : 1)
            .average()
            .orElse(0);
    return new TextCorpus(
        words,
        words.encode(training),
        words.encode(validation),
        words.encode(test),
        unknownShare,
        leftOut);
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

  /** Returns the sizes in words, and a warning if so many are unknown that guessing is easy. */
  public String summary() {
    String warning =
        "; warning: %d%% of the test words are <unk>, which flatters the perplexity (words are cut at white space only)";
    return String.format(
        Locale.ROOT,
        "%,d training, %,d validation and %,d test words; %,d in the vocabulary"
            + (unknownShare > USUAL_UNKNOWN_SHARE ? warning : ""),
        training.size() - 1,
        validation.size() - 1,
        test.size() - 1,
        vocabulary.size(),
        Math.round(100 * unknownShare));
  }

  /** Returns words that tell this corpus from any other. */
  public String fingerprint() {
    return "%s training words, %s"
        .formatted(training.size() - 1, new Checksum().add(training).add(validation).add(test));
  }
}
