package dev.cortado.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Checkpoint;
import dev.cortado.io.OnnxExport;
import dev.cortado.io.OnnxModel;
import dev.cortado.io.Weights;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Initializer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.MultiHeadAttention;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.nn.WeightNorm;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Rng;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class QuantizationTest {
  private static final NDArray IDS = NDArray.of(new int[] {3, 39, 0, 17, 3, 8}, 3, 2);

  @TempDir Path folder;

  /** A user's model, with a tied table and a width that is no multiple of a group. */
  private static final class Tiny extends UnaryLayer {
    final Embedding tokens = child("tokens", new Embedding(40, 72));
    final MultiHeadAttention attention = child("attention", new MultiHeadAttention(72, 2));
    final Parameter own = parameter("own", Rng.normal(72, 72).div(8));
    final Linear head = child("head", new Linear(tokens.weight(), null));

    @Override
    public NDArray forward(NDArray ids) {
      NDArray x = tokens.forward(ids);
      x = x.add(attention.forward(x)).add(attention.forward(x, x.mul(2), x));
      return head.forward(Functional.linear(x, own.data()));
    }
  }

  @BeforeEach
  void seed() {
    Rng.seed(1);
  }

  private static double error(NDArray actual, NDArray expected) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    return actual.to(expected.dtype()).sub(expected).norm().div(expected.norm()).item();
  }

  private static void assertRefused(ThrowingCallable call, String... parts) {
    assertThatThrownBy(call).isInstanceOf(CortadoException.class).hasMessageContainingAll(parts);
  }

  @Test
  void aModelKeepsItsResultsAndLosesItsFloats() {
    Tiny model;
    try (var _ = Scope.open()) {
      model = new Tiny();
    }
    Graph graph = Graph.compile(in -> List.of(model.forward(in.getFirst())));
    NDArray exact = model.forward(IDS);
    Memory.of(Device.cpu()).trim();
    long before = Memory.of(Device.cpu()).liveBytes();
    assertThat(Quantization.int8().including("own").apply(model))
        .containsExactly(
            "own", "tokens.weight", "attention.in_proj_weight", "attention.out_proj.weight");
    // A row of 72 floats has become 128 codes and 4 floats, and each weight has 72 pairs more.
    assertThat(before - Memory.of(Device.cpu()).liveBytes())
        .isGreaterThanOrEqualTo(400 * (72 * 4 - 128 - 16) - 4 * 72 * 8);
    NDArray quantized = model.forward(IDS);
    assertThat(error(quantized, exact)).isBetween(1e-4, 0.015);
    assertThat(error(graph.call(IDS).getFirst(), quantized)).isLessThan(1e-6);
    try (var _ = Autocast.to(DType.BFLOAT16)) {
      assertThat(model.forward(IDS).dtype()).isEqualTo(DType.BFLOAT16);
    }
    model.to(DType.FLOAT16);
    assertThat(graph.call(IDS).getFirst().dtype()).isEqualTo(DType.FLOAT16);
    model.to(DType.FLOAT32);
    assertThat(error(model.forward(IDS), quantized)).isLessThan(2e-3);
    graph.call(IDS);
    Quantization.dequantize(model);
    assertThat(model.own.data().requiresGrad()).isTrue();
    assertThat(error(model.forward(IDS), quantized)).isLessThan(2e-3);
    NDArray floats = graph.call(IDS).getFirst();
    Quantization.int4().excluding("head").apply(model);
    assertThat(model.tokens.weight().isQuantized()).isFalse();
    assertThat(error(graph.call(IDS).getFirst(), floats)).isBetween(0.01, 0.2);
  }

  @Test
  void aStateLoadsOnlyWhereItFits() {
    Tiny model = new Tiny();
    Quantization.int4().withGroupSize(128).apply(model);
    Path file = folder.resolve("model.safetensors");
    Checkpoint.of("model", model).save(file);
    Tiny other = new Tiny();
    NDArray untouched = other.forward(IDS);
    assertRefused(() -> ArrayFiles.load(file, other), "tokens.weight", "Quantization.load");
    assertRefused(() -> other.loadMatching(model.state()), "Not quantized alike");
    Map<String, NDArray> partial = new HashMap<>(model.state());
    partial.remove("own");
    ArrayFiles.write(folder.resolve("partial.safetensors"), partial);
    assertRefused(() -> Quantization.load(other, folder.resolve("partial.safetensors")), "own");
    assertThat(other.forward(IDS).toFloatArray()).isEqualTo(untouched.toFloatArray());

    Quantization.int8().apply(other);
    assertRefused(() -> other.loadMatching(model.state()), "Not quantized alike");
    Quantization.load(other, file);
    assertThat(other.forward(IDS).toFloatArray()).isEqualTo(model.forward(IDS).toFloatArray());
    try (Weights stored = Weights.open(file)) {
      assertThat(stored.parameter("tokens.weight", 40, 72).isQuantized()).isTrue();
      assertThat(stored.read("tokens.weight", 40, 72).toFloatArray())
          .isEqualTo(model.tokens.forward(NDArray.arange(40)).toFloatArray());
      assertRefused(() -> stored.parameter("tokens.weight", 40, 70), "(40, 72)");
    }
  }

  @Test
  void floatsWithTheNamesOfAQuantizedWeightStayFloats() {
    NDArray ones = NDArray.ones(2, 3);
    Path file = folder.resolve("floats.safetensors");
    ArrayFiles.write(file, Map.of("w", ones, "w.groups", ones, "w.columns", ones));
    try (Weights stored = Weights.open(file)) {
      assertThat(stored.read("w", 2, 3).toFloatArray()).containsOnly(1f);
    }
    Map<String, NDArray> state = Map.of("weight", ones, "weight.columns", ones);
    assertThat(new Linear(3, 2).loadMatching(state).loaded()).containsExactly("weight");
  }

  @Test
  void loraTrainsOnTopAndNothingElseTrainsOrMerges() {
    Tiny model = new Tiny();
    Optimizer earlier = Adam.builder(model.parameters()).build();
    Quantization.int8().apply(model);
    assertRefused(earlier::step, "weight is quantized");
    assertRefused(() -> Adam.builder(model.parameters()).build(), "weight is quantized");
    assertRefused(() -> Lora.builder(model).heads("tokens").attach(), "tokens is quantized");
    Lora lora = Lora.builder(model).heads().attach();
    Optimizer optimizer = Adam.builder(model.parameters()).learningRate(0.02).build();
    double first = model.forward(IDS).square().mean().item();
    for (int step = 0; step < 10; step++) {
      try (var _ = Autograd.record()) {
        model.forward(IDS).square().mean().backward();
      }
      optimizer.step();
    }
    NDArray tuned = model.forward(IDS);
    assertThat(tuned.square().mean().item()).isLessThan(first / 2);
    Checkpoint run = Checkpoint.of("model", model).with("optimizer", optimizer);
    run.save(folder.resolve("run"));
    run.load(folder.resolve("run"));
    assertRefused(lora::merge, "dequantize");
    Quantization.dequantize(model);
    assertThat(model.tokens.weight().isFrozen()).isTrue();
    lora.merge();
    assertThat(error(model.forward(IDS), tuned)).isLessThan(1e-5);
  }

  @Test
  void anAdapterThatWasAttachedFirstStillSavesAndLoads() {
    Sequential model = new Sequential(new Linear(32, 32), new Linear(32, 20));
    Lora lora = Lora.builder(model).targets("0").heads("1").attach();
    assertThat(Quantization.int8().apply(model)).containsExactly("0.weight");
    lora.save(folder);
    lora.detach();
    Lora loaded = Lora.load(model, ModelFiles.of(folder));
    Quantization.int8().including("1").apply(model);
    assertRefused(() -> loaded.save(folder), "dequantize");
    Quantization.dequantize(model);
    loaded.detach();
    assertThat(Quantization.int8().apply(model)).containsExactly("0.weight", "1.weight");
  }

  @Test
  void anImportedModelIsQuantizedWhereItsNodesAllow() {
    Embedding tokens = new Embedding(40, 32);
    NDArray square = Rng.normal(32, 32).div(6);
    NDArray wide = Rng.normal(32, 48).div(6);
    NDArray bias = Rng.normal(48);
    NDArray summed = Rng.normal(48, 48).div(6);
    Linear last = new Linear(48, 20);
    Path file = folder.resolve("model.onnx");
    UnaryLayer original =
        UnaryLayer.of(
            ids -> {
              NDArray x = tokens.forward(ids).matmul(square).tanh().matmul(wide).add(bias);
              return last.forward(x.matmul(summed).add(summed.mean(0)).flatten(0, 1));
            });
    OnnxExport.of(original).input("ids", IDS).output("y").write(file);
    OnnxModel model = OnnxModel.load(file);
    assertThat(Quantization.int8().apply(model)).hasSize(4);
    NDArray quantized = model.forward(IDS);
    assertThat(error(quantized, original.forward(IDS))).isBetween(1e-4, 0.015);
    assertRefused(() -> model.write(file, file), "dequantize");

    ArrayFiles.write(folder.resolve("codes.safetensors"), model.state());
    OnnxModel other = OnnxModel.load(file);
    Quantization.load(other, folder.resolve("codes.safetensors"));
    assertThat(other.forward(IDS).toFloatArray()).isEqualTo(quantized.toFloatArray());
    Quantization.dequantize(other);
    assertThat(error(other.forward(IDS), quantized)).isLessThan(1e-5);
  }

  @Test
  void aQuantizedModelExportsWithItsCodes() {
    Sequential model = new Sequential(new Embedding(400, 64), new Linear(64, 100));
    Quantization.int4().apply(model);
    Path file = folder.resolve("model.onnx");
    OnnxExport.of(model).input("ids", IDS).output("y").write(file);
    assertThat(file.toFile().length()).isLessThan(500 * 64);
    assertThat(error(OnnxModel.load(file).forward(IDS), model.forward(IDS))).isLessThan(1e-5);
  }

  @Test
  void mistakesAreRefusedAndChangeNothing() {
    Tiny model = new Tiny();
    assertRefused(() -> Quantization.int8().withGroupSize(96), "power of two");
    assertRefused(() -> Quantization.int8().excluding("token").apply(model), "\"token\"");
    assertRefused(() -> Quantization.int8().apply(new Linear(64, 2)), "at least 16");
    NDArray last = model.parameters().get("attention.out_proj.weight").data();
    last.get(3, 5).fill(Double.NaN);
    assertRefused(() -> Quantization.int8().apply(model), "attention.out_proj.weight", "NaN");
    assertThat(model.tokens.weight().isQuantized()).isFalse();
    last.fill(0.25);
    Quantization.int8().apply(model);
    assertRefused(() -> Quantization.int4().apply(model), "quantized already");
    NDArray table = model.tokens.weight().data();
    assertRefused(() -> table.fill(0), "is quantized", "excluding");
    assertRefused(table::transpose, "is quantized");
    assertRefused(table::toFloatArray, "is quantized");
    assertRefused(() -> model.initialize(Initializer.normal(0, 1)), "is quantized");
    assertRefused(() -> WeightNorm.of(model.head, 0), "is quantized");
    assertRefused(() -> model.forward(NDArray.of(new int[] {40}, 1, 1)), "40");
    assertRefused(() -> model.head.forward(NDArray.zeros(3, 64)), "(..., 72)");
    assertRefused(() -> model.head.forward(NDArray.zeros(72).to(DType.FLOAT64)), "float32");
  }
}
