package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.CheckpointFiles;
import dev.cortado.io.Weights;
import dev.cortado.io.internal.arrays.Safetensors;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Quantization;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.hub.ModelFolder;
import dev.cortado.models.internal.lora.MergedState;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Cortado's own format for a CTC recognizer: a folder with {@code model.safetensors}, whose
 * metadata holds the alphabet, the features and the network's name, and the files of its {@link
 * Decoding}. The examples have written it since the first release. A checkpoint with the same
 * metadata serves too.
 */
final class SavedRecognizer {
  /** The kinds, which the metadata has under "example". */
  static final String SPEECH = "speech";

  static final String LINES = "ocr";

  private static final String FILE = "model.safetensors";
  private static final String CONFIG = "config.json";
  private static final String KIND = "example";
  private static final String OWN_NETWORK = "own_network";
  private static final String PRETRAINED = "pretrained";
  private static final String MEAN = "band_mean";
  private static final String DEVIATION = "band_deviation";

  private final Path file;
  private final RecognizerSettings settings;
  private final Decoding decoding;

  private SavedRecognizer(Path file, String kind, Supplier<Decoding> decoding) {
    this.file = file;
    settings = new RecognizerSettings(file.toString(), ArrayFiles.metadata(file));
    String found = settings.text(KIND);
    if (!found.equals(kind)) {
      throw settings.error(
          "holds %s (example \"%s\"), not %s%s"
              .formatted(
                  describe(found),
                  FileErrors.shorten(found),
                  describe(kind),
                  switch (found) {
                    case SPEECH -> "; load it with SpeechRecognizer";
                    case LINES -> "; load it with LineRecognizer";
                    default -> "";
                  }));
    }
    this.decoding = decoding.get();
  }

  /** Tells whether the files are of this format, and not of that of {@code transformers}. */
  static boolean isIn(ModelFiles files) {
    // A run's folder may hold anybody's config.json, but a model on the hub is not worth fetching.
    if (files.commit().isPresent() && files.find(CONFIG).isPresent()) {
      return false;
    }
    return files.find(FILE).filter(file -> ArrayFiles.metadata(file).containsKey(KIND)).isPresent();
  }

  /** Opens a folder and reads it with a function, again if a save replaced it meanwhile. */
  static <T> T load(ModelFiles files, String kind, Function<SavedRecognizer, T> read) {
    return ModelFolder.readWhole(
        files.toString(),
        () -> isIn(files) ? files.find(FILE) : Optional.empty(),
        () ->
            read.apply(
                new SavedRecognizer(weights(files, kind), kind, () -> Decoding.load(files))));
  }

  /** Like the other, for a folder, its model file, or a checkpoint, which decodes greedily. */
  static <T> T load(Path path, String kind, Function<SavedRecognizer, T> read) {
    if (Files.isDirectory(path)) {
      return load(ModelFiles.of(path), kind, read);
    }
    Supplier<Decoding> decoding =
        () ->
            path.endsWith(FILE)
                ? Decoding.load(ModelFiles.of(path.toAbsolutePath().resolveSibling("")))
                : Decoding.greedy();
    return read.apply(new SavedRecognizer(path, kind, decoding));
  }

  Alphabet alphabet() {
    return settings.alphabet();
  }

  Decoding decoding() {
    return decoding;
  }

  LineFeatures lineFeatures() {
    return new LineFeatures(settings.number("height", 1, LineFeatures.MAX_HEIGHT));
  }

  SpeechFeatures speechFeatures() {
    int rate = settings.number("sample_rate", 1, Integer.MAX_VALUE);
    SpeechFeatures features;
    if (settings.has("features")) {
      if (!settings.text("features").equals("waveform")) {
        throw settings.invalid("features", "a kind that this release knows; update Cortado");
      }
      features = SpeechFeatures.waveform(rate);
    } else {
      int bands = settings.number("bands", 1, 4096);
      int window = settings.number("window_ms", 1, 60_000);
      int hop = settings.number("hop_ms", 1, 60_000);
      features = settings.checked(() -> SpeechFeatures.logMel(rate, bands, window, hop));
    }
    String normalization = settings.textOr("normalization", "utterance");
    if (normalization.equals("utterance") && !hasStatisticsAsArrays()) {
      return features;
    }
    if (normalization.equals("speech-mean")) {
      return settings.checked(features::withSpeechMeanRemoved);
    }
    if (!normalization.equals("fixed") && !hasStatisticsAsArrays()) {
      throw settings.invalid("normalization", "a kind that this release knows; update Cortado");
    }
    float[] mean = statistic(MEAN);
    float[] deviation = statistic(DEVIATION);
    return settings.checked(() -> features.withStatistics(mean, deviation));
  }

