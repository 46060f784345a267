package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.nn.Flatten;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Losses;
import dev.cortado.ops.Rng;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MxnetModelTest {
  private static final byte[] CLASSIFIER =
      new Symbols()
          .add(
              "conv",
              "Convolution; kernel=(3, 3); num_filter=4",
              "data",
              "conv.weight",
              "conv_bias")
          .add("bn", "BatchNorm; fix_gamma=False", "conv", "gamma", "beta", "mean", "var")
          .add("relu", "Activation; act_type=relu", "bn")
          .add("pool", "Pooling; global_pool=True; pool_type=avg", "relu")
          .add("drop", "Dropout; p=0.1", "pool")
          .add("fc", "FullyConnected; num_hidden=10", "drop", "fc_weight", "fc_bias")
          .add("softmax", "SoftmaxOutput", "fc", "label")
          .bytes("softmax");

  private static MxnetModel classifier() {
    Rng.seed(1);
    return MxnetModel.load(CLASSIFIER).withRandomParameters(Map.of("data", images()));
  }

  private static NDArray images() {
    return Rng.normal(8, 2, 5, 5);
  }

  @Test
  void aNewHeadIsFineTunedSavedAndReloaded(@TempDir Path folder) throws IOException {
    Path symbol = Files.write(folder.resolve("net-symbol.json"), CLASSIFIER);
    Path params = folder.resolve("net-0000.params");
    ArrayFiles.write(params, classifier().state());
    Supplier<Sequential> build =
        () ->
            new Sequential(
                MxnetModel.load(symbol, params).withOutputs("pool_output"),
                new Flatten(),
                new Linear(4, 2));
    Sequential model = build.get();
    assertThat(model.parameters().keySet())
        .containsExactly("0.conv_weight", "0.conv_bias", "0.gamma", "0.beta", "2.weight", "2.bias");
    NDArray labels = NDArray.arange(8).remainder(2);
    NDArray x = images().add(labels.reshape(8, 1, 1, 1).mul(2));
    Map<String, NDArray> before = model.state();
    Adam optimizer = Adam.builder(model.parameters()).learningRate(0.05).build();
    for (int step = 0; step < 40; step++) {
      try (var _ = Scope.open();
          var _ = Autograd.record()) {
        Losses.crossEntropy(model.forward(x), labels).mean().backward();
      }
      optimizer.step();
    }
    assertThat(model.forward(x).argmax(1).toLongArray()).isEqualTo(labels.toLongArray());
    for (String name : List.of("0.conv_weight", "0.var")) {
      assertThat(model.state().get(name).toFloatArray())
          .isNotEqualTo(before.get(name).toFloatArray());
    }
    ArrayFiles.write(folder.resolve("tuned.safetensors"), model.state());
    Sequential again = build.get();
    again.load(ArrayFiles.read(folder.resolve("tuned.safetensors")));
    assertThat(again.forward(x).toFloatArray()).isEqualTo(model.forward(x).toFloatArray());
  }

  @Test
  void nodesAreListedAndAnyOutputCanBeChosen() {
    MxnetModel model = MxnetSamplesTest.resource("bilstm");
    MxnetModel.Node rnn =
        model.nodes().stream()
            .filter(node -> node.operator().equals("RNN"))
            .findAny()
            .orElseThrow();
    assertThat(rnn.attributes()).containsEntry("state_size", "8");
    assertThat(rnn.inputs()).hasSize(4).startsWith("data");
    assertThat(rnn.outputCount()).isEqualTo(3);
    MxnetModel states = model.withOutputs(rnn.name() + ":2", rnn.name() + "_output1", "data");
    assertThat(states.outputs()).containsExactly(rnn.name() + ":2", rnn.name() + ":1", "data");
    assertThat(model.parameters()).containsAllEntriesOf(states.parameters()).hasSize(18);
    assertThat(states.parameters()).hasSize(16);
    NDArray x = Rng.normal(3, 5, 5);
    List<NDArray> outputs = states.forward(Map.of("data", x));
    assertThat(outputs.get(0).shape()).isEqualTo(Shape.of(4, 5, 8));
    outputs.get(2).release();
    assertThat(x.isReleased()).isFalse();
    assertThatThrownBy(() -> model.withOutputs("rnn"))
        .hasMessageContaining("no node is named 'rnn'");
    assertThatThrownBy(() -> model.withOutputs(rnn.name() + ":3")).hasMessageContaining("0 to 2");
  }

  @Test
  void repeatedNamesAreToldApart() {
    MxnetModel model = new Symbols().add("f", "negative", "x").add("f", "exp", "f").load("f");
    assertThat(model.nodes())
        .map(String::valueOf)
        .containsExactly("x", "f = negative(x)", "f#2 = exp(f)");
    assertThat(model.withOutputs("f").forward(NDArray.ones(1)).item()).isEqualTo(-1);
  }

  @Test
  void batchNormKeepsTheOldShareAndAveragesTheBiasedVariance() {
    MxnetModel model =
        new Symbols()
            .add("bn", "BatchNorm; momentum=0.75", "x", "gamma", "beta", "mean", "var")
            .load("bn")
            .withRandomParameters(Map.of("x", NDArray.ones(2, 1)));
    NDArray x = NDArray.of(new float[] {2, 8}, 2, 1);
    try (var _ = Autograd.record()) {
      NDArray y = Autograd.checkpoint(model::forward, x);
      y.sum().backward();
      model.forward(x.div(0));
      model.freeze();
      model.forward(x);
    }
    assertThat(model.state().get("mean").item()).isCloseTo(0.25 * 5, within(1e-6));
    assertThat(model.state().get("var").item()).isCloseTo(0.75 + 0.25 * 9, within(1e-6));
  }

  @Test
  void aCompiledStepWithAutocastAndAScalerTrainsAsAnEagerOneDoes() {
    Map<String, NDArray> eager = trainedThroughTheOutputLayer(step -> step);
    Map<String, NDArray> compiled = trainedThroughTheOutputLayer(step -> Graph.compile(step)::call);
    eager.forEach((name, array) -> Symbols.assertClose(name, compiled.get(name), array));
    double moved = eager.get("fc_bias").abs().max().item();
    assertThat(moved).as("the scale is both applied and undone").isBetween(0.05, 1.0);
  }

  private static Map<String, NDArray> trainedThroughTheOutputLayer(
      UnaryOperator<Function<List<NDArray>, List<NDArray>>> wrap) {
    MxnetModel model = classifier();
    Sgd optimizer = Sgd.builder(model.parameters()).learningRate(0.01).build();
    LossScaler scaler = LossScaler.builder().initialScale(256).build();
    Function<List<NDArray>, List<NDArray>> step =
        wrap.apply(
            in -> {
              NDArray total;
              try (var _ = Autograd.record();
                  var _ = Autocast.to(DType.FLOAT16)) {
                total =
                    model.forward(Map.of("data", in.get(0), "label", in.get(1))).getFirst().sum();
              }
              scaler.backward(total);
              scaler.step(optimizer);
              return List.of(total);
            });
    for (int i = 0; i < 4; i++) {
      assertThat(step.apply(List.of(images(), NDArray.ones(8))).getFirst().item()).isFinite();
    }
    return model.state();
  }

  @Test
  void aConvertedModelComputesInItsNewType() {
    Map<String, NDArray> expected = MxnetSamplesTest.results("bilstm");
    for (DType type : List.of(DType.FLOAT16, DType.FLOAT64)) {
      MxnetModel model = MxnetSamplesTest.resource("bilstm");
      model.to(type);
      NDArray y = model.forward(expected.get("input0").to(type));
      assertThat(y.dtype()).isEqualTo(type);
      assertThat(y.sub(expected.get("output0")).abs().max().item()).isLessThan(5e-3);
    }
  }

  @Test
  void anUnknownBatchSizeIsTakenFromItsUse() {
    MxnetModel cell =
        new Symbols()
            .add("state", "_zeros; shape=(0, 2)")
            .add("h2h", "FullyConnected; num_hidden=2", "state", "weight", "bias")
            .add("sum", "elemwise_add", "h2h", "x")
            .add("joined", "Concat; num_args=2", "state", "sum")
            .load("joined")
            .withParameters(Map.of("arg:weight", NDArray.ones(2, 2), "bias", NDArray.ones(2)));
    assertThat(cell.forward(NDArray.of(new float[] {1, 2, 3, 4}, 2, 2)).toFloatArray())
        .containsExactly(0, 0, 2, 3, 0, 0, 4, 5);
  }

  @Test
  void dropoutSharesItsMaskAndFollowsItsMode() {
    NDArray x = NDArray.ones(64, 3);
    MxnetModel shared = new Symbols().add("y", "Dropout; axes=(1,); mode=always", "x").load("y");
    assertThat(shared.forward(x).sum(1).toFloatArray()).containsOnly(0, 6);
    MxnetModel plain = new Symbols().add("y", "Dropout", "x").load("y");
    MxnetModel leaky = new Symbols().add("y", "LeakyReLU; act_type=rrelu", "x").load("y");
    try (var _ = Autograd.record()) {
      assertThat(plain.forward(x).toFloatArray()).containsOnly(0, 2);
      plain.freeze();
      assertThat(plain.withOutputs("y").forward(x).toFloatArray()).containsOnly(1);
      NDArray slopes = leaky.forward(x.neg()).neg();
      assertThat(slopes.min().item()).isBetween(0.125, 0.2);
      assertThat(slopes.max().item()).isBetween(0.25, 0.334);
    }
  }

  @Test
  void aZeroRateMultiplierFreezesAndGivenArraysAreCopied() {
    NDArray weight = NDArray.ones(2);
    MxnetModel model =
        new Symbols()
            .add("w", "null; __lr_mult__=0.0")
            .add("y", "elemwise_mul", "x", "w")
            .load("y")
            .withParameters(Map.of("w", weight));
    weight.fill(5);
    assertThat(model.parameters().get("w").isFrozen()).isTrue();
    assertThat(model.forward(NDArray.ones(2)).toFloatArray()).containsOnly(1);
  }

  @Test
  void aModelSavedInNumpyModeKeepsItsScalars() {
    Symbols symbols =
        new Symbols().add("y", "SliceChannel; num_outputs=2; axis=0; squeeze_axis=1", "x");
    assertThat(symbols.load("y").forward(NDArray.ones(2)).rank()).isOne();
    InputStream stream = new ByteArrayInputStream(symbols.inNumpyMode().bytes("y"));
    assertThat(MxnetModel.load(stream).forward(NDArray.ones(2)).rank()).isZero();
  }

  @Test
  void aLongChainNeedsNeitherStackNorMemory() {
    Symbols chain = new Symbols();
    for (int i = 1; i <= 10_000; i++) {
      chain.add("n" + i, i % 2 == 0 ? "negative" : "_copy", "n" + (i - 1));
    }
    MxnetModel model = chain.load("n10000");
    NDArray x = NDArray.ones(4096);
    Memory memory = Memory.of(Device.cpu());
    memory.resetPeakBytes();
    long before = memory.peakBytes();
    assertThat(model.forward(x).toFloatArray()).containsOnly(1);
    assertThat(memory.peakBytes() - before).isLessThan(4 * 4096 * Float.BYTES);
  }
}
