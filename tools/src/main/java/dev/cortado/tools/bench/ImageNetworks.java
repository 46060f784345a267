package dev.cortado.tools.bench;

import static dev.cortado.nn.Activation.relu;

import dev.cortado.NDArray;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Flatten;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Pool;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.ops.Activations;
import dev.cortado.ops.Pooling;
import java.util.ArrayList;
import java.util.List;

/** ResNets and MobileNetV2 as a user would port them, with random weights and 1,000 classes. */
final class ImageNetworks {
  static final int CLASSES = 1000;

  /** MobileNetV2's stages: the expansion, channels, blocks and first stride of each. */
  private static final int[][] MOBILE_STAGES = {
    {1, 16, 1, 1},
    {6, 24, 2, 2},
    {6, 32, 3, 2},
    {6, 64, 4, 2},
    {6, 96, 3, 1},
    {6, 160, 3, 2},
    {6, 320, 1, 1}
  };

  private ImageNetworks() {}

  static Sequential resnet18(BenchConfig config) {
    return resnet(config, false, 2, 2, 2, 2);
  }

  static Sequential resnet50(BenchConfig config) {
    return resnet(config, true, 3, 4, 6, 3);
  }

  static Sequential mobileNet(BenchConfig config) {
    long channels = config.size(32);
    List<UnaryLayer> layers = new ArrayList<>(List.of(convNorm(3, channels, 3, 2, 1), relu6()));
    for (int[] stage : MOBILE_STAGES) {
      for (int i = 0; i < (config.smoke() ? 1 : stage[2]); i++) {
        long outputs = config.size(stage[1]);
        layers.add(invertedResidual(channels, stage[0], outputs, i == 0 ? stage[3] : 1));
        channels = outputs;
      }
    }
    layers.addAll(List.of(convNorm(channels, config.size(1280), 1, 1, 1), relu6()));
    return classifier(config, layers, config.size(1280));
  }

  private static Sequential resnet(BenchConfig config, boolean bottlenecks, int... depths) {
    long width = config.size(64);
    List<UnaryLayer> layers = new ArrayList<>(List.of(convNorm(3, width, 7, 2, 1), relu()));
    layers.add(Pool.max(Pooling.window(3).stride(2).padding(1)));
    long channels = width;
    for (int stage = 0; stage < depths.length; stage++) {
      for (int i = 0; i < (config.smoke() ? 1 : depths[stage]); i++) {
        long narrow = width << stage;
        long outputs = bottlenecks ? 4 * narrow : narrow;
        long stride = i == 0 && stage > 0 ? 2 : 1;
        Sequential branch =
            bottlenecks
                ? new Sequential(
                    convNorm(channels, narrow, 1, 1, 1),
                    relu(),
                    convNorm(narrow, narrow, 3, stride, 1),
                    relu(),
                    convNorm(narrow, outputs, 1, 1, 1))
                : new Sequential(
                    convNorm(channels, narrow, 3, stride, 1),
                    relu(),
                    convNorm(narrow, narrow, 3, 1, 1));
        Sequential shortcut =
            channels == outputs ? new Sequential() : convNorm(channels, outputs, 1, stride, 1);
        layers.addAll(List.of(new Residual(branch, shortcut), relu()));
        channels = outputs;
      }
    }
    return classifier(config, layers, channels);
  }

  private static UnaryLayer invertedResidual(long inputs, int expansion, long outputs, int stride) {
    long wide = inputs * expansion;
    Sequential branch =
        new Sequential(
            expansion == 1
                ? new Sequential()
                : new Sequential(convNorm(inputs, wide, 1, 1, 1), relu6()),
            convNorm(wide, wide, 3, stride, wide),
            relu6(),
            convNorm(wide, outputs, 1, 1, 1));
    return stride == 1 && inputs == outputs ? new Residual(branch, new Sequential()) : branch;
  }

  private static Sequential classifier(BenchConfig config, List<UnaryLayer> layers, long channels) {
    layers.addAll(List.of(Pool.adaptiveAverage(1), new Flatten(), new Linear(channels, CLASSES)));
    Sequential model = new Sequential(layers.toArray(new UnaryLayer[0]));
    model.to(config.device());
    return model;
  }

  private static UnaryLayer relu6() {
    return UnaryLayer.of(Activations::relu6);
  }

  private static Sequential convNorm(
      long inputs, long outputs, long kernel, long stride, long groups) {
    Conv.Builder conv = Conv.builder(inputs, outputs, kernel, kernel).groups(groups);
    return new Sequential(
        conv.stride(stride).padding(kernel / 2).bias(false).build(), new BatchNorm(outputs));
  }

  private static final class Residual extends UnaryLayer {
    private final Sequential branch;
    private final Sequential shortcut;

    Residual(Sequential branch, Sequential shortcut) {
      this.branch = child("branch", branch);
      this.shortcut = child("shortcut", shortcut);
    }

    @Override
    public NDArray forward(NDArray x) {
      return branch.forward(x).add(shortcut.forward(x));
    }
  }
}
