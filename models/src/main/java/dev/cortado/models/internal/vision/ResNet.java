package dev.cortado.models.internal.vision;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.LayerList;
import dev.cortado.ops.Pooling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The ResNet of He et al., "Deep Residual Learning for Image Recognition" (2016), with the grouped
 * bottleneck of ResNeXt. Activations are channels-last from the first convolution on.
 */
final class ResNet extends Backbone {
  /** The narrow part of a bottleneck block: its channels, given the block's, and their groups. */
  record Bottleneck(IntUnaryOperator channels, int groups, boolean strideFirst) {}

  /**
   * The sizes of a network.
   *
   * @param widths the channels of each stage
   * @param depths the blocks of each stage
   * @param bottleneck null for basic blocks
   * @param activation follows the stem and each block; within a block it is always ReLU
   */
  record Layout(
      int channels,
      int stemWidth,
      List<Integer> widths,
      List<Integer> depths,
      @Nullable Bottleneck bottleneck,
      boolean strideInFirstStage,
      UnaryOperator<NDArray> activation) {

    /** Reads the config.json of {@code transformers}. */
    static Layout of(Config config) {
      config.require("layer_type", "basic", "bottleneck");
      List<Integer> widths = sizes(config, "hidden_sizes", List.of(256, 512, 1024, 2048));
      List<Integer> depths = sizes(config, "depths", List.of(3, 4, 6, 3));
      if (depths.size() != widths.size()) {
        throw config.invalid("depths", "one for each of the " + widths.size() + " hidden_sizes");
      }
      boolean strideFirst = config.flag("downsample_in_bottleneck", false);
      return new Layout(
          config.size("num_channels", 3),
          config.size("embedding_size", 64),
          widths,
          depths,
          config.string("layer_type", "bottleneck").equals("basic")
              ? null
              : new Bottleneck(width -> width / 4, 1, strideFirst),
          config.flag("downsample_in_first_stage", false),
          ActivationNames.of(config, "hidden_act", "relu"));
    }

    static List<Integer> sizes(Config config, String key, List<Integer> fallback) {
      List<Integer> sizes =
          config.has(key) ? Arrays.stream(config.integers(key)).boxed().toList() : fallback;
      if (sizes.isEmpty() || sizes.stream().anyMatch(size -> size < 1)) {
        throw config.invalid(key, "a list of positive integers");
      }
      return sizes;
    }
  }

  private static final Pooling.Window STEM_POOL = Pooling.window(3).stride(2).padding(1);

  private final Layout layout;
  private final ConvNorm stem;
  private final List<Block> blocks = new ArrayList<>();

  ResNet(Layout layout, Weights w) {
    this.layout = layout;
    stem =
        part(
            w,
            "embedder.embedder",
            v -> new ConvNorm(v, layout.channels, layout.stemWidth, 7, 2, 1));
    int inputs = layout.stemWidth;
    for (int stage = 0; stage < layout.widths.size(); stage++) {
      int outputs = layout.widths.get(stage);
      for (int i = 0; i < layout.depths.get(stage); i++) {
        String name = "encoder.stages." + stage + ".layers." + i;
        int stride = i == 0 && (stage > 0 || layout.strideInFirstStage) ? 2 : 1;
        blocks.add(nested(name, new Block(layout, w.under(name), inputs, outputs, stride)));
        inputs = outputs;
      }
    }
  }

  @Override
  NDArray forward(NDArray pixels) {
    NDArray x;
    try (Scope scope = Scope.open()) {
      x = scope.keep(Pooling.max(layout.activation.apply(stem.forward(pixels)), STEM_POOL));
    }
    for (Block block : blocks) {
      NDArray y = block.forward(x);
      x.release();
      x = y;
    }
    return Pooling.adaptiveAverage(x, 1).flatten(1);
  }

  @Override
  int features() {
    return layout.widths.getLast();
  }

  /** Two or three convolutions with a shortcut around them. */
  private static final class Block extends PretrainedLayer {
    private final @Nullable ConvNorm shortcut;
    private final LayerList<ConvNorm> branch;
    private final UnaryOperator<NDArray> activation;

    Block(Layout layout, Weights w, int inputs, int outputs, int stride) {
      activation = layout.activation;
      shortcut =
          inputs == outputs && stride == 1
              ? null
              : part(w, "shortcut", v -> new ConvNorm(v, inputs, outputs, 1, stride, 1));
      Bottleneck neck = layout.bottleneck;
      List<ConvNorm> layers;
      if (neck == null) {
        layers =
            List.of(
                new ConvNorm(w.under("layer.0"), inputs, outputs, 3, stride, 1),
                new ConvNorm(w.under("layer.1"), outputs, outputs, 3, 1, 1));
      } else {
        int narrow = neck.channels.applyAsInt(outputs);
        int first = neck.strideFirst ? stride : 1;
        layers =
            List.of(
                new ConvNorm(w.under("layer.0"), inputs, narrow, 1, first, 1),
                new ConvNorm(w.under("layer.1"), narrow, narrow, 3, stride / first, neck.groups),
                new ConvNorm(w.under("layer.2"), narrow, outputs, 1, 1, 1));
      }
      branch = child("layer", new LayerList<>(layers));
    }

    NDArray forward(NDArray x) {
      try (Scope scope = Scope.open()) {
        NDArray y = branch.get(0).forward(x);
        for (int i = 1; i < branch.size(); i++) {
          y = branch.get(i).forward(y.relu());
        }
        return scope.keep(activation.apply(y.add(shortcut == null ? x : shortcut.forward(x))));
      }
    }
  }

  /** A square convolution without a bias, and a batch norm. */
  private static final class ConvNorm extends PretrainedLayer {
    private final Conv conv;
    private final BatchNorm norm;

    ConvNorm(Weights w, int inputs, int outputs, int kernel, int stride, int groups) {
      conv =
          child(
              "convolution",
              Conv.builder(inputs, outputs, kernel, kernel)
                  .stride(stride)
                  .padding(kernel / 2)
                  .groups(groups)
                  .build(
                      w.parameter("convolution.weight", outputs, inputs / groups, kernel, kernel),
                      null));
      norm = part(w, "normalization", v -> v.load(new BatchNorm(outputs)));
    }

    NDArray forward(NDArray x) {
      try (Scope scope = Scope.open()) {
        return scope.keep(norm.forward(conv.forward(x)));
      }
    }
  }
}
