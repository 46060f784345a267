package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Images;
import dev.cortado.models.ModelFiles;
import dev.cortado.nn.data.Padded;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/**
 * Reads the image of one line of text, from left to right, with a {@link CtcNetwork}. A word's
 * start and end are pixel columns of the image as it was given, and a blank image gives no text. It
 * is safe for many threads, while none trains its network. The {@code with} methods return copies.
 *
 * {@snippet :
 * LineRecognizer recognizer = LineRecognizer.load(ModelFiles.of(Path.of("runs/ocr")));
 * String text = recognizer.read(Path.of("line.png")).text();
 * }
 */
public final class LineRecognizer implements Recognizer {
  private static final String NAME = "LineRecognizer";

  /** The pixels of a padded batch: those of 16 lines that are 32 high and 512 wide. */
  private static final long BATCH_PIXELS = 16 * 32 * 512;

  /** A scaled image, and the width that it had. */
  private record Line(NDArray scaled, int width) {}

  private final CtcNetwork network;
  private final LineFeatures features;
  private final CtcTranscriber transcriber;

  private LineRecognizer(
      CtcNetwork network, LineFeatures features, Alphabet alphabet, Decoding decoding) {
    network.requireFits(NAME, alphabet, "the height", features.height());
    // A hotword that cannot be spelled is reported now, and not by the first line.
    var _ = decoding.search(alphabet);
    this.network = network;
    this.features = features;
    transcriber = new CtcTranscriber(alphabet, decoding);
  }

  /** Loads what {@link #save} or the example {@code ocr} wrote, in float32 on the CPU. */
  public static LineRecognizer load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /** Loads a model onto a device, in a float type. */
  public static LineRecognizer load(ModelFiles files, Device device, DType dtype) {
    String owner = NAME + ".load";
    Arguments.notNull(owner, "files", files);
    Arguments.notNull(owner, "device", device);
    Arguments.notNull(owner, "dtype", dtype);
    Arguments.require(dtype.isFloat(), owner, "dtype", dtype, "a float type");
    return SavedRecognizer.load(files, SavedRecognizer.LINES, saved -> of(saved, device, dtype));
  }

  /**
   * Loads a recognizer that was saved with a network of your own.
   *
   * @param network makes the network for a number of classes, such as {@code MyNetwork::new}
   */
  public static LineRecognizer load(ModelFiles files, IntFunction<? extends CtcNetwork> network) {
    Arguments.notNull(NAME + ".load", "files", files);
    Arguments.notNull(NAME + ".load", "network", network);
    return SavedRecognizer.load(
        files, SavedRecognizer.LINES, saved -> of(saved, saved.network(network)));
  }

  /**
   * Loads a {@code model.safetensors}, or a checkpoint that was written with {@link #metadata()},
   * in float32. A checkpoint decodes greedily.
   */
  public static LineRecognizer loadFile(Path file, Device device) {
    Arguments.notNull(NAME + ".loadFile", "file", file);
    Arguments.notNull(NAME + ".loadFile", "device", device);
    return SavedRecognizer.load(
        file, SavedRecognizer.LINES, saved -> of(saved, device, DType.FLOAT32));
  }

  /**
   * Returns a recognizer that scales lines to 32 pixels high, and decodes greedily. It shares the
   * network, and so sees its training.
   */
  public static LineRecognizer of(CtcNetwork network, Alphabet alphabet) {
    return of(network, alphabet, LineFeatures.STANDARD_HEIGHT);
  }

  /** Like {@link #of(CtcNetwork, Alphabet)}, for a network that takes columns of another height. */
  public static LineRecognizer of(CtcNetwork network, Alphabet alphabet, int height) {
    String owner = NAME + ".of";
    Arguments.notNull(owner, "network", network);
    Arguments.notNull(owner, "alphabet", alphabet);
    int most = LineFeatures.MAX_HEIGHT;
    Arguments.require(height >= 1 && height <= most, owner, "height", height, "1 to " + most);
    return new LineRecognizer(network, new LineFeatures(height), alphabet, Decoding.greedy());
  }

