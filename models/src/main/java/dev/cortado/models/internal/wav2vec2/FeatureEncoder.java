package dev.cortado.models.internal.wav2vec2;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.Weights;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ActivationNames;
import dev.cortado.models.internal.pretrained.PretrainedLayer;
import dev.cortado.nn.Conv;
import dev.cortado.nn.GroupNorm;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerNorm;
import java.util.Arrays;
import java.util.function.UnaryOperator;

/** Strided convolutions from a waveform to a vector for every 20 ms. */
final class FeatureEncoder extends PretrainedLayer {
  private static final double EPSILON = 1e-5;
  private static final int MAX_STRIDE = 1 << 14;

  private final int[] channels;
  private final int[] kernels;
  private final int[] strides;
  private final LayerList<Block> blocks;

  FeatureEncoder(Config config, Weights w) {
    config.require("feat_extract_norm", "group", "layer");
    channels = sizes(config, "conv_dim", 512, 512, 512, 512, 512, 512, 512);
    kernels = sizes(config, "conv_kernel", 10, 3, 3, 3, 3, 2, 2);
    strides = sizes(config, "conv_stride", 5, 2, 2, 2, 2, 2, 2);
    if (kernels.length != channels.length || strides.length != channels.length) {
      throw config.error("conv_dim, conv_kernel and conv_stride differ in length");
    }
    if (Arrays.stream(strides).asDoubleStream().reduce(1, (a, b) -> a * b) > MAX_STRIDE) {
      throw config.invalid("conv_stride", "a product of at most " + MAX_STRIDE);
    }
    blocks =
        child(
            "conv_layers",
            LayerList.of(channels.length, i -> new Block(config, w.under("conv_layers." + i), i)));
  }

  int width() {
    return channels[channels.length - 1];
  }

  int stride() {
    return Arrays.stream(strides).reduce(1, (a, b) -> a * b);
  }

  long frameCount(long samples) {
    long frames = samples;
    for (int i = 0; i < kernels.length; i++) {
      frames = Math.max(0, Math.floorDiv(frames - kernels[i], strides[i]) + 1);
    }
    return frames;
  }

  /** Maps the samples of at least one frame to (frames, width). */
  NDArray forward(NDArray samples) {
    NDArray x = samples.reshape(1, 1, samples.size());
    for (Block block : blocks) {
      NDArray y = block.forward(x);
      x.release();
      x = y;
    }
    return x.squeeze(0).transpose(0, 1);
  }

  private static int[] sizes(Config config, String key, int... fallback) {
    int[] sizes = config.has(key) ? config.integers(key) : fallback;
    if (Arrays.stream(sizes).min().orElse(0) < 1) {
      throw config.invalid(key, "positive integers");
    }
    return sizes;
  }

  private final class Block extends PretrainedLayer {
    private final Conv conv;
    private final UnaryOperator<NDArray> norm;
    private final UnaryOperator<NDArray> activation;

    Block(Config config, Weights w, int index) {
      int inputs = index == 0 ? 1 : channels[index - 1];
      int outputs = channels[index];
      conv =
          child(
              "conv",
              Conv.builder(inputs, outputs, kernels[index])
                  .stride(strides[index])
                  .build(
                      w.parameter("conv.weight", outputs, inputs, kernels[index]),
                      config.flag("conv_bias", false) ? w.parameter("conv.bias", outputs) : null));
      if (config.string("feat_extract_norm", "group").equals("layer")) {
        LayerNorm overChannels = layerNorm(w, "layer_norm", outputs, EPSILON);
        norm = x -> overChannels.forward(x.transpose(1, 2)).transpose(1, 2);
      } else if (index == 0) {
        norm = part(w, "layer_norm", v -> v.load(new GroupNorm(outputs, outputs)))::forward;
      } else {
        norm = UnaryOperator.identity();
      }
      activation = ActivationNames.of(config, "feat_extract_activation", "gelu");
    }

    NDArray forward(NDArray x) {
      try (Scope scope = Scope.open()) {
        return scope.keep(activation.apply(normalized(x)));
      }
    }

    /** Has its own scope, since the first block's arrays are the network's largest by far. */
    private NDArray normalized(NDArray x) {
      try (Scope scope = Scope.open()) {
        return scope.keep(norm.apply(conv.forward(x)));
      }
    }
  }
}
