package dev.cortado.models.recognition;

import static dev.cortado.models.internal.whisper.WhisperFeatures.RATE;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.decoding.ScorerState;
import dev.cortado.models.internal.decoding.Spelling;
import dev.cortado.models.internal.whisper.Dictation;
import dev.cortado.models.internal.whisper.HeardWord;
import dev.cortado.models.internal.whisper.Prompt;
import dev.cortado.models.internal.whisper.TextPlacement;
import dev.cortado.models.internal.whisper.WhisperModel;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Whisper as a {@link SpeechEngine}: it applies a {@link Decoding}, and makes transcripts. */
record WhisperEngine(WhisperModel model, WhisperNetwork network, Prompt prompt, Decoding decoding)
    implements SpeechEngine {
  /** The paper's width. Each hypothesis runs the decoder, so CTC's widths would be far too slow. */
  private static final int USUAL_WIDTH = 5;

  private static final int MAX_WIDTH = 16;

  /**
   * Whisper spreads its probability over spellings that CTC networks all but rule out, so a part of
   * their boost lifts a rare word as far. It also has a language model of its own, and unlike them
   * may stop early or spell in short tokens to put off the costs of another.
   */
  private static final double CTC_SHARE = 1.0 / 3;

  /**
   * Whisper's bytes spell anything. A class of its own, so that greedy decoding never builds it.
   */
  private static final class AnyText {
    /** Unicode's first four planes hold all its scripts. */
    private static final int[] CHARACTERS =
        IntStream.range(' ', 0x40000)
            .filter(c -> Character.isDefined(c) && Character.getType(c) != Character.SURROGATE)
            .toArray();

    /** Scorers ask only which characters are printed, so one class holds them all. */
    static final Spelling SPELLING =
        new Spelling(List.of("", new String(CHARACTERS, 0, CHARACTERS.length)), 0);
  }

  static WhisperEngine load(ModelFiles files, Config config, Device device, DType dtype) {
    Decoding saved = Decoding.load(files);
    WhisperModel model = new WhisperModel(files, config, device, dtype);
    return new WhisperEngine(model, new WhisperNetwork(model), model.prompt(), saved)
        .withDecoding(
            saved.isGreedy() && model.beams() > 1
                ? saved.withBeamWidth(Math.min(model.beams(), MAX_WIDTH))
                : saved);
  }

  @Override
  public int sampleRate() {
    return RATE;
  }

  @Override
  public WhisperEngine withLanguage(String language) {
    return new WhisperEngine(model, network, prompt.withLanguage(language), decoding);
  }

  @Override
  public WhisperEngine withTranslation(boolean translate) {
    return new WhisperEngine(model, network, prompt.withTranslation(translate), decoding);
  }

  @Override
  public WhisperEngine withDecoding(Decoding other) {
    if (!other.wordList().isEmpty()) {
      throw new CortadoException(
          "SpeechRecognizer.withDecoding: Whisper cannot be kept to a word list; give the words as hotwords, or use a CTC model such as wav2vec2");
    }
    return new WhisperEngine(model, network, prompt, other);
  }

  @Override
  public void save(Path folder) {
    model.save(folder, network, prompt, decoding.isGreedy(), decoding.files());
  }

  private WhisperModel.Search search(List<String> hotwords) {
    Decoding all = decoding.withMoreHotwords(hotwords);
    if (all.isGreedy()) {
      return new WhisperModel.Search(1, 0, null);
    }
    DecodingOptions options =
        all.withHotwordBoost(CTC_SHARE * all.hotwordBoost())
            .withLanguageModelWeight(CTC_SHARE * all.languageModelWeight())
            .withUnknownWordPenalty(CTC_SHARE * all.unknownWordPenalty())
            .options();
    int width = Math.max(options.width == 0 ? USUAL_WIDTH : options.width, all.alternatives() + 1);
    boolean scored = !all.hotwords().isEmpty() || options.model != null || options.scorer != null;
    ScorerState scorer = scored ? options.scoring(AnyText.SPELLING).start() : null;
    return new WhisperModel.Search(Math.min(width, MAX_WIDTH), all.alternatives(), scorer);
  }

  @Override
  public Session transcribe(List<String> hotwords) {
    Dictation dictation = model.transcribe(prompt, search(hotwords));
    return new Session() {
      private @Nullable Transcript partial;

      @Override
      public void push(float[] samples) {
        partial = null;
        dictation.push(samples);
      }

      @Override
      public Transcript partial() {
        if (partial == null) {
          partial = transcript(dictation.partial());
        }
        return partial;
      }

      @Override
      public Transcript takeFinal() {
        partial = null;
        return transcript(dictation.takeFinal());
      }

      @Override
      public Transcript finish() {
        return transcript(dictation.finish());
      }
    };
  }

  @Override
  public Session align(String text) {
    TextPlacement placement = model.align(prompt, text);
    return new Session() {
      @Override
      public void push(float[] samples) {
        placement.push(samples);
      }

      @Override
      public Transcript partial() {
        return Transcript.EMPTY;
      }

      @Override
      public Transcript finish() {
        return transcript(placement.finish());
      }
    };
  }

  private Transcript transcript(Dictation.Text text) {
    List<Transcript> others =
        text.passage().alternatives(decoding.alternatives()).stream()
            .map(words -> transcript(words, text))
            .toList();
    return transcript(text.passage().words(), text).withAlternatives(others);
  }

  private Transcript transcript(List<HeardWord> words, Dictation.Text text) {
    Transcript plain = Transcript.of(words.stream().map(WhisperEngine::inSeconds).toList());
    return model.language(text).map(plain::withLanguage).orElse(plain);
  }

  private static Transcript.Word inSeconds(HeardWord word) {
    return new Transcript.Word(
        word.text(),
        (double) word.start() / RATE,
        (double) word.end() / RATE,
        word.confidence(),
        word.attached());
  }
}
