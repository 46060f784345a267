package dev.cortado.models.internal.vision;

import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.vision.Preprocessing.Crop;
import dev.cortado.models.internal.vision.Preprocessing.Sizing;
import dev.cortado.ops.internal.spatial.ResizeFilter;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** timm's plain ResNets: the same network, with torchvision's names and another config.json. */
final class TimmResNet extends ImageFamily {
  /** A bottleneck has {@code groups} groups, of {@code groupWidth} channels in the first stage. */
  private record Variant(List<Integer> depths, boolean bottleneck, int groups, int groupWidth) {}

  private static final List<Integer> DEPTHS_50 = List.of(3, 4, 6, 3);
  private static final List<Integer> DEPTHS_101 = List.of(3, 4, 23, 3);
  private static final Map<String, Variant> VARIANTS =
      Map.ofEntries(
          Map.entry("resnet18", new Variant(List.of(2, 2, 2, 2), false, 1, 64)),
          Map.entry("resnet26", new Variant(List.of(2, 2, 2, 2), true, 1, 64)),
          Map.entry("resnet34", new Variant(DEPTHS_50, false, 1, 64)),
          Map.entry("resnet50", new Variant(DEPTHS_50, true, 1, 64)),
          Map.entry("resnet101", new Variant(DEPTHS_101, true, 1, 64)),
          Map.entry("resnet152", new Variant(List.of(3, 8, 36, 3), true, 1, 64)),
          Map.entry("resnet200", new Variant(List.of(3, 24, 36, 3), true, 1, 64)),
          Map.entry("wide_resnet50_2", new Variant(DEPTHS_50, true, 1, 128)),
          Map.entry("wide_resnet101_2", new Variant(DEPTHS_101, true, 1, 128)),
          Map.entry("resnext50_32x4d", new Variant(DEPTHS_50, true, 32, 4)),
          Map.entry("resnext101_32x4d", new Variant(DEPTHS_101, true, 32, 4)),
          Map.entry("resnext101_32x8d", new Variant(DEPTHS_101, true, 32, 8)),
          Map.entry("resnext101_32x16d", new Variant(DEPTHS_101, true, 32, 16)),
          Map.entry("resnext101_32x32d", new Variant(DEPTHS_101, true, 32, 32)),
          Map.entry("resnext101_64x4d", new Variant(DEPTHS_101, true, 64, 4)));

  private static final List<String> MODEL_ARGS =
      List.of("layers", "channels", "in_chans", "num_classes", "global_pool");
  private static final int EXPANSION = 4;
  private static final Pattern BLOCK = Pattern.compile("layer([1-4])\\.(\\d+)\\.(.*)");
  private static final Pattern STAGE =
      Pattern.compile("resnet\\.encoder\\.stages\\.(\\d)\\.layers\\.(\\d+)\\.(.*)");

  /** Prefixes of names, outside a block and within one: timm's, and the network's. */
  private static final List<Map.Entry<String, String>> OUTER_NAMES =
      List.of(
          Map.entry("conv1.", "resnet.embedder.embedder.convolution."),
          Map.entry("bn1.", "resnet.embedder.embedder.normalization."),
          Map.entry("fc.", "classifier.1."));

  private static final List<Map.Entry<String, String>> BLOCK_NAMES =
      List.of(
          Map.entry("conv1.", "layer.0.convolution."),
          Map.entry("bn1.", "layer.0.normalization."),
          Map.entry("conv2.", "layer.1.convolution."),
          Map.entry("bn2.", "layer.1.normalization."),
          Map.entry("conv3.", "layer.2.convolution."),
          Map.entry("bn3.", "layer.2.normalization."),
          Map.entry("downsample.0.", "shortcut.convolution."),
          Map.entry("downsample.1.", "shortcut.normalization."));

  private final Variant variant;

  private TimmResNet(Variant variant) {
    super("resnet", "classifier.1", "TimmWrapperForImageClassification", "");
    this.variant = variant;
  }

  static TimmResNet named(Config config) {
    Variant variant = VARIANTS.get(config.string("architecture"));
    if (variant == null) {
      throw config.unsupported("architecture", new TreeSet<>(VARIANTS.keySet()));
    }
    Config arguments = config.object("model_args");
    arguments.keys().stream().filter(key -> !MODEL_ARGS.contains(key)).forEach(arguments::require);
    arguments.require("global_pool", "avg");
    config.require("global_pool", "avg");
    return new TimmResNet(variant);
  }

