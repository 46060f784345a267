package dev.cortado.examples;

import dev.cortado.DType;
import dev.cortado.examples.audio.LiveTranscript;
import dev.cortado.examples.audio.Spectrograms;
import dev.cortado.examples.audio.Synthesizer;
import dev.cortado.examples.audio.WavBytes;
import dev.cortado.examples.data.ManifestOptions;
import dev.cortado.examples.recognition.Datasets;
import dev.cortado.examples.recognition.Recipe;
import dev.cortado.examples.recognition.RecognitionOptions;
import dev.cortado.examples.recognition.RecognizerTraining;
import dev.cortado.examples.recognition.Scoring;
import dev.cortado.examples.recognition.SyntheticCorpus;
import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.Options;
import dev.cortado.io.Audio;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.models.recognition.CtcNetworks;
import dev.cortado.models.recognition.Sample;
import dev.cortado.models.recognition.SoundAugmentation;
import dev.cortado.models.recognition.SpecAugment;
import dev.cortado.models.recognition.SpeechFeatures;
import dev.cortado.models.recognition.SpeechRecognizer;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * Trains a speech recognizer: convolutions and an LSTM on log-mel spectrograms, with the CTC loss.
 */
@Command(
    name = "speech",
    sortOptions = false,
    description = {
      "Trains a speech recognizer.",
      "Trains for 10 epochs on synthetic speech, or for 100 on the recordings in --data:",
      "a corpus like AN4, audio files with NAME.txt beside them, or a manifest.",
      "With --streaming and --data, it trains for 50.",
      "With --model, each INPUT is an audio file."
    })
public final class Speech implements Runnable {
  /** The share of the training set that is held out, unless there is a validation set. */
  public static final double VALIDATION_SHARE = 0.04;

  /** A run of fewer epochs is too short to overfit, and strong changes would only slow it down. */
  private static final int LONG_RUN = 40;

  private static final SpecAugment MASKS =
      SpecAugment.none().withFrequencyMasks(2, 0.15).withTimeMasks(1, 10);
  private static final SpecAugment STRONG =
      SpecAugment.standard().withStretch(0.2).withWarp(0.05).withTimeMasks(1.5, 10);

  @Option(
      names = "--utterances",
      paramLabel = "N",
      converter = Options.Count.class,
      description = "Without --data, the utterances to synthesize for training (default: 1000).")
  private @Nullable Integer utterances;

  @Option(
      names = "--streaming",
      description = "Train a unidirectional model, which --model runs chunk by chunk.")
  private boolean streaming;

  @Option(
      names = "--chunk",
      paramLabel = "MS",
      converter = Options.Count.class,
      description = "With a streaming --model, the milliseconds in a chunk (default: 100).")
  private @Nullable Integer chunkMillis;

  @Mixin private final RecognitionOptions own = new RecognitionOptions();
  @Mixin private final Options options = new Options("off");
  @Mixin private final ManifestOptions format = new ManifestOptions();

  public static void main(String[] args) {
    Commands.runAndExit(new Speech(), args);
  }

  /** Returns an untrained recognizer of whole utterances. */
  private static SpeechRecognizer model(Alphabet alphabet, int sampleRate) {
    SpeechFeatures features = SpeechFeatures.logMel(sampleRate).withSpeechMeanRemoved();
    return SpeechRecognizer.of(CtcNetworks.speechConvLstm(alphabet, features), alphabet, features);
  }

  /** Live audio is standardized like the training set, as its own statistics are not yet known. */
  private static SpeechRecognizer streamingModel(Corpus corpus) {
    Alphabet alphabet = corpus.alphabet();
    SpeechFeatures features =
        SpeechFeatures.logMel(corpus.sampleRate())
            .withStatisticsOf(() -> corpus.training().stream().map(Sample::audio).iterator());
    return SpeechRecognizer.of(CtcNetworks.streamingLstm(alphabet, features), alphabet, features);
  }

  private static Recipe recipe(int epochs) {
    return epochs < LONG_RUN
        ? new Recipe(epochs, 8, 4e-3, 0.05, recordings -> augment(recordings, MASKS))
        : new Recipe(epochs, 8, 4e-3, 0.2, recordings -> augment(recordings, STRONG));
  }

  /** Returns the recipe for a network of LSTM layers alone, which Spark's example trains too. */
  public static Recipe lstmRecipe(int epochs, int batchSize) {
    return new Recipe(epochs, batchSize, 3e-3, 0.05, recordings -> augment(recordings, MASKS));
  }

