package dev.cortado.models.internal.lora;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.internal.arrays.Safetensors;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.config.HubNames;
import dev.cortado.models.internal.hub.ModelFolder;
import dev.cortado.models.internal.lora.LowRankAdapter.Settings;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** An adapter in PEFT's format: a config, and the arrays of the adapters and of the heads. */
public final class AdapterFolder {
  public static final String CONFIG = "adapter_config.json";
  public static final String WEIGHTS = "adapter_model.safetensors";
  public static final String PYTORCH_WEIGHTS = "adapter_model.bin";

  private static final String PREFIX = "base_model.model.";
  private static final String VIT = "vit.";
  private static final String DOWN = "lora_A.weight";
  private static final String UP = "lora_B.weight";

  /** Any other key must be off, since new ones keep arriving and may change the result. */
  private static final Set<String> KNOWN_KEYS =
      Set.of(
          // Read or checked.
          "peft_type",
          "r",
          "lora_alpha",
          "lora_dropout",
          "use_rslora",
          "bias",
          "init_lora_weights",
          // The arrays' names say which layers these have selected.
          "target_modules",
          "exclude_modules",
          "layers_to_transform",
          "layers_pattern",
          "modules_to_save",
          "task_type",
          // Descriptions, and settings that matter only with an option that is refused.
          "auto_mapping",
          "base_model_name_or_path",
          "revision",
          "peft_version",
          "inference_mode",
          "fan_in_fan_out",
          "merge_weights",
          "megatron_core",
          "qalora_group_size");

  private final Path file;
  private final Settings settings;
  private final Map<String, NDArray> arrays = new LinkedHashMap<>();

  /** Reads the files. The arrays belong to the current scope. */
  public AdapterFolder(Path configFile, Path weightFile) {
    file = weightFile;
    settings = settingsOf(Config.read(configFile));
    ArrayFiles.read(weightFile)
        .forEach(
            (name, array) -> {
              if (!name.startsWith(PREFIX)) {
                throw misfit(FileErrors.quote(name) + " does not start with " + PREFIX);
              }
              arrays.put(hubName(name.substring(PREFIX.length())), array);
            });
  }

  /** PEFT saves the names that modules have in memory, which for ViT are not those in its files. */
  private static String hubName(String name) {
    return name.startsWith(VIT) ? VIT + HubNames.vit(name.substring(VIT.length())) : name;
  }

  private static String moduleName(String name) {
    return name.startsWith(VIT) ? VIT + HubNames.vitModule(name.substring(VIT.length())) : name;
  }

  private static List<String> moduleNames(Map<String, ?> layers) {
    return layers.keySet().stream().map(AdapterFolder::moduleName).toList();
  }

  private static Settings settingsOf(Config config) {
    config.require("peft_type", "LORA");
    config.require("bias", "none");
    // The other ways to initialize, such as PiSSA, also change the base model's weights.
    config.require("init_lora_weights", true, false, "gaussian", "orthogonal");
    for (String key : config.keys()) {
      boolean off =
          switch (config.value(key)) {
            case null -> true;
            case Boolean flag -> !flag;
            case Map<?, ?> map -> map.isEmpty();
            case Collection<?> list -> list.isEmpty();
            default -> false;
          };
      if (!off && !KNOWN_KEYS.contains(key)) {
        throw config.unsupported(key, List.of());
      }
    }
    int rank = config.size("r", 8);
    double alpha = config.number("lora_alpha", 8);
    double dropout = config.number("lora_dropout", 0);
    if (!Double.isFinite(alpha)) {
      throw config.invalid("lora_alpha", "a finite number");
    }
    if (!(dropout >= 0 && dropout <= 1)) {
      throw config.invalid("lora_dropout", "a probability");
    }
    // Rank-stabilized LoRA divides by the root of the rank instead.
    return new Settings(
        rank, config.flag("use_rslora", false) ? alpha * Math.sqrt(rank) : alpha, dropout);
  }

  public Settings settings() {
    return settings;
  }

