package dev.cortado.models.internal.whisper;

import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.models.internal.decoding.Spelling;
import dev.cortado.models.internal.whisper.TokenSearch.Result;
import dev.cortado.models.internal.whisper.WhisperStepper.Next;
import dev.cortado.models.internal.whisper.WhisperStepper.Window;
import dev.cortado.models.text.Tokenizer;
import dev.cortado.ops.Autocast;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;

/** One pass over a window: the encoder, the language, a search or a known text, and word times. */
record WhisperListener(WhisperModel model, Prompt prompt, WhisperModel.Search search)
    implements Listener {
  /**
   * Over noise Whisper says "you" or "Thank you." with confidence, although it expects no speech.
   */
  private static final int INVENTED_WORDS = 2;

  /**
   * A detected language gives way to one that is a hundred times as likely, in three seconds or
   * more. Less would flip between close ones, such as Hindi and Urdu.
   */
  private static final double CHANGE_LOG_ODDS = Math.log(100);

  private static final int CHANGE_SAMPLES = 3 * WhisperFeatures.RATE;

  @Override
  public int window() {
    return model.features.window();
  }

  @Override
  public boolean isPrecise() {
    return prompt.task() != prompt.tokens().translate() && model.stepper.knowsItsHeads();
  }

  @Override
  public Heard hear(float[] samples, int language) {
    return withWindow(samples, search.width(), window -> transcribe(window, samples, language));
  }

  private Heard transcribe(Window window, float[] samples, int given) {
    SpecialTokens special = prompt.tokens();
    Next first = window.appendToAll(special.start());
    int language = language(first, given, samples.length);
    boolean sure = given != Prompt.DETECT || isSure(first, language);
    boolean expectsSilence =
        special.noSpeech() >= 0
            && Math.exp(first.logProbability(special.noSpeech())) > model.noSpeechThreshold;
    List<Result> results = search(window, first, prompt.withLanguage(language));

    Result best = results.getFirst();
    Loudness loudness = new Loudness(samples);
    List<HeardWord> words = words(window, best.tokens(), loudness, samples.length);
    double mean = best.tokens().stream().mapToDouble(Token::logProbability).average().orElse(0);
    if (expectsSilence
        && (mean < model.logProbabilityThreshold
            || (words.size() <= INVENTED_WORDS && !best.cutShort()))) {
      return new Heard(Passage.EMPTY, false, language, false);
    }
    // A text that Whisper itself doubts is a second sign that the language has changed.
    if (prompt.language() == Prompt.DETECT && mean < model.logProbabilityThreshold) {
      int likeliest = language(first, Prompt.DETECT, samples.length);
      if (likeliest != language && isSure(first, likeliest)) {
        return hear(samples, Prompt.DETECT);
      }
    }
    List<Passage.Reading> readings = new ArrayList<>();
    Set<String> texts = new HashSet<>(Set.of(join(words)));
    for (int i = 1; i < results.size() && readings.size() < search.alternatives(); i++) {
      Result result = results.get(i);
      List<HeardWord> other = words(window, result.tokens(), loudness, samples.length);
      if (texts.add(join(other))) {
        readings.add(
            Passage.Reading.between(
                words, other, (best.score() - result.score()) * best.tokens().size()));
      }
    }
    return new Heard(new Passage(words, readings), best.cutShort(), language, sure);
  }

  /** Goes on from the start token, whose result is given. */
  List<Result> search(Window window, Next first, Prompt known) {
    Next next = known.afterStart().length == 0 ? first : window.appendToAll(known.afterStart());
    return new TokenSearch(window, model.rules, model.tokenizer, known, model.lengthPenalty)
        .run(next, search.scorer());
  }

  /** Returns the language of a sound. Told the wrong one, Whisper translates or invents. */
  int language(Next first, int expected, int samples) {
    if (prompt.language() != Prompt.DETECT) {
      return prompt.language();
    }
    int likeliest =
        prompt.tokens().languages().values().stream()
            .max(Comparator.comparingDouble(first::logProbability))
            .orElseThrow();
    boolean changes =
        expected == Prompt.DETECT
            || (samples >= CHANGE_SAMPLES
                && isSure(first, likeliest)
                && first.logProbability(likeliest) - first.logProbability(expected)
                    > CHANGE_LOG_ODDS);
    return changes ? likeliest : expected;
  }

  private boolean isSure(Next first, int language) {
    double all =
        prompt.tokens().languages().values().stream()
            .mapToDouble(id -> Math.exp(first.logProbability(id)))
            .sum();
    return Math.exp(first.logProbability(language)) > all / 2;
  }

  @Override
  public boolean fits(List<HeardWord> words) {
    int context = model.network.sizes().context();
    // Any language takes one token, and the end token is not read.
    Prompt known = prompt.language() == Prompt.DETECT ? prompt.withLanguage(0) : prompt;
    return words.size() <= 2 * context
        && ids(model.tokenizer, known, spoken(words)).length <= context + 1;
  }

  @Override
  public Heard place(float[] samples, int given, List<HeardWord> words) {
    return withWindow(
        samples,
        1,
        window -> {
          Next first = window.appendToAll(prompt.tokens().start());
          int language = language(first, given, samples.length);
          Prompt known = prompt.withLanguage(language);
          List<Token> tokens =
              window.force(
                  ids(model.tokenizer, known, spoken(words)), 1 + known.afterStart().length);
          List<HeardWord> found = words(window, tokens, new Loudness(samples), samples.length);
          List<HeardWord> placed = new ArrayList<>();
          for (int i = 0; i < words.size(); i++) {
            HeardWord at = found.get(i);
            placed.add(
                new HeardWord(
                    words.get(i).text(),
                    at.start(),
                    at.end(),
                    at.confidence(),
                    words.get(i).attached()));
          }
          return new Heard(new Passage(placed, List.of()), false, language, true);
        });
  }

  /** Whisper would take a text in capitals for letters that are spelled out. */
  private static String spoken(List<HeardWord> words) {
    String text = join(words);
    return Spelling.hasNoLowerCase(text) ? text.toLowerCase(Locale.ROOT) : text;
  }

  private static String join(List<HeardWord> words) {
    StringBuilder text = new StringBuilder();
    words.forEach(
        word -> text.append(text.isEmpty() || word.attached() ? "" : " ").append(word.text()));
    return text.toString();
  }

  /** Whisper writes a space before its first word, in the scripts that have spaces. */
  static int[] ids(Tokenizer tokenizer, Prompt known, String text) {
    String stripped = text.strip();
    String spaced =
        stripped.isEmpty() || TokenWords.needsNoSpace(stripped) ? stripped : " " + stripped;
    IntStream.Builder ids = IntStream.builder().add(known.tokens().start());
    IntStream.of(known.afterStart()).forEach(ids);
    IntStream.of(tokenizer.encode(spaced).ids()).forEach(ids);
    return ids.add(known.tokens().end()).build().toArray();
  }

  private List<HeardWord> words(Window window, List<Token> tokens, Loudness loudness, int samples) {
    if (tokens.stream().noneMatch(token -> prompt.tokens().isText(token.id()))) {
      return List.of();
    }
    var spans = TokenTimes.of(window, tokens, loudness.frames(), model.filterWidth);
    return new TokenWords(model.tokenizer, prompt.tokens(), tokens, spans).words(loudness, samples);
  }

  <T> T withWindow(float[] samples, int rows, Function<Window, T> work) {
    try (var _ = Scope.open();
        var _ = Autograd.pause();
        var _ = Autograd.training(false);
        var _ = Autocast.off()) {
      int varying = WhisperFeatures.varyingFrames(samples);
      return work.apply(model.stepper.start(model.features.of(samples), varying, rows));
    }
  }
}
