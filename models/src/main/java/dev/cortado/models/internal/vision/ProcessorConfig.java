package dev.cortado.models.internal.vision;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.vision.Preprocessing.Crop;
import dev.cortado.models.internal.vision.Preprocessing.Sizing;
import dev.cortado.ops.internal.spatial.ResizeFilter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** Reads a preprocessor_config.json, in the spellings of feature extractors and of processors. */
public final class ProcessorConfig {
  public static final String FILE = "preprocessor_config.json";

  /**
   * What a type of processor does where its file is silent.
   *
   * @param square whether a size that is one number gives both sides, and not the shorter one
   * @param cropSize the default crop_size, or 0 if there is none
   */
  private record Defaults(
      int size,
      boolean square,
      int resample,
      boolean crops,
      int cropSize,
      List<Double> means,
      List<Double> deviations) {}

  private static final int BILINEAR = 2;
  private static final int BICUBIC = 3;

  /** From this size on, ConvNeXt's processor resizes to a square and does not crop. */
  private static final int WARPED_SIZE = 384;

  private static final List<Double> HALF = List.of(0.5, 0.5, 0.5);
  private static final Defaults CLIP =
      new Defaults(
          224,
          false,
          BICUBIC,
          true,
          224,
          List.of(0.48145466, 0.4578275, 0.40821073),
          List.of(0.26862954, 0.26130258, 0.27577711));
  private static final Map<String, Defaults> TYPES =
      Map.of(
          "ViT", new Defaults(224, true, BILINEAR, false, 0, HALF, HALF),
          "ConvNext", new Defaults(384, false, BICUBIC, false, 0, HALF, HALF),
          "DeiT", new Defaults(256, true, BICUBIC, true, 224, HALF, HALF),
          "Beit", new Defaults(224, true, BICUBIC, false, 224, HALF, HALF),
          "Bit", CLIP,
          "CLIP", CLIP);

  /** The keys that are read, and then those that cannot change an image's pixel values. */
  private static final Set<String> KNOWN_KEYS =
      Set.of(
          ("image_processor_type feature_extractor_type do_resize size default_to_square resample"
                  + " crop_pct do_center_crop crop_size do_rescale rescale_factor do_normalize"
                  + " image_mean image_std data_format"
                  + " do_convert_rgb do_reduce_labels reduce_labels processor_class"
                  + " _processor_class _valid_processor_keys return_tensors device disable_grouping"
                  + " transformers_version")
              .split(" "));

  private ProcessorConfig() {}

  static Preprocessing read(Config config, String defaultType, int channels) {
    String key =
        config.has("image_processor_type") ? "image_processor_type" : "feature_extractor_type";
    String type =
        config
            .string(key, defaultType)
            .replaceFirst("(ImageProcessor(Fast|Pil)?|FeatureExtractor)$", "");
    Defaults defaults = TYPES.get(type);
    if (defaults == null) {
      throw config.unsupported(
          key,
          new TreeSet<>(TYPES.keySet()).stream().map(name -> name + "ImageProcessor").toList());
    }
    for (String other : config.keys()) {
      if (!KNOWN_KEYS.contains(other) && !Boolean.FALSE.equals(config.value(other))) {
        config.require(other);
      }
    }
    config.require("data_format", "channels_first");

    List<Crop> crops = new ArrayList<>();
    Sizing sizing = Sizing.UNCHANGED;
    if (isOn(config, "do_resize", true)) {
      config.require("resample", BILINEAR, BICUBIC);
      boolean square = config.flag("default_to_square", defaults.square);
      int[] size = size(config, "size", defaults.size, square);
      if (type.equals("ConvNext")) {
        if (size.length != 1) {
          throw config.invalid("size", "a shortest_edge, for this type of processor");
        }
        if (size[0] < WARPED_SIZE) {
          sizing = Sizing.shortestEdge(beforeCrop(config, size[0]));
          crops.add(new Crop(size[0], size[0], false));
        } else {
          sizing = Sizing.exactly(size[0], size[0]);
        }
      } else {
        sizing = size.length == 1 ? Sizing.shortestEdge(size[0]) : Sizing.exactly(size[0], size[1]);
      }
    }
    if (isOn(config, "do_center_crop", defaults.crops)) {
      int[] size = size(config, "crop_size", defaults.cropSize, true);
      if (size.length != 2) {
        throw config.invalid("crop_size", "a height and a width");
      }
      crops.add(new Crop(size[0], size[1], false));
    }
    double scale =
        isOn(config, "do_rescale", true) ? config.number("rescale_factor", 1 / 255.0) : 1;
    if (!Double.isFinite(scale)) {
      throw config.invalid("rescale_factor", "a finite number");
    }
    boolean normalizes = isOn(config, "do_normalize", true);
    boolean linear = config.integer("resample", defaults.resample) == BILINEAR;
    return new Preprocessing(
        sizing,
        linear ? ResizeFilter.LINEAR : ResizeFilter.CUBIC,
        List.copyOf(crops),
        scale,
        normalizes
            ? perChannel(config, "image_mean", defaults.means, channels)
            : Collections.nCopies(channels, 0.0),
        normalizes
            ? deviations(config, "image_std", defaults.deviations, channels)
            : Collections.nCopies(channels, 1.0));
  }

  /** To transformers, a step that is set to null is off, and only an absent one has its default. */
  private static boolean isOn(Config config, String key, boolean fallback) {
    return config.flag(key, fallback && !config.keys().contains(key));
  }

  /** Returns a height and a width, or only the shorter side. */
  private static int[] size(Config config, String key, int fallback, boolean square) {
    int[] size;
    if (config.value(key) instanceof Map) {
      Config sides = config.object(key);
      List<String> names =
          sides.has("shortest_edge") ? List.of("shortest_edge") : List.of("height", "width");
      sides.keys().stream().filter(name -> !names.contains(name)).forEach(sides::require);
      size = names.stream().mapToInt(sides::integer).toArray();
    } else {
      size = config.has(key) ? config.integers(key) : new int[] {fallback};
      if (size.length == 1 && square) {
        size = new int[] {size[0], size[0]};
      }
    }
    if (size.length < 1 || size.length > 2 || Arrays.stream(size).anyMatch(side -> side < 1)) {
      throw config.invalid(key, "one or two positive integers");
    }
    return size;
  }

  /** Returns the size of which a crop keeps the share crop_pct. */
  static int beforeCrop(Config config, int cropped) {
    double size = cropped / config.number("crop_pct", 0.875);
    if (!(size >= 1 && size < Integer.MAX_VALUE)) {
      throw config.invalid("crop_pct", "the share of a side that is kept, such as 0.875");
    }
    return (int) size;
  }

  static List<Double> perChannel(Config config, String key, List<Double> fallback, int channels) {
    List<Double> values =
        config.has(key) ? Arrays.stream(config.numbers(key)).boxed().toList() : fallback;
    if ((values.size() != 1 && values.size() != channels)
        || !values.stream().allMatch(Double::isFinite)) {
      throw config.invalid(key, "a number, or one for each of " + channels + " channels");
    }
    return values.size() == 1 ? Collections.nCopies(channels, values.getFirst()) : values;
  }

  static List<Double> deviations(Config config, String key, List<Double> fallback, int channels) {
    List<Double> values = perChannel(config, key, fallback, channels);
    if (values.stream().anyMatch(value -> value == 0)) {
      throw config.invalid(key, "numbers other than 0");
    }
    return values;
  }
}
