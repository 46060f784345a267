package dev.cortado.models.vision;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Images;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.LabelScores;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.pretrained.ModelSaver;
import dev.cortado.models.internal.vision.ImageBytes;
import dev.cortado.models.internal.vision.ImageFamily;
import dev.cortado.models.internal.vision.ImageNetwork;
import dev.cortado.models.internal.vision.Preprocessing;
import dev.cortado.models.internal.vision.ProcessorConfig;
import dev.cortado.nn.UnaryLayer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Labels images with a pretrained ViT or ResNet, after the model's own resizing, cropping and
 * normalization. It is safe for many threads, while none trains its network.
 *
 * {@snippet :
 * ImageClassifier classifier = ImageClassifier.load(ModelFiles.fetch("microsoft/resnet-50"));
 * Prediction best = classifier.classify(Path.of("cat.jpg"));
 * }
 */
public final class ImageClassifier {
  private static final String NAME = "ImageClassifier";

  /** The pixels of a batch, those of eight images of the usual size. */
  private static final long BATCH_PIXELS = 8 * 224 * 224;

  private final ImageFamily family;
  private final Config config;
  private final List<String> labels;
  private final LabelScores scores;
  private final Preprocessing preprocessing;
  private final ImageNetwork network;
  private final ModelSaver saver;
  private final Graph compiled;

  /** The shape of the latest batch. */
  private volatile @Nullable Shape latest;

  private ImageClassifier(
      ModelSaver saver,
      ImageFamily family,
      Config config,
      Preprocessing preprocessing,
      ImageNetwork network) {
    this.family = family;
    this.config = config;
    this.preprocessing = preprocessing;
    this.network = network;
    this.saver = saver;
    compiled = Graph.compile(in -> List.of(network.forward(in.getFirst())));
    labels = family.labels(config);
    scores = LabelScores.of(config, labels);
  }

  /** Loads a model in float32 on the CPU. */
  public static ImageClassifier load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /** Loads a model onto a device, in a float type. */
  public static ImageClassifier load(ModelFiles files, Device device, DType dtype) {
    check(NAME + ".load", files, device, dtype);
    return ModelLoader.whole(
        files, () -> open(files, ModelLoader.config(files), false, device, dtype));
  }

  /** Loads a model's backbone in float32 on the CPU, with a random head to train on new labels. */
  public static ImageClassifier withNewHead(ModelFiles files, List<String> labels) {
    return withNewHead(files, labels, Device.cpu(), DType.FLOAT32);
  }

  /** Like {@link #withNewHead(ModelFiles, List)}, on a device and in a float type. */
  public static ImageClassifier withNewHead(
      ModelFiles files, List<String> labels, Device device, DType dtype) {
    String owner = NAME + ".withNewHead";
    Arguments.noNulls(owner, "labels", labels);
    check(owner, files, device, dtype);
    return ModelLoader.whole(
        files,
        () -> {
          Config config = ModelLoader.config(files);
          return open(
              files,
              ImageFamily.of(config).withNewHead(owner, config, labels),
              true,
              device,
              dtype);
        });
  }

  private static void check(String owner, ModelFiles files, Device device, DType dtype) {
    Arguments.notNull(owner, "files", files);
    Arguments.notNull(owner, "device", device);
    Arguments.notNull(owner, "dtype", dtype);
    Arguments.require(dtype.isFloat(), owner, "the type", dtype, "a float type");
  }

  private static ImageClassifier open(
      ModelFiles files, Config config, boolean newHead, Device device, DType dtype) {
    ImageFamily family = ImageFamily.of(config);
    return new ImageClassifier(
        new ModelSaver(files, config, List.of(ProcessorConfig.FILE)),
        family,
        config,
        family.preprocessing(files, config),
        family.load(files, config, newHead, device, dtype));
  }

  /**
   * Returns a classifier on the same weights with other names for its labels. A timm model needs
   * this to give more than LABEL_0, LABEL_1 and so on, because its files seldom hold any names.
   */
  public ImageClassifier withLabels(List<String> names) {
    String owner = NAME + ".withLabels";
    Arguments.noNulls(owner, "names", names);
    Arguments.require(
        names.size() == labels.size(),
        owner,
        "the number of names",
        names.size(),
        "" + labels.size());
    Config named = family.withLabels(config, names);
    return new ImageClassifier(saver.with(named), family, named, preprocessing, network);
  }

