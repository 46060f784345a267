package dev.cortado.examples;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.examples.data.ManifestOptions;
import dev.cortado.examples.recognition.Recipe;
import dev.cortado.examples.recognition.RecognitionOptions;
import dev.cortado.examples.recognition.RecognizerTraining;
import dev.cortado.examples.recognition.Scoring;
import dev.cortado.examples.recognition.SyntheticCorpus;
import dev.cortado.examples.rendering.GrayImage;
import dev.cortado.examples.rendering.LineRenderer;
import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.Options;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.Corpus;
import dev.cortado.models.recognition.CtcNetwork;
import dev.cortado.models.recognition.CtcNetworks;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.Sample;
import dev.cortado.ops.Rng;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Trains a text line recognizer (OCR): a bidirectional LSTM with the CTC loss. */
@Command(
    name = "ocr",
    sortOptions = false,
    description = {
      "Trains a text line recognizer (OCR).",
      "Trains for 10 epochs on synthetic lines, or for 30 on those in --data:",
      "line images with NAME.txt or NAME.gt.txt beside them, or a manifest.",
      "With --model, each INPUT is an image of a line."
    })
public final class Ocr implements Runnable {
  /** The share of the training set that is held out, unless there is a validation set. */
  public static final double VALIDATION_SHARE = 0.04;

  private static final int SHIFT_RIGHT = 3;
  private static final int SHIFT = 2;

  @Option(
      names = "--lines",
      paramLabel = "N",
      converter = Options.Count.class,
      description = "Without --data, the lines to render for training (default: 4000).")
  private @Nullable Integer lines;

  @Option(
      names = "--convolutions",
      negatable = true,
      description = "Put convolutions before the LSTM (default: only with --data).")
  private @Nullable Boolean convolutions;

  @Mixin private final RecognitionOptions own = new RecognitionOptions();
  @Mixin private final Options options = new Options();
  @Mixin private final ManifestOptions format = new ManifestOptions();

  public static void main(String[] args) {
    Commands.runAndExit(new Ocr(), args);
  }

  /** Returns an untrained recognizer, whose front end is convolutional or one linear layer. */
  public static LineRecognizer model(Alphabet alphabet, boolean convolutional) {
    CtcNetwork network =
        convolutional ? CtcNetworks.lineConvLstm(alphabet) : CtcNetworks.lineLstm(alphabet);
    return LineRecognizer.of(network, alphabet);
  }

  public static Recipe recipe(int epochs, int batchSize) {
    return new Recipe(
        epochs, batchSize, 3e-3, 0.05, lines -> lines.withFeatureAugmentation(Ocr::shift));
  }

  @Override
  public void run() {
    if (own.trains(options)) {
      train();
      return;
    }
    List<String> leftOut = new ArrayList<>();
    Corpus set = own.testSet(this::read, leftOut).orElse(null);
    List<Path> files = set == null ? options.files() : List.of();
    LineRecognizer model = LineRecognizer.loadFile(options.model(), options.device());
    if (set != null) {
      Scoring.print(options, model, set, leftOut);
    }
    options.printEach(files, file -> Commands.oneLine(model.read(file).text()));
  }

  private void train() {
    boolean isOwnData = options.data().isPresent();
    if (isOwnData && lines != null) {
      throw options.usageError("--lines is for rendered lines and cannot go with --data");
    }
    if (own.from().isPresent() && convolutions != null) {
      throw options.usageError("--convolutions is for a new model and cannot go with --from");
    }
    LineRecognizer trained = own.from().map(this::load).orElse(null);
    List<String> leftOut = new ArrayList<>();
    Corpus corpus =
        own.withOwnSets(
            options.data().map(this::read).orElseGet(this::renderWithSample), this::read, leftOut);
    RecognizerTraining training =
        new RecognizerTraining(
            options,
            corpus,
            VALIDATION_SHARE,
            leftOut,
            (model, line) -> ((LineRecognizer) model).preprocess(line.image()).transpose());
    Recipe recipe = isOwnData ? recipe(options.epochsOr(30), 4) : recipe(options.epochsOr(10), 16);
    if (trained != null) {
      training.fineTune(trained, recipe.forFineTuning(1e-3));
    } else {
      boolean convolutional = Objects.requireNonNullElse(convolutions, isOwnData);
      training.train(split -> model(split.alphabet(), convolutional), recipe);
    }
  }

  /** Renders this many lines for training, and an eighth as many for testing. */
  public static Corpus render(int count, long seed) {
    LineRenderer renderer = new LineRenderer(seed);
    return SyntheticCorpus.of(
        count,
        renderer::randomText,
        (name, text) -> Sample.of(name, renderer.render(text).toArray(), text));
  }

  /** Renders synthetic data, and saves one test line to try {@code --model} on. */
  private Corpus renderWithSample() {
    Corpus corpus = render(lines == null ? 4000 : lines, options.seed());
    options.addSample("sample.png", GrayImage.of(corpus.test().getFirst().image()).toPng());
    return corpus;
  }

  private Corpus read(Path path) {
    return format.corpusReader().readLines(path);
  }

  private LineRecognizer load(String model) {
    return new File(model).isFile()
        ? LineRecognizer.loadFile(Path.of(model), options.device())
        : LineRecognizer.load(ModelFiles.resolve(model), options.device(), DType.FLOAT32);
  }

  /** Data augmentation: a random shift up or down, and right to move the frame boundaries. */
  private static NDArray shift(NDArray columns) {
    int right = Rng.generator().nextInt(SHIFT_RIGHT + 1);
    int down = Rng.generator().nextInt(2 * SHIFT + 1);
    long width = right + columns.size(0);
    long height = columns.size(1);
    NDArray page = NDArray.zeros(width, height + 2 * SHIFT);
    page.slice(0, right, width).slice(1, down, down + height).assign(columns);
    return page.slice(1, SHIFT, SHIFT + height);
  }
}
