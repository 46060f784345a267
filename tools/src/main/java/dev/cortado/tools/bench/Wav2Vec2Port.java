package dev.cortado.tools.bench;

import dev.cortado.NDArray;
import dev.cortado.nn.Conv;
import dev.cortado.nn.GroupNorm;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.TransformerEncoder;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.ops.Activations;
import java.util.ArrayList;
import java.util.List;

/** wav2vec2-base with its CTC head, as a user would port it, with random weights. */
final class Wav2Vec2Port extends UnaryLayer {
  private final Sequential features;
  private final Sequential projection;
  private final Conv positions;
  private final LayerNorm norm;
  private final TransformerEncoder encoder;
  private final Linear head;

  Wav2Vec2Port(BenchConfig config) {
    int channels = config.size(512);
    int width = config.size(768);
    UnaryLayer gelu = UnaryLayer.of(Activations::gelu);
    List<UnaryLayer> layers = new ArrayList<>();
    layers.add(Conv.builder(1, channels, 10).stride(5).bias(false).build());
    layers.add(new GroupNorm(channels, channels));
    for (int kernel : new int[] {3, 3, 3, 3, 2, 2}) {
      layers.add(gelu);
      layers.add(Conv.builder(channels, channels, kernel).stride(2).bias(false).build());
    }
    layers.add(gelu);
    features = child("features", new Sequential(layers.toArray(new UnaryLayer[0])));
    projection =
        child(
            "projection",
            new Sequential(LayerNorm.builder(channels).build(), new Linear(channels, width)));
    positions = child("positions", Conv.builder(width, width, 128).padding(64).groups(16).build());
    norm = child("norm", LayerNorm.builder(width).build());
    encoder = child("encoder", BertPort.encoder(config, 768, 12));
    head = child("head", new Linear(width, 32));
  }

  @Override
  public NDArray forward(NDArray samples) {
    NDArray x = projection.forward(features.forward(samples).transpose(1, 2));
    NDArray relative = positions.forward(x.transpose(1, 2)).slice(2, 0, x.size(1));
    x = norm.forward(x.add(Activations.gelu(relative).transpose(1, 2)));
    return head.forward(encoder.forward(x));
  }
}
