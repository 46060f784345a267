package dev.cortado.models.internal.sentence;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.encoders.Architecture;
import dev.cortado.models.internal.encoders.Encoder;
import dev.cortado.models.internal.encoders.PackedTokens;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.ModelSaver;
import dev.cortado.nn.Layer;
import dev.cortado.ops.Norms;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An encoder, its pooling, and the dense layers and normalization that follow. */
public final class SentenceNetwork {
  private static final String VECTOR = "sentence_embedding";

  private final Encoder encoder;
  private final Pooling pooling;
  private final List<UnaryOperator<NDArray>> steps = new ArrayList<>();
  private final Map<String, DenseModule> denseByFolder = new LinkedHashMap<>();
  private final int dimension;
  private final ModelSaver saver;

  /** No vector depends on the pooler, but a saved model keeps it for a later classifier. */
  private final Map<String, NDArray> pooler = new LinkedHashMap<>();

  /** Loads the modules of a model, or mean pooling if it lists none. */
  public SentenceNetwork(ModelFiles files, SentenceConfig sentence, Device device, DType dtype) {
    Config config = ModelLoader.config(files);
    Architecture architecture = Architecture.of(config);
    List<String> names = new ArrayList<>(ModelSaver.TOKENIZER_FILES);
    names.addAll(sentence.fileNames());
    List<Config> modules = sentence.modules();
    if (!modules.isEmpty() && !SentenceConfig.kind(modules.getFirst()).equals("Pooling")) {
      throw modules.getFirst().unsupported("type", List.of("Pooling, after the Transformer"));
    }
    modules.forEach(module -> names.add(configName(module)));
    pooling =
        modules.isEmpty()
            ? Pooling.MEAN
            : Pooling.of(Config.read(files.get(configName(modules.getFirst()))));
    encoder =
        ModelLoader.load(
            files,
            device,
            dtype,
            Architecture.UNUSED,
            w -> {
              keepPooler(architecture.backbone(w));
              return architecture.encoder(config, w);
            });
    int width = encoder.width() * pooling.modes().size();
    for (Config module : modules.stream().skip(1).toList()) {
      switch (SentenceConfig.kind(module)) {
        case "Dense" -> {
          String folder = module.string("path");
          Config options = vectorOptions(Config.read(files.get(configName(module))));
          DenseModule dense = DenseModule.load(files, folder, options, width, device, dtype);
          denseByFolder.put(folder, dense);
          steps.add(dense::forward);
          width = dense.outputs();
        }
        case "Normalize" -> {
          files
              .find(configName(module))
              .map(Config::read)
              .ifPresent(options -> SentenceConfig.refuseOthers(vectorOptions(options), List.of()));
          steps.add(x -> Norms.normalize(x, 1));
        }
        default -> throw module.unsupported("type", List.of("Dense", "Normalize"));
      }
    }
    dimension = Math.min(width, sentence.truncatedDimension().orElse(width));
    saver = new ModelSaver(files, architecture.saved(config, "Model"), names);
  }

  private static String configName(Config module) {
    String folder = module.string("path");
    if (!folder.matches("[\\w-]+")) {
      throw module.invalid("path", "the name of a folder beside modules.json");
    }
    return folder + "/config.json";
  }

  /** Checks that a module works on the pooled vector, and returns its other options. */
  private static Config vectorOptions(Config options) {
    options.require("module_input_name", VECTOR);
    options.require("module_output_name", VECTOR);
    return options.with("module_input_name", null).with("module_output_name", null);
  }

  private void keepPooler(Weights w) {
    for (String name : List.of("pooler.dense.weight", "pooler.dense.bias")) {
      if (w.has(name)) {
        pooler.put(name, w.to(Device.cpu()).read(name, w.shape(name).toArray()).leaveScopes());
      }
    }
  }

  public Encoder encoder() {
    return encoder;
  }

  public int dimension() {
    return dimension;
  }

  /**
   * Returns the encoder's parts under their own names, and each dense module under its folder's.
   */
  public Map<String, Layer> parts() {
    Map<String, Layer> parts = new LinkedHashMap<>(encoder.namedChildren());
    parts.putAll(denseByFolder);
    return parts;
  }

  /** Returns (N, dimension). The first {@code promptLength} tokens of each text are its prompt. */
  public NDArray forward(
      NDArray ids,
      NDArray mask,
      @Nullable NDArray typeIds,
      @Nullable PackedTokens packed,
      int promptLength) {
    NDArray x = pooling.forward(encoder.tokens(ids, mask, typeIds, packed), mask, promptLength);
    for (UnaryOperator<NDArray> step : steps) {
      x = step.apply(x);
    }
    return x.size(1) == dimension ? x : x.slice(1, 0, dimension);
  }

  /** Writes the model in the layout that it was loaded from. */
  public void save(Path folder, Layer network) {
    saver.save(
        folder,
        network,
        state -> {
          Map<String, NDArray> stored = new LinkedHashMap<>();
          state.forEach((name, array) -> stored.put(storedName(name), array));
          pooler.forEach((name, array) -> stored.put(name, array.to(encoder.dtype())));
          return stored;
        });
  }

  private String storedName(String name) {
    String part = name.substring(0, Math.max(0, name.indexOf('.')));
    return denseByFolder.containsKey(part) ? name.replaceFirst("\\.", "/") : name;
  }
}
