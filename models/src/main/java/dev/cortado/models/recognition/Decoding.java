package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Texts;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.decoding.CtcSearch;
import dev.cortado.models.internal.decoding.WordBreaks;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * How a recognizer turns its network's outputs into text. Any option makes it a beam search.
 * Immutable, and safe for many threads.
 *
 * {@snippet :
 * Decoding decoding =
 *     Decoding.beamSearch()
 *         .withLanguageModel(NgramModel.read(Path.of("3-gram.arpa.gz")))
 *         .withAlternatives(4);
 * Transcript heard = recognizer.withDecoding(decoding).transcribe(audio, List.of("Cortado"));
 * }
 *
 * <p>A text's score is the natural logarithm of its probability under the network, plus that under
 * the language model times its weight, plus the bonuses of its words and hotwords.
 */
public final class Decoding {
  private static final String OWNER = "Decoding";
  private static final int MAX_WIDTH = 100_000;

  /** Greater weights would leave the network no say. */
  private static final double MAX_WEIGHT = 20;

  private final DecodingOptions options;

  private Decoding(DecodingOptions options) {
    this.options = options;
  }

  /** Returns the decoding that takes each frame's most likely class. */
  public static Decoding greedy() {
    return new Decoding(new DecodingOptions());
  }

  /** Returns a beam search of the default width, 64. */
  public static Decoding beamSearch() {
    return beamSearch(DecodingOptions.DEFAULT_WIDTH);
  }

  /** Returns a beam search that keeps up to {@code width} hypotheses. */
  public static Decoding beamSearch(int width) {
    return greedy().withBeamWidth(width);
  }

  /** Returns the decoding saved with a model, or the greedy one if there is none. */
  public static Decoding load(ModelFiles files) {
    return DecodingFiles.read(Arguments.notNull("Decoding.load", "files", files));
  }

  /** Returns a copy that keeps up to this many hypotheses, from 1 to 100,000. */
  public Decoding withBeamWidth(int width) {
    inRange("the beam width", width, 1, MAX_WIDTH);
    return with(copy -> copy.width = width);
  }

  /**
   * Returns a copy that gives up to this many transcripts besides the best. The beam widens to 4
   * for each transcript if it is narrower.
   */
  public Decoding withAlternatives(int count) {
    inRange("the number of alternatives", count, 0, 1000);
    return with(copy -> copy.alternatives = count);
  }

  /** Returns a copy with a language model, whose words are matched to the alphabet's case. */
  public Decoding withLanguageModel(NgramModel model) {
    Arguments.notNull(OWNER, "model", model);
    return with(copy -> copy.setVocabulary(model, copy.wordList));
  }

  /** Returns a copy with this weight of the language model, from 0 to 20. The default is 0.5. */
  public Decoding withLanguageModelWeight(double weight) {
    inRange("the language model's weight", weight, 0, MAX_WEIGHT);
    return with(copy -> copy.weight = weight);
  }

  /**
   * Returns a copy that adds this to the score for each word, from -20 to 20, to offset the
   * language model's preference for few words. The default is 1. It needs a language model.
   */
  public Decoding withWordBonus(double bonus) {
    inRange("the word bonus", bonus, -MAX_WEIGHT, MAX_WEIGHT);
    return with(copy -> copy.wordBonus = bonus);
  }

  /**
   * Returns a copy in which each letter of an unknown word lowers the language model's natural
   * log-probability by this much, from 0 to 20. The default is 2.
   */
  public Decoding withUnknownWordPenalty(double perLetter) {
    inRange("the penalty of unknown words", perLetter, 0, MAX_WEIGHT);
    return with(copy -> copy.unknownPenalty = perLetter);
  }

  /**
   * Returns a copy that gives only these words and the hotwords, in the alphabet's case and with
   * any punctuation around them. An entry with spaces counts as its words.
   */
  public Decoding withWordList(Collection<String> words) {
    List<String> list =
        Arguments.noNulls(OWNER, "words", words).stream()
            .flatMap(entry -> WordBreaks.splitAtSpaces(cleaned(entry)).stream())
            .distinct()
            .toList();
    Arguments.atLeast(OWNER, "the number of words in the word list", list.size(), 1);
    return with(copy -> copy.setVocabulary(copy.model, list));
  }

  /**
   * Returns a copy that favors these words and phrases, in place of any earlier ones. They are
   * matched to the alphabet's case, and blank ones are skipped. A recognizer refuses those that it
   * cannot spell, by name; {@link Alphabet#canSpell} finds them beforehand.
   */
  public Decoding withHotwords(Collection<String> phrases) {
    List<String> list =
        Arguments.noNulls(OWNER, "hotwords", phrases).stream()
            .map(Decoding::cleaned)
            .filter(phrase -> !phrase.isEmpty())
            .distinct()
            .toList();
    return with(copy -> copy.hotwords = list);
  }

  /**
   * Returns a copy in which a hotword adds this to the score for each of its first 10 letters, from
   * 0 to 10. The default is 2. In a list of N hotwords, the first ln(N) / 2 letters add nothing.
   */
  public Decoding withHotwordBoost(double perLetter) {
    inRange("the hotword boost", perLetter, 0, DecodingOptions.MAX_BOOST);
    return with(copy -> copy.boost = perLetter);
  }

