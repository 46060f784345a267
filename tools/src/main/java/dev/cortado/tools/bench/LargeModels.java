package dev.cortado.tools.bench;

import static dev.cortado.nn.Activation.relu;

import dev.cortado.NDArray;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Flatten;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Pool;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.TransformerEncoder;
import dev.cortado.nn.TransformerEncoderLayer;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Activations;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Losses;
import dev.cortado.ops.Pooling;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Training steps of real architectures, with random weights, at sizes that fill a GPU. */
final class LargeModels {
  private LargeModels() {}

  /** ResNet-50 on 128 images of 224 x 224, under float16 autocast. */
  static DoubleSupplier resnet(BenchConfig config) {
    long width = config.size(64);
    List<UnaryLayer> layers = new ArrayList<>();
    layers.add(convNorm(3, width, 7, 2));
    layers.add(relu());
    layers.add(Pool.max(Pooling.window(3).stride(2).padding(1)));
    int[] depths = {3, 4, 6, 3};
    long channels = width;
    for (int stage = 0; stage < depths.length; stage++) {
      for (int i = 0; i < (config.smoke() ? 1 : depths[stage]); i++) {
        layers.add(new Bottleneck(channels, width << stage, i == 0 && stage > 0 ? 2 : 1));
        channels = 4 * (width << stage);
      }
    }
    layers.addAll(List.of(Pool.adaptiveAverage(1), new Flatten(), new Linear(channels, 1000)));
    Sequential model = new Sequential(layers.toArray(new UnaryLayer[0]));
    model.to(config.device());
    int batch = config.size(128);
    int side = config.size(224);
    NDArray images = config.normal(batch, side, side, 3).permute(0, 3, 1, 2);
    NDArray labels = config.classes(0, 1000, batch);
    return TrainingWorkloads.mixedPrecisionStep(
        Sgd.builder(model.parameters()).learningRate(0.01).momentum(0.9).build(),
        () -> Losses.crossEntropy(model.forward(images), labels).mean());
  }

  /** BERT-base with a classifier on 32 texts of up to 512 tokens. */
  static DoubleSupplier bert(BenchConfig config, boolean mixedPrecision) {
    int batch = config.size(32);
    int length = config.size(512);
    int vocabulary = config.size(30_522);
    BertClassifier model =
        new BertClassifier(vocabulary, length, config.size(768), config.size(12));
    model.to(config.device());
    NDArray ids = config.classes(0, vocabulary, batch, length);
    NDArray labels = config.classes(0, 2, batch);
    int[] lengths = IntStream.range(0, batch).map(i -> length - i * length / (2 * batch)).toArray();
    NDArray onDevice = NDArray.of(lengths).to(config.device());
    NDArray positions = NDArray.arange(length).to(config.device());
    Optimizer optimizer = AdamW.builder(model.parameters()).learningRate(2e-5).build();
    Supplier<NDArray> loss =
        () -> Losses.crossEntropy(model.forward(ids, positions, onDevice), labels).mean();
    return mixedPrecision
        ? TrainingWorkloads.mixedPrecisionStep(optimizer, loss)
        : TrainingWorkloads.step(optimizer, loss);
  }

  private static Sequential convNorm(long inputs, long outputs, long kernel, long stride) {
    Conv.Builder conv = Conv.builder(inputs, outputs, kernel, kernel);
    return new Sequential(
        conv.stride(stride).padding(kernel / 2).bias(false).build(), new BatchNorm(outputs));
  }

  private static final class Bottleneck extends UnaryLayer {
    private final Sequential branch;
    private final Sequential shortcut;

    Bottleneck(long inputs, long narrow, long stride) {
      long outputs = 4 * narrow;
      branch =
          child(
              "branch",
              new Sequential(
                  convNorm(inputs, narrow, 1, 1),
                  relu(),
                  convNorm(narrow, narrow, 3, stride),
                  relu(),
                  convNorm(narrow, outputs, 1, 1)));
      shortcut =
          child(
              "shortcut",
              inputs == outputs ? new Sequential() : convNorm(inputs, outputs, 1, stride));
    }

    @Override
    public NDArray forward(NDArray x) {
      return branch.forward(x).add(shortcut.forward(x)).relu();
    }
  }

  private static final class BertClassifier extends Layer {
    private final Embedding tokens;
    private final Embedding positions;
    private final Sequential input;
    private final TransformerEncoder encoder;
    private final Sequential head;

    /** BERT has as many heads as layers. */
    BertClassifier(int vocabulary, int length, int width, int layers) {
      tokens = child("tokens", new Embedding(vocabulary, width));
      positions = child("positions", new Embedding(length, width));
      input = child("input", new Sequential(LayerNorm.builder(width).build(), new Dropout(0.1)));
      TransformerEncoderLayer.Builder layer =
          TransformerEncoderLayer.builder(width, layers)
              .feedForward(4L * width)
              .activation(Activations::gelu)
              .dropout(0.1)
              .batchMajor(true);
      encoder = child("encoder", new TransformerEncoder(layer, layers));
      head =
          child(
              "head",
              new Sequential(
                  new Linear(width, width), UnaryLayer.of(NDArray::tanh), new Linear(width, 2)));
    }

    NDArray forward(NDArray ids, NDArray at, NDArray lengths) {
      NDArray x = input.forward(tokens.forward(ids).add(positions.forward(at)));
      return head.forward(encoder.forward(x, AttentionMask.ofLengths(lengths)).select(1, 0));
    }
  }
}
