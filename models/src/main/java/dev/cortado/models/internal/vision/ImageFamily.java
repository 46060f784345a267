package dev.cortado.models.internal.vision;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.Weights;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.lora.Origins;
import dev.cortado.models.internal.pretrained.Labels;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.nn.Initializer;
import dev.cortado.nn.Linear;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A kind of folder that holds an image classifier. The defaults are for {@code transformers}. */
public abstract class ImageFamily {
  /** The pooler, and the parts for masked image modeling. */
  private static final String OTHER_HEADS =
      "(vit\\.)?(pooler\\..*|embeddings\\.mask_token)|decoder\\..*";

  private static final String CLASSIFIERS = "(timm_model\\.)?(classifier|fc)\\..*";

  private static final ImageFamily VIT =
      new ImageFamily("vit", "classifier", "ViTForImageClassification", "ViT") {
        @Override
        Backbone backbone(Config config, Weights weights) {
          return new Vit(config, weights);
        }
      };

  private static final ImageFamily RESNET =
      new ImageFamily("resnet", "classifier.1", "ResNetForImageClassification", "ConvNext") {
        @Override
        Backbone backbone(Config config, Weights weights) {
          return new ResNet(ResNet.Layout.of(config), weights);
        }
      };

  private final String backboneName;
  private final String headName;
  private final String className;
  private final String defaultProcessor;

  ImageFamily(String backboneName, String headName, String className, String defaultProcessor) {
    this.backboneName = backboneName;
    this.headName = headName;
    this.className = className;
    this.defaultProcessor = defaultProcessor;
  }

  /** Returns the family of a config.json, or refuses it. */
  public static ImageFamily of(Config config) {
    // timm's own config.json has no model_type.
    return switch (config.string("model_type", config.has("architecture") ? "timm_wrapper" : "")) {
      case "vit" -> VIT;
      case "resnet" -> RESNET;
      case "timm_wrapper" -> TimmResNet.named(config);
      default -> throw config.unsupported("model_type", List.of("vit", "resnet", "timm's ResNets"));
    };
  }

  abstract Backbone backbone(Config config, Weights weights);

  int channels(Config config) {
    return config.size("num_channels", 3);
  }

  /** Returns the weights under the network's names. */
  Weights renamed(Weights stored) {
    return stored;
  }

  /** Returns a network's state under the file's names. */
  public Map<String, NDArray> stored(Map<String, NDArray> state) {
    return state;
  }

  /** Reads the model's own preprocessing. */
  public Preprocessing preprocessing(ModelFiles files, Config config) {
    Config processor = Config.read(files.get(ProcessorConfig.FILE));
    return ProcessorConfig.read(processor, defaultProcessor, channels(config));
  }

  public List<String> labels(Config config) {
    return Labels.of(config);
  }

  /** Returns the config of a new head, whose labels must be distinct. */
  public final Config withNewHead(String owner, Config config, List<String> labels) {
    Config head = Labels.with(owner, config, labels).with("architectures", List.of(className));
    // One output is trained with a squared error in transformers too.
    return withLabels(head.with("problem_type", labels.size() == 1 ? "regression" : null), labels);
  }

  /** Returns a config with other names for the labels. They may repeat, as ImageNet's do. */
  public Config withLabels(Config config, List<String> labels) {
    Map<String, String> names = new LinkedHashMap<>();
    Map<String, Integer> ids = new LinkedHashMap<>();
    for (String label : labels) {
      ids.put(label, names.size());
      names.put(Integer.toString(names.size()), label);
    }
    return config.with("id2label", names).with("label2id", ids);
  }

  /** Loads the network, with the stored head or a random one for the config's labels. */
  public final ImageNetwork load(
      ModelFiles files, Config config, boolean newHead, Device device, DType dtype) {
    Pattern unused = Pattern.compile(newHead ? OTHER_HEADS + "|" + CLASSIFIERS : OTHER_HEADS);
    return ModelLoader.load(
        files,
        device,
        dtype,
        unused,
        stored -> {
          Weights w = renamed(stored);
          if (!newHead && !w.has(headName + ".weight")) {
            throw new CortadoException(
                files
                    + " has no classifier; give it one to train with ImageClassifier.withNewHead");
          }
          Backbone backbone = backbone(config, ModelLoader.backbone(w, backboneName));
          int count = labels(config).size();
          Linear head =
              newHead
                  ? newHead(config, backbone.features(), count, device, dtype)
                  : new Linear(
                      w.parameter(headName + ".weight", count, backbone.features()),
                      w.parameter(headName + ".bias", count));
          return new ImageNetwork(backboneName, channels(config), backbone, head);
        });
  }

  private static Linear newHead(Config config, int inputs, int labels, Device device, DType dtype) {
    Linear head = new Linear(inputs, labels);
    head.initialize(Initializer.normal(0, config.number("initializer_range", 0.02)));
    head.initialize("bias"::equals, Initializer.constant(0));
    head.to(device);
    head.to(dtype);
    return Origins.markNewHead(head);
  }
}