  private static LineRecognizer of(SavedRecognizer saved, Device device, DType dtype) {
    return of(saved, saved.network(saved.lineFeatures().height(), device, dtype));
  }

  private static LineRecognizer of(SavedRecognizer saved, CtcNetwork network) {
    return new LineRecognizer(network, saved.lineFeatures(), saved.alphabet(), saved.decoding());
  }

  /** Returns a copy on the same weights that decodes in another way. */
  @Override
  public LineRecognizer withDecoding(Decoding decoding) {
    Arguments.notNull(NAME + ".withDecoding", "decoding", decoding);
    return new LineRecognizer(network, features, alphabet(), decoding);
  }

  /**
   * Returns a copy with further classes, to fine-tune on new characters. Until it is trained, it
   * gives the same greedy text.
   *
   * @param extended this recognizer's alphabet, {@linkplain Alphabet#extendedBy extended}
   */
  @Override
  public LineRecognizer withAlphabet(Alphabet extended) {
    String owner = NAME + ".withAlphabet";
    ClassGrowth.checkExtends(owner, alphabet(), extended);
    return extended.equals(alphabet())
        ? this
        : new LineRecognizer(
            ClassGrowth.grow(owner, network, extended.classes()), features, extended, decoding());
  }

  /** Reads an image file, in any format of {@link Images}. */
  public Transcript read(Path file) {
    return read(file, List.of());
  }

  /** Reads an image file, and favors some words and phrases besides those of the decoding. */
  public Transcript read(Path file, Collection<String> hotwords) {
    return read(List.of(Arguments.notNull(NAME + ".read", "file", file)), hotwords).getFirst();
  }

  /** Reads a gray image (height, width) of bytes, or of floats from 0 to 1. */
  public Transcript read(NDArray image) {
    return read(image, List.of());
  }

  /** Like {@link #read(NDArray)}, with hotwords. */
  public Transcript read(NDArray image, Collection<String> hotwords) {
    Arguments.notNull(NAME + ".read", "image", image);
    List<String> phrases = checked(hotwords);
    try (var _ = Scope.open()) {
      return decode(List.of(line(image)), phrases).getFirst();
    }
  }

  /**
   * Reads image files in batches, and returns their transcripts in order. Only a few are in memory
   * at a time. A file that cannot be read ends the call, with an error that names it.
   */
  public List<Transcript> read(List<Path> files) {
    return read(files, List.of());
  }

  /** Like {@link #read(List)}, with hotwords. */
  public List<Transcript> read(List<Path> files, Collection<String> hotwords) {
    Arguments.noNulls(NAME + ".read", "files", files);
    List<String> phrases = checked(hotwords);
    List<Transcript> transcripts = new ArrayList<>();
    List<Line> batch = new ArrayList<>();
    long largest = 0;
    try (var _ = Scope.open()) {
      for (Path file : files) {
        Line line = line(file);
        largest = Math.max(largest, line.scaled.size());
        if (largest * (batch.size() + 1) > BATCH_PIXELS) {
          transcripts.addAll(decode(batch, phrases));
          batch.forEach(done -> done.scaled.release());
          batch.clear();
          largest = line.scaled.size();
        }
        batch.add(line);
      }
      transcripts.addAll(decode(batch, phrases));
    }
    return List.copyOf(transcripts);
  }

  @Override
  public Transcript recognize(Sample sample) {
    Arguments.notNull(NAME + ".recognize", "sample", sample);
    try (var _ = Scope.open()) {
      return sample.named(() -> read(sample.image()));
    }
  }

  /**
   * Finds the columns of a line's known text. The words keep their case and punctuation. One that
   * the model cannot spell gets the columns between its neighbors.
   */
  public Transcript align(Path file, String text) {
    Arguments.notNull(NAME + ".align", "file", file);
    Arguments.notNull(NAME + ".align", "text", text);
    try (var _ = Scope.open()) {
      return align(line(file), text);
    }
  }

