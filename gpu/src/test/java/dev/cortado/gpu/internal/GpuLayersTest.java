package dev.cortado.gpu.internal;

import static dev.cortado.gpu.internal.Gpus.GPU;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.gpu.StandIn;
import dev.cortado.graph.Graph;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Gru;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LstmCell;
import dev.cortado.nn.MultiHeadAttention;
import dev.cortado.nn.Pool;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.SinusoidalPositions;
import dev.cortado.nn.TransformerEncoderLayer;
import dev.cortado.nn.ZoneoutCell;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Schedule;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.KeyValueCache;
import dev.cortado.ops.Rng;
import dev.cortado.ops.Rotary;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Layers that keep state or make arrays of their own, trained on both devices. */
@ExtendWith(StandIn.class)
class GpuLayersTest {
  private static final class Medley extends Layer {
    final Embedding words = child("words", new Embedding(7, 4));
    final TransformerEncoderLayer encoder =
        child("encoder", TransformerEncoderLayer.builder(4, 2).feedForward(8).dropout(0).build());
    final Gru gru = child("gru", Gru.builder(4, 4).build());
    final ZoneoutCell cell = child("cell", new ZoneoutCell(new LstmCell(4, 3), 0.25, 0.25));
    final Sequential images =
        child(
            "images",
            new Sequential(
                Conv.builder(1, 2, 2, 2).build(),
                new BatchNorm(2),
                Pool.max(2, 1),
                Pool.average(1, 2)));

    NDArray loss(NDArray tokens) {
      NDArray x = new SinusoidalPositions().forward(words.forward(tokens));
      x = gru.forward(encoder.forward(x, AttentionMask.causal())).output();
      NDArray last = cell.forward(x.get(-1)).output();
      return images.forward(x.unsqueeze(1)).square().mean().add(last.square().mean());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void trainingEndsInTheStateOfTheCpu(boolean compiled) {
    assumeTrue(Gpus.ALL, "it compiles too many kernels for CI");
    try (var _ = Scope.open()) {
      Map<String, NDArray> expected = train(Device.cpu(), false);
      Map<String, NDArray> actual = train(GPU, compiled);
      assertThat(actual.keySet()).isEqualTo(expected.keySet());
      actual.forEach((name, array) -> Gpus.assertClose(name, array, expected.get(name), 0, 1e-9));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void decodingWithACacheGivesTheRowsOfTheCpu(boolean compiled) {
    assumeTrue(Gpus.ALL, "it compiles too many kernels for CI");
    try (var _ = Scope.open()) {
      Rng.seed(3);
      Rotary rotary = Rotary.halfSplit(Rotary.frequencies(4, 10));
      var layer = MultiHeadAttention.builder(16, 4).keyValueHeads(2).rotary(rotary).build();
      NDArray x = Rng.normal(4, 2, 16);
      NDArray whole = layer.forward(x, AttentionMask.causal());
      layer.to(GPU);
      KeyValueCache cache = layer.newCache(2, 6);
      Function<List<NDArray>, List<NDArray>> eager =
          in -> List.of(layer.decode(in.getFirst(), cache));
      Function<List<NDArray>, List<NDArray>> step = compiled ? Graph.compile(eager)::call : eager;
      for (int i = 0; i < 4; i++) {
        NDArray y = step.apply(List.of(x.slice(0, i, i + 1).to(GPU))).getFirst();
        Gpus.assertClose("step " + i, y, whole.slice(0, i, i + 1), 1e-5, 1e-5);
      }
    }
  }

  @Test
  void rotaryPositionsMayBeOnTheCpu() {
    assumeTrue(Gpus.ALL, "it compiles too many kernels for CI");
    Rotary rotary = Rotary.halfSplit(Rotary.frequencies(4, 10));
    NDArray x = Rng.normal(1, 2, 3, 4);
    NDArray positions = NDArray.arange(3);
    Gpus.assertClose(
        "rotated", rotary.apply(x.to(GPU), positions), rotary.apply(x, positions), 1e-5, 1e-5);
  }

  private static Map<String, NDArray> train(Device device, boolean compiled) {
    Rng.seed(3);
    Medley model = new Medley();
    model.to(DType.FLOAT64);
    model.to(device);
    Optimizer optimizer =
        Sgd.builder(model.parameters())
            .momentum(0.9)
            .learningRate(Schedule.multiStep(0.1, 0.5, 2))
            .build();
    Function<List<NDArray>, List<NDArray>> eager =
        tokens -> {
          try (var _ = Autograd.record()) {
            model.loss(tokens.getFirst()).backward();
          }
          optimizer.step();
          return List.of();
        };
    Function<List<NDArray>, List<NDArray>> step = compiled ? Graph.compile(eager)::call : eager;
    List<NDArray> tokens =
        List.of(NDArray.of(new long[] {1, 6, 0, 1, 3, 3, 5, 2, 1}, 3, 3).to(device));
    for (int i = 0; i < 4; i++) {
      assertThat(step.apply(tokens)).isEmpty();
    }
    return model.state();
  }
}