  /** Changed sound needs new spectra, so pace and voice are changed in the spectra themselves. */
  private static CtcDataset augment(CtcDataset recordings, SpecAugment ofSpectra) {
    SoundAugmentation surroundings =
        SoundAugmentation.none().withSilence(0.4).withNoise(20, 50, 0.7).withGain(6);
    return recordings
        .withSoundAugmentation(surroundings.withProbability(0.2))
        .withFeatureAugmentation(ofSpectra);
  }

  /** wav2vec2 hears the waveform, masks it by itself, and bears only a small learning rate. */
  private Recipe fineTuningRecipe(SpeechRecognizer trained) {
    return trained.features().size() == 1
        ? new Recipe(options.epochsOr(10), 2, 5e-5, 0, sounds -> sounds)
        : recipe(options.epochsOr(20)).forFineTuning(1e-3);
  }

  @Override
  public void run() {
    if (own.trains(options, "--chunk")) {
      train();
      return;
    }
    List<String> leftOut = new ArrayList<>();
    Corpus set = own.testSet(this::read, leftOut).orElse(null);
    List<Path> files = set == null ? options.files() : List.of();
    SpeechRecognizer model =
        load(options.model().toString(), folder -> ModelFiles.of(Path.of(folder)));
    if (chunkMillis != null && !model.isStreaming()) {
      throw options.usageError("--chunk needs a model that was trained with --streaming");
    }
    if (set != null) {
      Scoring.print(options, model, set, leftOut);
    }
    int millis = chunkMillis == null ? 100 : chunkMillis;
    options.printEach(
        files,
        file ->
            Commands.oneLine(
                model.isStreaming()
                    ? LiveTranscript.print(model, file, millis, options.stderr())
                    : model.transcribe(file).text()));
  }

  private void train() {
    boolean isOwnData = options.data().isPresent();
    if (chunkMillis != null) {
      throw options.usageError("--chunk is for a saved model, and needs --model DIR");
    }
    if (isOwnData && utterances != null) {
      throw options.usageError("--utterances is for made-up speech and cannot go with --data");
    }
    if (own.from().isPresent() && streaming) {
      throw options.usageError("--streaming is for a new model and cannot go with --from");
    }
    Datasets.refuseEarlierSpeechRun(options);
    SpeechRecognizer trained = own.from().map(name -> load(name, ModelFiles::resolve)).orElse(null);
    if (trained != null && !trained.isCtc()) {
      throw options.usageError(
          "--from takes a CTC model, such as wav2vec2, and Whisper is not one");
    }
    List<String> leftOut = new ArrayList<>();
    Corpus corpus =
        own.withOwnSets(
            options.data().map(this::read).orElseGet(this::synthesizeWithSample),
            this::read,
            leftOut);
    RecognizerTraining training =
        new RecognizerTraining(
            options, corpus, VALIDATION_SHARE, leftOut, (_, sample) -> Spectrograms.of(sample));
    if (trained != null) {
      training.fineTune(trained, fineTuningRecipe(trained));
    } else if (streaming) {
      training.train(Speech::streamingModel, lstmRecipe(options.epochsOr(isOwnData ? 50 : 10), 16));
    } else {
      training.train(
          split -> model(split.alphabet(), split.sampleRate()),
          recipe(options.epochsOr(isOwnData ? 100 : 10)));
    }
  }

  /** Synthesizes data, and saves one test text in a new voice to try {@code --model} on. */
  private Corpus synthesizeWithSample() {
    Synthesizer voice = new Synthesizer(options.seed());
    Corpus corpus =
        SyntheticCorpus.of(
            utterances == null ? 1000 : utterances,
            voice::randomText,
            (name, text) ->
                Sample.of(name, Audio.of(voice.speak(text), Synthesizer.SAMPLE_RATE), text));
    float[] sound = voice.speak(corpus.test().getFirst().text());
    options.addSample("sample.wav", WavBytes.of(sound, Synthesizer.SAMPLE_RATE));
    return corpus;
  }

  private Corpus read(Path path) {
    return format.corpusReader().readRecordings(path);
  }

  /** Loads a model's file or a checkpoint, or else what a function finds by that name. */
  private SpeechRecognizer load(String model, Function<String, ModelFiles> find) {
    return new File(model).isFile()
        ? SpeechRecognizer.loadFile(Path.of(model), options.device())
        : SpeechRecognizer.load(find.apply(model), options.device(), DType.FLOAT32);
  }
}
