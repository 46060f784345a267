package dev.cortado.models.internal.whisper;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.decoding.ScorerState;
import dev.cortado.models.internal.generation.GenerationConfig;
import dev.cortado.models.internal.pretrained.ModelSaver;
import dev.cortado.models.text.Tokenizer;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A Whisper model with all that its folder says. It is safe for many threads. */
public final class WhisperModel {
  private static final List<String> COMPANIONS =
      List.of(
          GenerationConfig.FILE,
          "preprocessor_config.json",
          "processor_config.json",
          "normalizer.json");

  /**
   * How to search for a window's text.
   *
   * @param scorer what to add to the network's scores, if anything
   */
  public record Search(int width, int alternatives, @Nullable ScorerState scorer) {}

  final Whisper network;
  final WhisperFeatures features;
  final Tokenizer tokenizer;
  final WhisperStepper stepper;
  final TokenRules rules;
  final int filterWidth;
  final double lengthPenalty;
  final double noSpeechThreshold;
  final double logProbabilityThreshold;
  private final int beams;
  private final Prompt prompt;
  private final Config generation;
  private final ModelSaver saver;

  /** Reads everything else before the weights, so that a mistake shows before they download. */
  public WhisperModel(ModelFiles files, Config config, Device device, DType dtype) {
    WhisperSizes sizes = WhisperSizes.of(config);
    config.require("is_encoder_decoder", true);
    for (String architecture : config.strings("architectures")) {
      if (!architecture.equals("WhisperForConditionalGeneration")
          && !architecture.equals("WhisperModel")) {
        throw config.unsupported("architectures", List.of("WhisperForConditionalGeneration"));
      }
    }
    features = new WhisperFeatures(files, sizes);
    tokenizer = Tokenizer.load(files).withoutSpecialTokens().withSpecialTokensAsText();
    generation = files.find(GenerationConfig.FILE).map(Config::read).orElse(config);
    SpecialTokens tokens = SpecialTokens.of(generation, config, tokenizer, sizes);
    prompt = Prompt.of(tokens, generation, config);
    rules = new TokenRules(tokens, generation, config, sizes.vocabulary());
    generation.require("condition_on_prev_tokens", false);
    beams = generation.size("num_beams", 1);
    lengthPenalty = generation.number("length_penalty", 1);
    noSpeechThreshold = generation.number("no_speech_threshold", 0.6);
    logProbabilityThreshold = generation.number("logprob_threshold", -1);
    filterWidth = config.size("median_filter_width", 7);
    if (filterWidth % 2 == 0 || filterWidth > 31) {
      throw config.invalid("median_filter_width", "an odd number up to 31");
    }
    network = Whisper.load(files, config, device, dtype);
    stepper = new WhisperStepper(network, generation);
    List<String> companions = new ArrayList<>(ModelSaver.TOKENIZER_FILES);
    companions.addAll(COMPANIONS);
    Config saved = config.with("architectures", List.of("WhisperForConditionalGeneration"));
    saver = new ModelSaver(files, saved.with("tie_word_embeddings", network.isTied()), companions);
  }

  public Whisper network() {
    return network;
  }

  public WhisperFeatures features() {
    return features;
  }

  /** Returns the prompt that the files ask for. */
  public Prompt prompt() {
    return prompt;
  }

  /** Returns the beam width that the files ask for. */
  public int beams() {
    return beams;
  }

  public Dictation transcribe(Prompt chosen, Search search) {
    return new Dictation(new WhisperListener(this, chosen, search), chosen.language());
  }

  public TextPlacement align(Prompt chosen, String text) {
    Prompt plain = chosen.withTranslation(false).withoutTimestamps();
    return new TextPlacement(
        new WhisperListener(this, plain, new Search(1, 0, null)), plain.language(), text);
  }

  /** Returns the tokens that the decoder is to read and write for a text, from start to end. */
  public int[] ids(Prompt chosen, String text) {
    return WhisperListener.ids(tokenizer, chosen.withoutTimestamps(), text);
  }

  /** Returns the code of a text's language, unless it is yet to be detected. */
  public Optional<String> language(Dictation.Text text) {
    return text.language() == Prompt.DETECT
        ? Optional.empty()
        : Optional.of(prompt.tokens().code(text.language()));
  }

  /** Saves a layer with the network's parameters, a prompt, and further files. */
  public void save(
      Path folder,
      Layer layer,
      Prompt chosen,
      boolean greedy,
      Map<String, AtomicFile.Content> files) {
    ModelSaver all = saver.with(files);
    if (!chosen.equals(prompt) || (greedy && beams > 1)) {
      Config options = chosen.equals(prompt) ? generation : chosen.savedIn(generation);
      Config written = options.with("num_beams", null).with("_from_model_config", null);
      all = all.with(Map.of(GenerationConfig.FILE, out -> out.write(written.toJson())));
    }
    all.save(folder, layer);
  }
}