  /** Returns the best label of an image file, which {@link Images#readRgbBytes(Path)} reads. */
  public Prediction classify(Path image) {
    return scores(image).getFirst();
  }

  /**
   * Returns the best label of a decoded image, in a form that {@link #preprocess(NDArray)} takes.
   */
  public Prediction classify(NDArray image) {
    return scores(image).getFirst();
  }

  /** Returns the best label of each file, in order. Only a few images are in memory at a time. */
  public List<Prediction> classify(List<Path> images) {
    return scores(images, 1).stream().map(List::getFirst).toList();
  }

  /** Returns every label with its score, the highest first. */
  public List<Prediction> scores(Path image) {
    return scores(List.of(Arguments.notNull(NAME, "image", image)), labels.size()).getFirst();
  }

  /** Like {@link #scores(Path)}, for a decoded image. */
  public List<Prediction> scores(NDArray image) {
    try (var _ = Scope.open()) {
      return predict(List.of(preprocess(image)), labels.size()).getFirst();
    }
  }

  /** Returns the k best labels of each file, in order, or all labels if there are fewer. */
  public List<List<Prediction>> scores(List<Path> images, int k) {
    Arguments.noNulls(NAME, "images", images);
    Arguments.atLeast(NAME + ".scores", "k", k, 1);
    List<List<Prediction>> results = new ArrayList<>();
    List<NDArray> batch = new ArrayList<>();
    try (var _ = Scope.open()) {
      for (Path image : images) {
        NDArray pixels = preprocess(image);
        if (!fits(pixels, batch)) {
          results.addAll(predict(batch, k));
          batch.forEach(NDArray::release);
          batch.clear();
        }
        batch.add(pixels);
      }
      if (!batch.isEmpty()) {
        results.addAll(predict(batch, k));
      }
    }
    return List.copyOf(results);
  }

  private static boolean fits(NDArray pixels, List<NDArray> batch) {
    return batch.isEmpty()
        || (pixels.shape().equals(batch.getFirst().shape())
            && (batch.size() + 1) * pixels.size(1) * pixels.size(2) <= BATCH_PIXELS);
  }

  private List<List<Prediction>> predict(List<NDArray> batch, int k) {
    try (var _ = Scope.open();
        var _ = Autograd.pause();
        var _ = Autograd.training(false)) {
      NDArray pixels = NDArray.stack(batch, 0).to(network.device());
      // A capture pays only for a shape that comes again.
      boolean repeats = pixels.shape().equals(latest);
      latest = pixels.shape();
      NDArray logits = repeats ? compiled.call(pixels).getFirst() : network.forward(pixels);
      return logits.to(Device.cpu()).unbind(0).stream()
          .map(row -> scores.top(row.toDoubleArray(), k))
          .toList();
    }
  }

  /** Returns the pixel values of an image file, float32 (channels, height, width) on the CPU. */
  public NDArray preprocess(Path image) {
    Arguments.notNull(NAME + ".preprocess", "image", image);
    try (Scope scope = Scope.open()) {
      NDArray decoded = Images.readRgbBytes(image);
      try {
        return scope.keep(preprocess(decoded));
      } catch (CortadoException e) {
        throw new CortadoException(image + ": " + e.getMessage(), e);
      }
    }
  }

  /**
   * Returns the pixel values that the network takes for an image: float32 (channels, height,
   * width), on the image's device. They have no gradient.
   *
   * @param image (3, height, width), or (height, width) if gray; uint8, or floats from 0 to 1 as
   *     {@link Images#readRgb(Path)} gives, which are rounded to bytes
   */
  public NDArray preprocess(NDArray image) {
    Arguments.notNull(NAME, "image", image);
    try (Scope scope = Scope.open()) {
      return scope.keep(
          preprocessing.apply(ImageBytes.of(NAME, image.detach(), preprocessing.channels())));
    }
  }

  /** Returns the names of the labels, in the order of the network's outputs. */
  public List<String> labels() {
    return labels;
  }

  /**
   * Returns the network, which shares this classifier's weights. It maps pixel values (N, channels,
   * height, width) to logits (N, labels).
   */
  public UnaryLayer network() {
    return network;
  }

  /** Writes the current weights to a folder that both Cortado and {@code transformers} load. */
  public void save(Path folder) {
    saver.save(Arguments.notNull(NAME + ".save", "folder", folder), network, family::stored);
  }
}