  /** Like {@link #align(Path, String)}, for a gray image (height, width). */
  public Transcript align(NDArray image, String text) {
    Arguments.notNull(NAME + ".align", "image", image);
    Arguments.notNull(NAME + ".align", "text", text);
    try (var _ = Scope.open()) {
      return align(line(image), text);
    }
  }

  /**
   * Returns what the network takes for a gray image: float32 (columns, height) on the CPU, scaled
   * with antialiasing and standardized over the line.
   */
  public NDArray preprocess(NDArray image) {
    Arguments.notNull(NAME + ".preprocess", "image", image);
    try (Scope scope = Scope.open()) {
      return scope.keep(features.features(features.scale(image)));
    }
  }

  /** Returns the network, which shares this recognizer's weights. */
  @Override
  public CtcNetwork network() {
    return network;
  }

  /** Returns the network's classes. */
  @Override
  public Alphabet alphabet() {
    return transcriber.alphabet();
  }

  /** Returns how this decodes. */
  @Override
  public Decoding decoding() {
    return transcriber.decoding();
  }

  /** Returns the metadata that lets {@link #loadFile} open a checkpoint of the network. */
  @Override
  public Map<String, String> metadata() {
    return SavedRecognizer.metadata(
        SavedRecognizer.LINES, network, alphabet(), features.settings());
  }

  /** Writes the current weights, the preprocessing and the decoding to a folder. */
  @Override
  public void save(Path folder) {
    Arguments.notNull(NAME + ".save", "folder", folder);
    SavedRecognizer.save(folder, metadata(), network, decoding());
  }

  LineFeatures features() {
    return features;
  }

  private List<String> checked(Collection<String> hotwords) {
    return List.copyOf(Arguments.noNulls(NAME + ".read", "hotwords", hotwords));
  }

  private Line line(Path file) {
    try (Scope scope = Scope.open()) {
      Sample sample = Sample.of(file, "");
      Line line = sample.named(() -> line(sample.image()));
      return new Line(scope.keep(line.scaled), line.width);
    }
  }

  private Line line(NDArray image) {
    return new Line(features.scale(image), (int) image.size(1));
  }

  private List<Transcript> decode(List<Line> lines, List<String> hotwords) {
    try (var _ = Scope.open()) {
      List<NDArray> logits = logits(lines);
      List<Transcript> transcripts = new ArrayList<>();
      for (int i = 0; i < lines.size(); i++) {
        Line line = lines.get(i);
        NDArray frames =
            features.isBlank(line.scaled) ? logits.get(i).slice(0, 0, 0) : logits.get(i);
        Transcript read = transcriber.decode(frames, columnsPerFrame(line), line.width, hotwords);
        transcripts.add(WordEdges.fit(read, line.scaled, line.width));
      }
      return transcripts;
    }
  }

  private Transcript align(Line line, String text) {
    if (!text.isBlank() && features.isBlank(line.scaled)) {
      throw new CortadoException(NAME + ".align: the image is blank, so it cannot hold the text");
    }
    NDArray logits = logits(List.of(line)).getFirst();
    Transcript aligned = transcriber.align(logits, columnsPerFrame(line), line.width, text);
    return WordEdges.fit(aligned, line.scaled, line.width);
  }

  private List<NDArray> logits(List<Line> lines) {
    if (lines.isEmpty()) {
      return List.of();
    }
    try (var _ = Autograd.pause();
        var _ = Autograd.training(false)) {
      List<NDArray> columns = lines.stream().map(line -> features.features(line.scaled)).toList();
      return BatchLogits.of(network, Padded.timeMajor(columns)).sequences();
    }
  }

  private double columnsPerFrame(Line line) {
    return (double) network.stride() * line.width / line.scaled.size(1);
  }
}