  /** Returns the layers that the arrays are for, or throws unless every array fits the model. */
  public Selection select(Layer model) {
    Map<String, Layer> layers = Selection.layersOf(model);
    Map<String, Linear> targets = new LinkedHashMap<>();
    Map<String, Layer> heads = new LinkedHashMap<>();
    Set<String> unused = new HashSet<>(arrays.keySet());
    layers.forEach(
        (name, layer) -> {
          if (layer instanceof Linear linear && arrays.containsKey(join(name, DOWN))) {
            NDArray weight = linear.weight().data();
            requireShape(join(name, DOWN), Shape.of(settings.rank(), weight.size(1)));
            requireShape(join(name, UP), Shape.of(weight.size(0), settings.rank()));
            unused.removeAll(List.of(join(name, DOWN), join(name, UP)));
            targets.put(name, linear);
          } else if (isStoredWhole(name, layer, unused)) {
            layer.parameters().forEach((key, p) -> requireShape(join(name, key), p.data().shape()));
            layer.checkLoad(stateOf(name));
            stateOf(name).keySet().forEach(key -> unused.remove(join(name, key)));
            heads.put(name, layer);
          }
        });
    for (String name : arrays.keySet()) {
      if (unused.contains(name)) {
        throw misfit("the model has no layer for " + FileErrors.quote(name));
      }
    }
    Selection.newHeads(model)
        .forEach(
            (name, head) -> {
              if (!Selection.parametersOf(heads.values()).containsAll(head.parameters().values())) {
                throw misfit("it has no weights for the model's new layer " + name);
              }
            });
    return Selection.of(model, targets, heads);
  }

  private static boolean isStoredWhole(String name, Layer layer, Set<String> stored) {
    Set<String> keys = layer.parameters().keySet();
    return !keys.isEmpty() && keys.stream().allMatch(key -> stored.contains(join(name, key)));
  }

  /** Returns the state of the adapter or the head of this name. */
  public Map<String, NDArray> stateOf(String layer) {
    String prefix = join(layer, "");
    Map<String, NDArray> state = new LinkedHashMap<>();
    arrays.forEach(
        (name, array) -> {
          if (name.startsWith(prefix)) {
            state.put(name.substring(prefix.length()), array);
          }
        });
    return state;
  }

  /** Writes the adapters that the targets hold, and the heads. */
  public static void write(Path folder, Settings settings, Selection selection) {
    Map<String, Layer> layers = new LinkedHashMap<>();
    selection
        .targets()
        .forEach((n, linear) -> layers.put(n, Objects.requireNonNull(linear.adapter())));
    layers.putAll(selection.heads());
    if (Selection.parametersOf(layers.values()).stream().anyMatch(Parameter::isQuantized)) {
      throw new CortadoException(
          "Lora.save: an adapter or a head is quantized, and the file holds only floats; call Quantization.dequantize(model) first");
    }
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    layers.forEach(
        (name, layer) ->
            layer
                .state()
                .forEach((key, array) -> arrays.put(PREFIX + moduleName(join(name, key)), array)));
    Config config =
        Config.of(CONFIG, Map.of("peft_type", "LORA"))
            .with("r", settings.rank())
            .with("lora_alpha", settings.alpha())
            .with("lora_dropout", settings.dropout())
            .with("bias", "none")
            .with("target_modules", moduleNames(selection.targets()))
            .with("modules_to_save", moduleNames(selection.heads()));
    try {
      ModelFolder.writeAdapter(
          folder,
          Map.of(
              WEIGHTS,
              out -> new Safetensors().write(out, arrays, Map.of("format", "pt")),
              CONFIG,
              out -> out.write(config.toJson())));
    } catch (IOException e) {
      throw FileErrors.cannot("save the adapter to " + folder, e);
    } finally {
      arrays.values().forEach(NDArray::release);
    }
  }

  private void requireShape(String name, Shape expected) {
    NDArray array = arrays.get(name);
    if (array == null) {
      throw misfit("it lacks " + name);
    }
    if (!array.shape().equals(expected) || !array.dtype().isFloat()) {
      throw misfit(
          "%s is %s %s, expected floats %s"
              .formatted(name, array.dtype(), array.shape(), expected));
    }
  }

  private CortadoException misfit(String problem) {
    return new CortadoException(
        FileErrors.printable(
            "%s does not fit: %s; load it into the model, with the head, that it was trained on"
                .formatted(file, problem)));
  }

  private static String join(String layer, String name) {
    return layer.isEmpty() ? name : layer + "." + name;
  }
}