  /** Returns a copy that adds a scorer's opinion. Such a decoding cannot be saved. */
  public Decoding withScorer(WordScorer scorer) {
    Arguments.notNull(OWNER, "scorer", scorer);
    return with(copy -> copy.scorer = scorer);
  }

  /** Returns whether this takes each frame's most likely class. */
  public boolean isGreedy() {
    return options.isGreedy();
  }

  /** Returns the most hypotheses that are kept, which is 1 if this is greedy. */
  public int beamWidth() {
    return options.effectiveWidth();
  }

  /** Returns the most transcripts that are given besides the best. */
  public int alternatives() {
    return options.alternatives;
  }

  /** Returns the language model, if there is one. */
  public Optional<NgramModel> languageModel() {
    return Optional.ofNullable(options.model);
  }

  /** Returns the weight of the language model. */
  public double languageModelWeight() {
    return options.weight;
  }

  /** Returns what each word adds to the score if there is a language model. */
  public double wordBonus() {
    return options.wordBonus;
  }

  /** Returns the penalty for each letter of a word that the language model lacks. */
  public double unknownWordPenalty() {
    return options.unknownPenalty;
  }

  /** Returns the words that are allowed, or an empty list if all are. */
  public List<String> wordList() {
    return options.wordList;
  }

  /** Returns the words and phrases that are favored. */
  public List<String> hotwords() {
    return options.hotwords;
  }

  /** Returns what each letter of a hotword adds to the score. */
  public double hotwordBoost() {
    return options.boost;
  }

  /**
   * Decodes any CTC network's logits or log-probabilities, of shape (frames, classes). The words'
   * places are in frames.
   */
  public Transcript decode(Alphabet alphabet, NDArray logits) {
    Arguments.notNull("Decoding.decode", "alphabet", alphabet);
    Arguments.notNull("Decoding.decode", "logits", logits);
    double frames = logits.rank() == 0 ? 0 : logits.size(0);
    return new CtcTranscriber(alphabet, this).decode(logits, 1, frames, List.of());
  }

  /**
   * Returns a copy with the weights that make the fewest word errors on a validation set: those of
   * the language model, and the boost if there are hotwords. It decodes the set about 60 times, on
   * all cores, and keeps the present weights unless others are better.
   *
   * @param logits the network's output for each sample, of shape (frames, classes)
   * @param references each sample's true text, in any case
   */
  public Decoding tune(Alphabet alphabet, List<NDArray> logits, List<String> references) {
    Arguments.notNull("Decoding.tune", "alphabet", alphabet);
    Arguments.noNulls("Decoding.tune", "logits", logits);
    CtcTranscriber transcriber = new CtcTranscriber(alphabet, this);
    List<float[]> frames = logits.stream().map(transcriber::logProbabilities).toList();
    return new DecodingTuner(alphabet, frames, references).tune(this);
  }

  @Override
  public String toString() {
    if (isGreedy()) {
      return "greedy";
    }
    StringBuilder text = new StringBuilder("beam of " + beamWidth());
    if (options.model != null) {
      text.append(
          ", %s-gram model (weight %s, word bonus %s, unknown word penalty %s)"
              .formatted(options.model.order(), options.weight, wordBonus(), unknownWordPenalty()));
    }
    text.append(wordList().isEmpty() ? "" : ", list of " + wordList().size() + " words");
    if (!hotwords().isEmpty()) {
      text.append(", %s hotwords (boost %s)".formatted(hotwords().size(), options.boost));
    }
    return text.append(options.scorer == null ? "" : ", a scorer").toString();
  }

  DecodingOptions options() {
    return options;
  }

  /** Starts a search. Throws if the alphabet cannot spell a hotword, or the vocabulary. */
  CtcSearch search(Alphabet alphabet) {
    return options.search(alphabet.spelling());
  }

  /** Returns the files that {@link #load} reads, by name, for a recognizer to save with its own. */
  Map<String, AtomicFile.Content> files() {
    if (options.scorer != null) {
      throw new CortadoException(
          "a WordScorer cannot be saved; save with a decoding that has none, and add it after loading");
    }
    return DecodingFiles.of(this, options.width);
  }

  private Decoding with(Consumer<DecodingOptions> change) {
    DecodingOptions copy = new DecodingOptions(options);
    change.accept(copy);
    return new Decoding(copy);
  }

  /** The lines of a file may have come with a byte-order mark or a carriage return. */
  private static String cleaned(String entry) {
    return Texts.normalize(entry.replace("\uFEFF", ""));
  }

  private static void inRange(String name, Number value, double minimum, double maximum) {
    if (!(value.doubleValue() >= minimum && value.doubleValue() <= maximum)) {
      throw Arguments.invalid(OWNER, name, value, (long) minimum + " to " + (long) maximum);
    }
  }

  /** Returns these options with the hotwords of one call too. */
  Decoding withMoreHotwords(List<String> more) {
    return more.isEmpty()
        ? this
        : withHotwords(Stream.concat(hotwords().stream(), more.stream()).toList());
  }
}
