package dev.cortado.examples;

import dev.cortado.NDArray;
import dev.cortado.examples.data.FolderCorpus;
import dev.cortado.examples.data.GrayImage;
import dev.cortado.examples.data.LineRenderer;
import dev.cortado.examples.data.Listing;
import dev.cortado.examples.data.ManifestCorpus;
import dev.cortado.examples.recognition.Alphabet;
import dev.cortado.examples.recognition.Corpus;
import dev.cortado.examples.recognition.Features;
import dev.cortado.examples.recognition.Recipe;
import dev.cortado.examples.recognition.Recogniser;
import dev.cortado.examples.recognition.Recognition;
import dev.cortado.examples.recognition.Sample;
import dev.cortado.examples.recognition.Transcription;
import dev.cortado.examples.run.Commands;
import dev.cortado.examples.run.Options;
import dev.cortado.examples.run.OutputFolder;
import dev.cortado.io.Images;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.ops.Rng;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Learns to read lines of text with a bidirectional LSTM and the CTC loss. */
@Command(
    name = "ocr",
    sortOptions = false,
    description = {
      "Learns to read lines of text.",
      "Trains for 10 epochs on lines that it renders, or for 30 on those in --data:",
      "line images with NAME.txt or NAME.gt.txt beside them, or a manifest.",
      "With --model, each INPUT is an image of a line."
    })
public final class Ocr implements Runnable {
  private static final int HEIGHT = 32;
  private static final int STACK = 4;
  private static final int SHIFT = 2;

  @Option(
      names = "--lines",
      paramLabel = "N",
      converter = Options.Count.class,
      description = "Without --data, the lines to render for training (default: 4000).")
  private @Nullable Integer lines;

  @Mixin private final Options options = new Options();

  /** Reads a line from left to right and back, four pixel columns at a time. */
  public static final class Model extends Recogniser {
    final Linear strokes = child("strokes", new Linear(STACK * HEIGHT, 128));
    final Lstm lstm = child("lstm", Lstm.builder(128, 128).bidirectional(true).build());
    final Dropout dropout = child("dropout", new Dropout(0.25));
    final Linear head;

    /** Creates an untrained model. */
    public Model(Alphabet alphabet) {
      super(alphabet, STACK);
      head = child("head", new Linear(2 * 128, alphabet.classes()));
    }

    @Override
    protected NDArray forward(NDArray frames, NDArray lengths) {
      NDArray x = dropout.forward(strokes.forward(frames).relu());
      return head.forward(dropout.forward(lstm.forward(x, lengths).output()));
    }

    @Override
    protected Map<String, Integer> featureSettings() {
      return Map.of("height", HEIGHT, "stack", STACK);
    }
  }

  /** Runs the example by itself. */
  public static void main(String[] args) {
    Commands.runAndExit(new Ocr(), args);
  }

  @Override
  public void run() {
    Path data = options.data().orElse(null);
    if (!options.trains()) {
      Transcription.ofFiles(options, saved -> new Model(Alphabet.of(saved)), _ -> Ocr::readLine);
    } else if (data == null) {
      train(renderWithSample(lines == null ? 4000 : lines), options.epochsOr(10), 16);
    } else if (lines != null) {
      throw options.misuse("--lines is for rendered lines and cannot go with --data");
    } else {
      Listing files =
          Files.isRegularFile(data)
              ? ManifestCorpus.list(data)
              : FolderCorpus.list(data, "png", "jpg", "jpeg", "tif", "tiff", "bmp", "gif");
      train(Corpus.read(files, Ocr::readLine, STACK), options.epochsOr(30), 4);
    }
  }

  private void train(Corpus corpus, int epochs, int batchSize) {
    Rng.seed(options.seed());
    Model model = new Model(corpus.alphabet());
    Recognition.train(options, corpus, model, recipe(epochs, batchSize), NDArray::transpose);
  }

  /** Returns how the model is trained. */
  public static Recipe recipe(int epochs, int batchSize) {
    return new Recipe(epochs, batchSize, Ocr::shift);
  }

  /** Renders this many lines for training, and an eighth as many for testing. */
  public static Corpus render(int count, long seed) {
    LineRenderer renderer = new LineRenderer(seed);
    List<Sample> all = new ArrayList<>();
    for (String text : renderer.distinctTexts(count + Math.ceilDiv(count, 8))) {
      all.add(
          Sample.compute("line " + (all.size() + 1), text, () -> columns(renderer.render(text))));
    }
    return Corpus.of(all.subList(0, count), all.subList(count, all.size()), STACK, List.of());
  }

  /** Also saves a line of the test set, for trying the saved model on. */
  private Corpus renderWithSample(int count) {
    Path sampleFile = OutputFolder.reserve(options.out(), "sample.png");
    Corpus corpus = render(count, options.seed());
    NDArray line = corpus.test().getFirst().features().transpose();
    OutputFolder.write(sampleFile, GrayImage.of(line).toPng());
    return corpus;
  }

  private static NDArray readLine(Path file) {
    return columns(GrayImage.of(Images.readGray(file)));
  }

  /** Returns a line's pixel columns, of shape (width, HEIGHT). */
  private static NDArray columns(GrayImage line) {
    return Features.standardise(line.scaledToHeight(HEIGHT).toArray().transpose());
  }

  /** Moves a line a little up or down, and to the right so that the frames cut it elsewhere. */
  private static NDArray shift(NDArray columns) {
    int right = Rng.generator().nextInt(STACK);
    int down = Rng.generator().nextInt(2 * SHIFT + 1);
    long width = right + columns.size(0);
    NDArray page = NDArray.zeros(width, HEIGHT + 2 * SHIFT);
    page.slice(0, right, width).slice(1, down, down + HEIGHT).assign(columns);
    return page.slice(1, SHIFT, SHIFT + HEIGHT);
  }
}
