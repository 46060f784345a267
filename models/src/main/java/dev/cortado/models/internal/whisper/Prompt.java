package dev.cortado.models.internal.whisper;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.WhisperLanguages;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/**
 * The tokens that tell the decoder its task.
 *
 * @param language a token, {@link #DETECT}, or {@link #NONE} for a model of English alone
 * @param task a token, or {@link #NONE}
 * @param taskIsChosen whether the task holds for any language, and is no default of old files
 */
public record Prompt(
    SpecialTokens tokens, int language, int task, boolean taskIsChosen, boolean timestamps) {
  static final int NONE = -1;
  static final int DETECT = -2;

  private static final String FORCED = "forced_decoder_ids";

  /** As in {@code transformers}, a language or a task takes the place of all the forced ids. */
  static Prompt of(SpecialTokens tokens, Config generation, Config model) {
    boolean timestamps = generation.flag("return_timestamps", false);
    Prompt prompt = new Prompt(tokens, NONE, NONE, false, timestamps);
    if (!tokens.multilingual()) {
      return prompt;
    }
    generation.require("task", "transcribe", "translate");
    if (!generation.has("language") && !generation.has("task")) {
      return prompt.forcedBy(
          generation.has(FORCED) ? generation : model, generation.has("lang_to_id"));
    }
    prompt =
        prompt
            .withLanguage(DETECT)
            .withTranslation(generation.string("task", "").equals("translate"));
    if (!generation.has("language")) {
      return prompt;
    }
    Integer language =
        tokens.languages().get(WhisperLanguages.token(generation.string("language")));
    if (language == null) {
      throw generation.invalid("language", "one of the model's languages");
    }
    return prompt.withLanguage(language);
  }

  /** Older files leave it to the model to write its language and then its task. */
  private Prompt forcedBy(Config config, boolean isNewer) {
    int forcedLanguage = DETECT;
    int forcedTask = isNewer ? NONE : tokens.transcribe();
    for (Object item : config.list(FORCED)) {
      if (!(item instanceof List<?> pair && pair.size() == 2)) {
        throw config.invalid(FORCED, "pairs of a position and a token");
      }
      if (pair.get(1) instanceof Integer id && tokens.languages().containsValue(id)) {
        forcedLanguage = id;
      } else if (pair.get(1) instanceof Integer id
          && (id == tokens.transcribe() || id == tokens.translate())) {
        forcedTask = id;
      } else if (pair.get(1) != null && !pair.get(1).equals(tokens.noTimestamps())) {
        throw config.unsupported(FORCED, List.of("a language, a task and <|notimestamps|>"));
      }
    }
    return new Prompt(tokens, forcedLanguage, forcedTask, false, timestamps);
  }

  /** Returns the prompt for a language's code or name. */
  public Prompt withLanguage(String name) {
    String token = WhisperLanguages.token(name);
    if (!tokens.multilingual() && token.equals("<|en|>")) {
      return this;
    }
    Integer id = tokens.languages().get(token);
    if (id == null) {
      List<String> codes = tokens.languages().values().stream().map(tokens::code).sorted().toList();
      throw new CortadoException(
          "SpeechRecognizer.withLanguage: the model does not know the language %s; %s"
              .formatted(
                  FileErrors.quote(name),
                  codes.isEmpty()
                      ? "it is for English alone, so use a multilingual model"
                      : "expected the English name or the code of one of "
                          + String.join(" ", codes)));
    }
    return new Prompt(tokens, id, taskIsChosen ? task : tokens.transcribe(), true, timestamps);
  }

  Prompt withLanguage(int id) {
    return new Prompt(tokens, id, task, taskIsChosen, timestamps);
  }

  public Prompt withTranslation(boolean translate) {
    if (!tokens.multilingual()) {
      if (translate) {
        throw new CortadoException(
            "SpeechRecognizer.withTranslation: the model is for English alone; use a multilingual one");
      }
      return this;
    }
    return new Prompt(
        tokens, language, translate ? tokens.translate() : tokens.transcribe(), true, timestamps);
  }

  Prompt withoutTimestamps() {
    return new Prompt(tokens, language, task, taskIsChosen, false);
  }

  /** Returns a generation_config.json that gives this prompt, if it is not the file's own. */
  Config savedIn(Config generation) {
    return generation
        .with("language", language < 0 ? null : tokens.code(language))
        .with("task", task == tokens.translate() ? "translate" : "transcribe")
        .with("lang_to_id", tokens.languages())
        .with(
            "task_to_id",
            Map.of("transcribe", tokens.transcribe(), "translate", tokens.translate()))
        .with("no_timestamps_token_id", tokens.noTimestamps())
        .with("is_multilingual", true);
  }

  /** Returns the tokens after the first, once the language is known. */
  int[] afterStart() {
    int[] all = {language, task, timestamps ? NONE : tokens.noTimestamps()};
    return Arrays.stream(all).filter(id -> id >= 0).toArray();
  }
}
