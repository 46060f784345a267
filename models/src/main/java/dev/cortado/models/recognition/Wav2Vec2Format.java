package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.Weights;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.lora.MergedState;
import dev.cortado.models.internal.lora.Origins;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.ModelSaver;
import dev.cortado.models.internal.speech.Segmenter;
import dev.cortado.models.internal.wav2vec2.CtcVocabulary;
import dev.cortado.models.internal.wav2vec2.Wav2Vec2;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Loads and saves wav2vec2 and HuBERT in the format of {@code transformers}. */
record Wav2Vec2Format(Config config, ModelSaver saver, boolean cleansUp)
    implements CtcEngine.Format {

  private static final String PREPROCESSOR = "preprocessor_config.json";
  private static final String PROCESSOR = "processor_config.json";
  private static final String PRETRAINING = "(quantizer|project_q|project_hid)\\..*";

  /** The longest utterances of LibriSpeech, which these models are trained on, have 35 seconds. */
  private static final Segmenter.Style STYLE = Segmenter.Style.utterances(36);

  static CtcEngine load(ModelFiles files, Config config, Device device, DType dtype) {
    SpeechFeatures features = features(files);
    int classes = config.size("vocab_size", 32);
    Wav2Vec2Network network =
        ModelLoader.load(
            files,
            device,
            dtype,
            Pattern.compile(PRETRAINING),
            w -> {
              if (!w.has("lm_head.weight")) {
                throw noHead(files);
              }
              Wav2Vec2 encoder = encoder(config, w);
              Linear head =
                  new Linear(
                      w.parameter("lm_head.weight", classes, encoder.width()),
                      w.parameter("lm_head.bias", classes));
              return new Wav2Vec2Network(config, encoder, head);
            });
    CtcVocabulary vocabulary = CtcVocabulary.read(files, config, classes);
    List<String> companions =
        Stream.concat(CtcVocabulary.FILES.stream(), Stream.of(PREPROCESSOR, PROCESSOR)).toList();
    return new CtcEngine(
        network,
        features,
        new CtcTranscriber(alphabet(vocabulary), Decoding.load(files)),
        new Wav2Vec2Format(
            config, new ModelSaver(files, config, companions), vocabulary.cleansUp()));
  }

  static CtcEngine withNewHead(
      ModelFiles files, Config stored, Alphabet alphabet, Device device, DType dtype) {
    List<String> types = List.of("wav2vec2", "hubert");
    if (!types.contains(stored.string("model_type", ""))) {
      throw stored.unsupported("model_type", types);
    }
    SpeechFeatures features = features(files);
    Wav2Vec2Format format =
        new Wav2Vec2Format(
                stored, new ModelSaver(files, stored, List.of(PREPROCESSOR, PROCESSOR)), false)
            .spelling(alphabet);
    Wav2Vec2Network network =
        ModelLoader.load(
            files,
            device,
            dtype,
            Pattern.compile(PRETRAINING + "|(lm_head|projector|classifier)\\..*|layer_weights"),
            w -> {
              Wav2Vec2 encoder = encoder(stored, w);
              Linear head = new Linear(encoder.width(), alphabet.classes());
              head.to(dtype);
              head.to(device);
              return new Wav2Vec2Network(stored, encoder, Origins.markNewHead(head));
            });
    return new CtcEngine(
        network, features, new CtcTranscriber(alphabet, Decoding.greedy()), format);
  }

  @Override
  public Segmenter.Style style() {
    return STYLE;
  }

  @Override
  public void save(Path folder, CtcEngine engine) {
    saver.with(engine.decoding().files()).save(folder, engine.network());
  }

  @Override
  public CtcEngine withAlphabet(CtcEngine engine, Alphabet alphabet) {
    Wav2Vec2Format format = spelling(alphabet);
    Wav2Vec2Network old = (Wav2Vec2Network) engine.network();
    ClassGrowth.requireFloats(old.head);
    try (var _ = Scope.open();
        var _ = Autograd.pause()) {
      MergedState state = MergedState.of(old.head);
      Function<String, Parameter> grown =
          name -> {
            NDArray rows =
                state.adapted().contains(name)
                    ? state.merge(name)
                    : Objects.requireNonNull(state.unmerged().get(name));
            // The mean of the old logits is never the largest, so the text stays the same.
            NDArray mean = rows.mean(0).unsqueeze(0);
            List<NDArray> parts = new ArrayList<>(List.of(rows));
            Stream.generate(() -> mean)
                .limit(alphabet.classes() - old.classes())
                .forEach(parts::add);
            return Parameter.of(NDArray.concat(parts, 0));
          };
      Linear head = Origins.markNewHead(new Linear(grown.apply("weight"), grown.apply("bias")));
      Wav2Vec2Network network = new Wav2Vec2Network(config, old.encoder, head);
      Origins.markLoaded(network);
      return new CtcEngine(
          network, engine.features(), new CtcTranscriber(alphabet, engine.decoding()), format);
    }
  }

  /** Returns the format of a model with another alphabet. */
  private Wav2Vec2Format spelling(Alphabet alphabet) {
    String architecture =
        config.string("model_type").equals("hubert") ? "HubertForCTC" : "Wav2Vec2ForCTC";
    Config changed =
        config
            .with("architectures", List.of(architecture))
            .with("tokenizer_class", null)
            .with("vocab_size", alphabet.classes())
            .with("pad_token_id", alphabet.blank());
    Map<String, AtomicFile.Content> files = new HashMap<>();
    vocabulary(alphabet)
        .files()
        .forEach((name, json) -> files.put(name, out -> out.write(json.toJson())));
    return new Wav2Vec2Format(
        changed, saver.with(changed).without(CtcVocabulary.FILES).with(files), cleansUp);
  }

  private static Wav2Vec2 encoder(Config config, Weights weights) {
    return new Wav2Vec2(config, ModelLoader.backbone(weights, config.string("model_type")));
  }

  private static SpeechFeatures features(ModelFiles files) {
    Config options =
        files
            .find(PROCESSOR)
            .map(Config::read)
            .filter(processor -> processor.has("feature_extractor"))
            .map(processor -> processor.object("feature_extractor"))
            .orElseGet(() -> Config.read(files.get(PREPROCESSOR)));
    options.require("feature_extractor_type", "Wav2Vec2FeatureExtractor");
    options.require("feature_size", 1);
    SpeechFeatures features = SpeechFeatures.waveform(options.size("sampling_rate", 16_000));
    return options.flag("do_normalize", true) ? features : features.withoutNormalization();
  }

  private static Alphabet alphabet(CtcVocabulary vocabulary) {
    Alphabet alphabet =
        Alphabet.ofTokens(vocabulary.tokens(), vocabulary.blank())
            .withSpecialTokens(vocabulary.special());
    String delimiter = vocabulary.delimiter();
    return delimiter == null ? alphabet : alphabet.withWordDelimiter(delimiter);
  }

  private CtcVocabulary vocabulary(Alphabet alphabet) {
    List<String> tokens = new ArrayList<>(alphabet.tokens());
    Set<String> special = new HashSet<>();
    String delimiter = null;
    for (int label = 0; label < tokens.size(); label++) {
      String text = alphabet.spelling().text(label);
      if (tokens.get(label).isEmpty()) {
        tokens.set(label, label == alphabet.blank() ? "<pad>" : "<unused" + label + ">");
      } else if (tokens.get(label).equals(" ") && delimiter == null && !tokens.contains("|")) {
        tokens.set(label, "|");
      }
      if (text.isEmpty()) {
        special.add(tokens.get(label));
      } else if (text.equals(" ") && delimiter == null) {
        delimiter = tokens.get(label);
      }
    }
    return new CtcVocabulary(tokens, alphabet.blank(), delimiter, special, cleansUp);
  }

  private static CortadoException noHead(ModelFiles files) {
    return new CortadoException(
        FileErrors.printable(
            files
                + " has no CTC head, so it gives no text; use a fine-tuned model, or train one from SpeechRecognizer.withNewHead"));
  }
}
