package dev.cortado.models.recognition;

import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.metrics.ErrorRate;
import java.util.List;
import java.util.Locale;

/**
 * A recognizer's text for each of some samples, and its error rates. Texts are compared as they
 * are, with their case and punctuation. It is immutable.
 */
public final class Evaluation {
  private static final String NAME = "Evaluation.of";

  private final List<Sample> samples;
  private final List<String> texts;
  private final ErrorRate characters = ErrorRate.characters();
  private final ErrorRate words = ErrorRate.words();

  private Evaluation(List<Sample> samples, List<String> texts) {
    Arguments.atLeast(NAME, "the number of samples", samples.size(), 1);
    Arguments.require(
        texts.size() == samples.size(),
        NAME,
        "the number of texts",
        texts.size(),
        "that of the samples, " + samples.size());
    this.samples = List.copyOf(samples);
    this.texts = List.copyOf(texts);
    for (int i = 0; i < texts.size(); i++) {
      characters.add(texts.get(i), samples.get(i).text());
      words.add(texts.get(i), samples.get(i).text());
    }
  }

  /** Recognizes each sample, just as a service would. */
  public static Evaluation of(Recognizer recognizer, List<Sample> samples) {
    Arguments.notNull(NAME, "recognizer", recognizer);
    Arguments.noNulls(NAME, "samples", samples);
    return of(samples, samples.stream().map(s -> recognizer.recognize(s).text()).toList());
  }

  /** Scores texts that were made elsewhere, one for each sample. */
  public static Evaluation of(List<Sample> samples, List<String> texts) {
    return new Evaluation(
        Arguments.noNulls(NAME, "samples", samples), Arguments.noNulls(NAME, "texts", texts));
  }

  /** Returns the samples. */
  public List<Sample> samples() {
    return samples;
  }

  /** Returns the recognizer's text for each sample. */
  public List<String> texts() {
    return texts;
  }

  /** Returns the CER: the edits of characters over the characters of all the true texts. */
  public double characterErrorRate() {
    return characters.value();
  }

  /** Returns the WER: the edits of words over the words of all the true texts. */
  public double wordErrorRate() {
    return words.value();
  }

  /** Returns both rates, in the form "CER 5.7% WER 12.2%". */
  @Override
  public String toString() {
    return String.format(
        Locale.ROOT, "CER %.1f%% WER %.1f%%", 100 * characterErrorRate(), 100 * wordErrorRate());
  }
}