  /**
   * Returns the standard network with its weights.
   *
   * @param size of a step of the features
   */
  CtcNetwork network(int size, Device device, DType dtype) {
    if (settings.has(OWN_NETWORK)) {
      throw settings.error(
          "was saved with a network of your own, %s; give it to load, as in load(files, %1$s::new)"
              .formatted(FileErrors.shorten(settings.text(OWN_NETWORK))));
    }
    if (settings.textOr("network", "").equals(PRETRAINED)) {
      throw settings.error(
          "is a checkpoint of a pretrained architecture, which has no config in it; resume the run, and load the folder that it saves");
    }
    CtcNetwork network = network(classes -> CtcNetworks.rebuild(settings, classes, size));
    network.to(dtype);
    network.to(device);
    return network;
  }

  /** Returns the network that a function makes for a number of classes, with the weights. */
  CtcNetwork network(IntFunction<? extends CtcNetwork> make) {
    @Nullable CtcNetwork network = make.apply(alphabet().classes());
    if (network == null) {
      throw new CortadoException("load: the function returned null; expected a network");
    }
    if (settings.has(OWN_NETWORK)) {
      // Its weights need not show a stride, and the places of words depend on it.
      settings.require("stride", network.stride());
    }
    if (isQuantized()) {
      Quantization.load(network, file);
      return network;
    }
    if (!hasStatisticsAsArrays()) {
      ArrayFiles.load(file, network);
      return network;
    }
    try (var _ = Scope.open()) {
      Map<String, NDArray> state = new HashMap<>(arrays());
      state.remove(MEAN);
      state.remove(DEVIATION);
      return settings.checked(
          () -> {
            network.load(state);
            return network;
          });
    }
  }

  /** Returns all that is needed, besides the weights and the decoding, to load a recognizer. */
  static Map<String, String> metadata(
      String kind, CtcNetwork network, Alphabet alphabet, Map<String, String> features) {
    Map<String, String> metadata = new TreeMap<>(features);
    metadata.put(KIND, kind);
    metadata.putAll(RecognizerSettings.of(alphabet));
    if (network instanceof StandardNetwork standard) {
      metadata.putAll(standard.settings());
    } else {
      String name = network.getClass().getSimpleName();
      metadata.put(OWN_NETWORK, name.isEmpty() ? "MyNetwork" : name);
      metadata.put("stride", Integer.toString(network.stride()));
    }
    return metadata;
  }

  /**
   * Returns the metadata for a checkpoint of an architecture that only its config.json describes.
   */
  static Map<String, String> asPretrained(Map<String, String> metadata) {
    Map<String, String> changed = new TreeMap<>(metadata);
    changed.remove(OWN_NETWORK);
    changed.put("network", PRETRAINED);
    return changed;
  }

  /** Replaces the model in a folder as a whole, with any adapters merged into its weights. */
  static void save(
      Path folder, Map<String, String> metadata, CtcNetwork network, Decoding decoding) {
    try (var _ = Scope.open();
        var _ = Autograd.pause()) {
      MergedState state = MergedState.of(network);
      Map<String, Supplier<NDArray>> merged = new HashMap<>();
      state.adapted().forEach(name -> merged.put(name, () -> state.merge(name)));
      Map<String, AtomicFile.Content> files = new LinkedHashMap<>(decoding.files());
      files.put(FILE, out -> new Safetensors().write(out, state.unmerged(), metadata, merged));
      ModelFolder.writeRecognizer(folder, files);
    } catch (IOException e) {
      throw FileErrors.cannot("save the model to " + folder, e);
    }
  }

  private boolean isQuantized() {
    try (Weights stored = Weights.open(file)) {
      return stored.names().stream().anyMatch(stored::isQuantized);
    }
  }

  /** The first release kept a streaming model's statistics among its weights. */
  private boolean hasStatisticsAsArrays() {
    return !settings.has("normalization") && settings.textOr("streaming", "").equals("1");
  }

  private float[] statistic(String name) {
    if (!hasStatisticsAsArrays()) {
      return settings.floats(name);
    }
    try (var _ = Scope.open()) {
      NDArray values = arrays().get(name);
      if (values == null) {
        throw settings.error("is a streaming model, but lacks its " + name);
      }
      return values.toFloatArray();
    }
  }

  private Map<String, NDArray> arrays() {
    Map<String, NDArray> arrays = ArrayFiles.read(file);
    return arrays.containsKey("head.weight") ? arrays : CheckpointFiles.read(file, "model");
  }

  private static Path weights(ModelFiles files, String kind) {
    if (isIn(files)) {
      return files.get(FILE);
    }
    Optional<Path> config = files.find(CONFIG);
    String problem;
    if (config.isPresent()) {
      problem =
          "holds a model of the type %s, not %s that Cortado saved"
              .formatted(
                  FileErrors.quote(Config.read(config.get()).string("model_type", "unknown")),
                  describe(kind));
    } else if (files.find(FILE).isPresent()) {
      return files.get(FILE);
    } else {
      problem = "has no %s; give the folder that %s was saved to".formatted(FILE, describe(kind));
    }
    throw new CortadoException(FileErrors.printable(files + " " + problem));
  }

  private static String describe(String kind) {
    return switch (kind) {
      case SPEECH -> "a speech recognizer";
      case LINES -> "a line recognizer";
      default -> "another kind of model";
    };
  }
}
