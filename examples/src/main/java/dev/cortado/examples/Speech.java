package dev.cortado.examples;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.examples.data.FolderCorpus;
import dev.cortado.examples.data.Listing;
import dev.cortado.examples.data.ManifestCorpus;
import dev.cortado.examples.data.SphinxCorpus;
import dev.cortado.examples.recognition.Alphabet;
import dev.cortado.examples.recognition.Corpus;
import dev.cortado.examples.recognition.Features;
import dev.cortado.examples.recognition.Recipe;
import dev.cortado.examples.recognition.Recogniser;
import dev.cortado.examples.recognition.Recognition;
import dev.cortado.examples.recognition.Transcription;
import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.Options;
import dev.cortado.io.Audio;
import dev.cortado.io.LogMel;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.ops.Rng;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Learns to write down speech with a bidirectional LSTM and the CTC loss. */
@Command(
    name = "speech",
    sortOptions = false,
    description = {
      "Learns to write down speech.",
      "Trains for 50 epochs on the recordings in --data:",
      "a corpus laid out like AN4, WAV files with NAME.txt beside them, or a manifest.",
      "With --model, each INPUT is a WAV file."
    })
public final class Speech implements Runnable {
  private static final int BANDS = 40;
  private static final int WINDOW_MILLIS = 25;
  private static final int HOP_MILLIS = 10;
  private static final int STACK = 3;

  @Mixin private final Options options = new Options();

  /** A corpus of spectra, and the rate that its recordings were brought to. */
  public record Recordings(Corpus corpus, int sampleRate) {}

  /** Listens forwards and backwards, three spectra at a time. */
  public static final class Model extends Recogniser {
    final Lstm lstm =
        child(
            "lstm",
            Lstm.builder(STACK * BANDS, 128).layers(3).bidirectional(true).dropout(0.25).build());
    final Linear head;
    final int sampleRate;

    /** Creates an untrained model. */
    public Model(Alphabet alphabet, int sampleRate) {
      super(alphabet, STACK);
      this.sampleRate = sampleRate;
      head = child("head", new Linear(2 * 128, alphabet.classes()));
    }

    @Override
    protected NDArray forward(NDArray frames, NDArray lengths) {
      return head.forward(lstm.forward(frames, lengths).output());
    }

    @Override
    protected Map<String, Integer> featureSettings() {
      return Map.of(
          "sample_rate", sampleRate,
          "bands", BANDS,
          "window_ms", WINDOW_MILLIS,
          "hop_ms", HOP_MILLIS,
          "stack", STACK);
    }
  }

  /** Runs the example by itself. */
  public static void main(String[] args) {
    Commands.runAndExit(new Speech(), args);
  }

  @Override
  public void run() {
    Path data = options.data().orElse(null);
    if (!options.trains()) {
      Transcription.ofFiles(
          options,
          saved -> new Model(Alphabet.of(saved), saved.number("sample_rate")),
          model -> spectra(model.sampleRate));
    } else if (data == null) {
      throw options.misuse("give --data DIR to train, or --model DIR FILE... to transcribe");
    } else {
      train(read(data));
    }
  }

  private void train(Recordings recordings) {
    Corpus corpus = recordings.corpus();
    Rng.seed(options.seed());
    Model model = new Model(corpus.alphabet(), recordings.sampleRate());
    Recognition.train(
        options, corpus, model, recipe(options.epochsOr(50), 16), Speech::spectrogram);
  }

  /** Reads a corpus in any of the layouts, at the rate of its first test recording. */
  public static Recordings read(Path data) {
    Listing files;
    if (Files.isRegularFile(data)) {
      files = ManifestCorpus.list(data);
    } else {
      files = SphinxCorpus.isIn(data) ? SphinxCorpus.list(data) : FolderCorpus.list(data, "wav");
    }
    int sampleRate = Audio.read(files.test().getFirst().file()).sampleRate();
    return new Recordings(Corpus.read(files, spectra(sampleRate), STACK), sampleRate);
  }

  /** Returns how the model is trained. */
  public static Recipe recipe(int epochs, int batchSize) {
    return new Recipe(epochs, batchSize, Speech::mask);
  }

  /** Returns a reader of log-mel spectra, of shape (steps, BANDS), standardised in each band. */
  private static Function<Path, NDArray> spectra(int sampleRate) {
    LogMel logMel =
        LogMel.builder(sampleRate)
            .bands(BANDS)
            .windowMillis(WINDOW_MILLIS)
            .hopMillis(HOP_MILLIS)
            .build();
    return file -> {
      Audio audio = Audio.read(file);
      if (audio.samples().size() == 0) {
        throw new CortadoException(file + " holds no sound");
      }
      return Features.standardise(logMel.apply(audio.resample(sampleRate).mono()), 0);
    };
  }

  /** Hides two runs of up to 7 bands and two of up to 15 steps. */
  private static NDArray mask(NDArray spectra) {
    NDArray masked = spectra.copy();
    for (int i = 0; i < 2; i++) {
      hideRun(masked, 1, 7);
      hideRun(masked, 0, 15);
    }
    return masked;
  }

  private static void hideRun(NDArray spectra, int axis, int longest) {
    long length = Rng.generator().nextLong(Math.min(longest, spectra.size(axis)) + 1);
    long start = Rng.generator().nextLong(spectra.size(axis) - length + 1);
    spectra.slice(axis, start, start + length).fill(0);
  }

  /** Draws loud as dark, with the lowest band at the bottom. */
  private static NDArray spectrogram(NDArray spectra) {
    return spectra.transpose().take(0, NDArray.arange(BANDS).neg().add(BANDS - 1)).neg();
  }
}
