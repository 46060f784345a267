package dev.cortado.examples.recognition;

import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.Options;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.Decoding;
import dev.cortado.models.recognition.Evaluation;
import dev.cortado.models.recognition.Recognizer;
import dev.cortado.models.recognition.Sample;
import dev.cortado.models.recognition.SpeechRecognizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;

/** Scores a saved model on a test set. */
public final class Scoring {
  private Scoring() {}

  /** Prints the error rates. An unreadable file is named and skipped, and the run then fails. */
  public static void print(Options options, Recognizer model, Corpus set, List<String> leftOut) {
    leftOut.forEach(reason -> options.stderr().println("left out: " + Commands.oneLine(reason)));
    boolean isCtc = !(model instanceof SpeechRecognizer speech) || speech.isCtc();
    Corpus corpus = isCtc ? inCaseOf(model, set, options) : set;
    List<Sample> read = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    try {
      options.forEach(
          corpus.test(),
          Sample::name,
          sample -> {
            texts.add(model.recognize(sample).text());
            read.add(sample);
          });
    } finally {
      if (!read.isEmpty()) {
        Evaluation test = Evaluation.of(read, texts);
        options.stdout().printf(Locale.ROOT, "%,d test samples%n", read.size());
        if (isCtc) {
          options.stdout().println("greedy " + greedy(model, test));
        }
        options.stdout().println("test " + test);
      }
    }
  }

  /** Returns what greedy decoding gives on the samples of a model's evaluation. */
  static Evaluation greedy(Recognizer model, Evaluation test) {
    return model.decoding().isGreedy()
        ? test
        : Evaluation.of(model.withDecoding(Decoding.greedy()), test.samples());
  }

  /**
   * Converts texts that are all in one case, if the model has only the other. wav2vec2 writes
   * capitals, and would otherwise get every letter wrong, or learn each again as a new class.
   */
  static Corpus inCaseOf(Recognizer model, Corpus corpus, Options options) {
    String known = model.alphabet().toString();
    String given = corpus.all().stream().map(Sample::text).collect(Collectors.joining());
    boolean toUpper =
        isOnly(known, Character::isUpperCase) && isOnly(given, Character::isLowerCase);
    boolean toLower =
        isOnly(known, Character::isLowerCase) && isOnly(given, Character::isUpperCase);
    if (!toUpper && !toLower) {
      return corpus;
    }
    options
        .stderr()
        .printf("the texts are put in %s case, as the model writes%n", toUpper ? "upper" : "lower");
    return corpus.withTexts(
        text -> toUpper ? text.toUpperCase(Locale.ROOT) : text.toLowerCase(Locale.ROOT));
  }

  private static boolean isOnly(String text, IntPredicate inCase) {
    int[] cased =
        text.codePoints()
            .filter(c -> Character.isUpperCase(c) || Character.isLowerCase(c))
            .toArray();
    return cased.length > 0 && Arrays.stream(cased).allMatch(inCase);
  }
}