  @Override
  Backbone backbone(Config config, Weights weights) {
    Config arguments = config.object("model_args");
    List<Integer> planes = fourSizes(arguments, "channels", List.of(64, 128, 256, 512));
    ResNet.Bottleneck neck =
        new ResNet.Bottleneck(
            width -> width / EXPANSION * variant.groupWidth / 64 * variant.groups,
            variant.groups,
            false);
    ResNet.Layout layout =
        new ResNet.Layout(
            channels(config),
            64,
            planes.stream().map(size -> variant.bottleneck ? size * EXPANSION : size).toList(),
            fourSizes(arguments, "layers", variant.depths),
            variant.bottleneck ? neck : null,
            false,
            NDArray::relu);
    return new ResNet(layout, weights);
  }

  private static List<Integer> fourSizes(Config config, String key, List<Integer> fallback) {
    List<Integer> sizes = ResNet.Layout.sizes(config, key, fallback);
    if (sizes.size() != 4) {
      throw config.invalid(key, "one for each of 4 stages");
    }
    return sizes;
  }

  @Override
  int channels(Config config) {
    return config.object("model_args").size("in_chans", 3);
  }

  @Override
  public Preprocessing preprocessing(ModelFiles files, Config config) {
    Config data = config.object("pretrained_cfg");
    data.require("interpolation", "bilinear", "bicubic");
    data.require("crop_mode", "center", "squash");
    int channels = channels(config);
    List<Integer> size = ResNet.Layout.sizes(data, "input_size", List.of(channels, 224, 224));
    boolean squash = data.string("crop_mode", "center").equals("squash");
    if (size.size() != 3
        || size.get(0) != channels
        || !(squash || size.get(1).equals(size.get(2)))) {
      throw data.invalid("input_size", channels + " channels, then a size twice");
    }
    int height = ProcessorConfig.beforeCrop(data, size.get(1));
    int width = ProcessorConfig.beforeCrop(data, size.get(2));
    boolean linear = data.string("interpolation", "bicubic").equals("bilinear");
    return new Preprocessing(
        squash ? Sizing.exactly(height, width) : Sizing.shortestEdge(height),
        linear ? ResizeFilter.LINEAR : ResizeFilter.CUBIC,
        List.of(new Crop(size.get(1), size.get(2), true)),
        1 / 255.0,
        ProcessorConfig.perChannel(data, "mean", List.of(0.485, 0.456, 0.406), channels),
        ProcessorConfig.deviations(data, "std", List.of(0.229, 0.224, 0.225), channels));
  }

  @Override
  public List<String> labels(Config config) {
    if (config.value("label_names") instanceof Map) {
      return Labels.of(config.with("id2label", config.value("label_names")));
    }
    if (config.has("label_names")) {
      return config.strings("label_names");
    }
    int count =
        config.size("num_classes", config.object("pretrained_cfg").integer("num_classes", 1000));
    return Labels.of(config.with("num_labels", count));
  }

  @Override
  public Config withLabels(Config config, List<String> labels) {
    // transformers fails on a num_classes among the arguments.
    Config arguments = config.object("model_args").with("num_classes", null);
    return config
        .with("id2label", null)
        .with("label2id", null)
        .with("label_descriptions", null)
        .with("label_names", List.copyOf(labels))
        .with("num_classes", labels.size())
        .with("model_args", arguments.keys().isEmpty() ? null : arguments);
  }

  @Override
  Weights renamed(Weights stored) {
    return ModelLoader.backbone(stored, "timm_model").renamed(TimmResNet::networkName);
  }

  @Override
  public Map<String, NDArray> stored(Map<String, NDArray> state) {
    Map<String, NDArray> arrays = new LinkedHashMap<>();
    state.forEach((name, array) -> arrays.put(timmName(name), array));
    return arrays;
  }

  private static String networkName(String name) {
    Matcher block = BLOCK.matcher(name);
    if (!block.matches()) {
      return translate(name, OUTER_NAMES, false);
    }
    int stage = Integer.parseInt(block.group(1)) - 1;
    String rest = translate(block.group(3), BLOCK_NAMES, false);
    return "resnet.encoder.stages." + stage + ".layers." + block.group(2) + "." + rest;
  }

  private static String timmName(String name) {
    Matcher block = STAGE.matcher(name);
    if (!block.matches()) {
      return translate(name, OUTER_NAMES, true);
    }
    int stage = Integer.parseInt(block.group(1)) + 1;
    return "layer"
        + stage
        + "."
        + block.group(2)
        + "."
        + translate(block.group(3), BLOCK_NAMES, true);
  }

  private static String translate(
      String name, List<Map.Entry<String, String>> prefixes, boolean toTimm) {
    for (Map.Entry<String, String> pair : prefixes) {
      String from = toTimm ? pair.getValue() : pair.getKey();
      if (name.startsWith(from)) {
        return (toTimm ? pair.getKey() : pair.getValue()) + name.substring(from.length());
      }
    }
    return name;
  }
}
