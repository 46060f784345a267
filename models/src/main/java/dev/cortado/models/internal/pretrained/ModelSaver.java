package dev.cortado.models.internal.pretrained;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.arrays.Safetensors;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.hub.ModelFolder;
import dev.cortado.models.internal.lora.MergedState;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * Writes a model's folder. It holds the files that go with the weights in memory, so that saving
 * does not depend on the folder that they came from. The weights are streamed, never copied whole.
 */
public final class ModelSaver {
  /** The files that describe a tokenizer. */
  public static final List<String> TOKENIZER_FILES =
      List.of(
          "tokenizer.json",
          "tokenizer_config.json",
          "special_tokens_map.json",
          "added_tokens.json",
          "vocab.txt",
          "vocab.json",
          "merges.txt");

  /** The key of config.json, and its value, that mark a model which has quantized weights. */
  static final String QUANTIZATION = "quantization_config";

  static final Map<String, Object> OWN_METHOD = Map.of("quant_method", "cortado");

  private static final long MAX_COMPANION_BYTES = 256 << 20;

  private final Config config;
  private final Map<String, AtomicFile.Content> companions = new LinkedHashMap<>();

  /** Takes the config.json to write, and those of the named files that the model has. */
  public ModelSaver(ModelFiles files, Config config, List<String> names) {
    this.config = config;
    for (String name : names) {
      Optional<Path> file = files.find(name);
      try {
        if (file.isPresent()) {
          FileErrors.checkLimit("its size in bytes", Files.size(file.get()), MAX_COMPANION_BYTES);
          byte[] bytes = Files.readAllBytes(file.get());
          companions.put(name, out -> out.write(bytes));
        }
      } catch (IOException e) {
        throw FileErrors.cannot("read " + name + " of " + files, e);
      }
    }
  }

  private ModelSaver(ModelSaver other, Config config) {
    this.config = config;
    companions.putAll(other.companions);
  }

  /** Returns a saver of the same files with another config.json. */
  public ModelSaver with(Config changed) {
    return new ModelSaver(this, changed);
  }

  /** Returns a saver that writes these files too, in place of any of the same names. */
  public ModelSaver with(Map<String, AtomicFile.Content> files) {
    ModelSaver saver = new ModelSaver(this, config);
    saver.companions.putAll(files);
    return saver;
  }

  /** Returns a saver that leaves out the named files. */
  public ModelSaver without(List<String> names) {
    ModelSaver saver = new ModelSaver(this, config);
    names.forEach(saver.companions::remove);
    return saver;
  }

  /** Saves a network whose names and shapes are those of the files. */
  public void save(Path folder, Layer network) {
    save(folder, network, UnaryOperator.identity());
  }

  /**
   * Saves a network, with a function from its state to the arrays of the file.
   *
   * @param stored may rename, transpose, drop and add arrays, but must treat each on its own, since
   *     it is also given parts of the state. It gets views of the live weights, with a tied one
   *     under its first name only. A name such as {@code 2_Dense/linear.bias} goes to a subfolder's
   *     file.
   */
  public void save(Path folder, Layer network, UnaryOperator<Map<String, NDArray>> stored) {
    Arguments.notNull("save", "folder", folder);
    try (var _ = Scope.open();
        var _ = Autograd.pause()) {
      MergedState state = MergedState.of(network);
      Map<String, NDArray> arrays = stored.apply(new LinkedHashMap<>(state.unmerged()));
      Map<String, AtomicFile.Content> files = weightFiles(arrays, merged(state, stored));
      files.putAll(companions);
      // Older versions of transformers know only the second key.
      String type = typeOf(arrays).name();
      boolean quantized = network.parameters().values().stream().anyMatch(Parameter::isQuantized);
      byte[] json =
          config
              .with("dtype", type)
              .with("torch_dtype", type)
              .with(QUANTIZATION, quantized ? OWN_METHOD : null)
              .toJson();
      files.put("config.json", out -> out.write(json));
      ModelFolder.write(folder, files);
    } catch (IOException e) {
      throw FileErrors.cannot("save the model to " + folder, e);
    }
  }

  /** Returns what computes each weight that has an adapter, by its name in the file. */
  private static Map<String, Supplier<NDArray>> merged(
      MergedState state, UnaryOperator<Map<String, NDArray>> stored) {
    Map<String, Supplier<NDArray>> merged = new HashMap<>();
    Set<String> added = stored.apply(new HashMap<>()).keySet();
    for (String name : state.adapted()) {
      NDArray base = Objects.requireNonNull(state.unmerged().get(name));
      for (String key : stored.apply(only(name, base)).keySet()) {
        if (!added.contains(key)) {
          merged.put(
              key,
              () -> Objects.requireNonNull(stored.apply(only(name, state.merge(name))).get(key)));
        }
      }
    }
    return merged;
  }

  private static Map<String, NDArray> only(String name, NDArray array) {
    return new HashMap<>(Map.of(name, array));
  }

  private static Map<String, AtomicFile.Content> weightFiles(
      Map<String, NDArray> arrays, Map<String, Supplier<NDArray>> computed) {
    Map<String, AtomicFile.Content> files = new LinkedHashMap<>();
    for (String folder : arrays.keySet().stream().map(ModelSaver::folderOf).distinct().toList()) {
      files.put(
          folder + "model.safetensors",
          out ->
              new Safetensors()
                  .write(out, in(folder, arrays), Map.of("format", "pt"), in(folder, computed)));
    }
    return files;
  }

  private static <T> Map<String, T> in(String folder, Map<String, T> named) {
    Map<String, T> inside = new LinkedHashMap<>();
    named.forEach(
        (name, value) -> {
          if (folderOf(name).equals(folder)) {
            inside.put(name.substring(folder.length()), value);
          }
        });
    return inside;
  }

  private static String folderOf(String name) {
    return name.substring(0, name.indexOf('/') + 1);
  }

  /** A 16-bit network keeps its running statistics in float32, so the largest array decides. */
  private static DType typeOf(Map<String, NDArray> arrays) {
    return arrays.values().stream()
        .filter(array -> array.dtype().isFloat())
        .max(Comparator.comparingLong(NDArray::size))
        .map(NDArray::dtype)
        .orElse(DType.FLOAT32);
  }
}
