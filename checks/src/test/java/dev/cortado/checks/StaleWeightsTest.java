package dev.cortado.checks;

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
import dev.cortado.models.Lora;
import dev.cortado.nn.Initializer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.CustomOperator;
import dev.cortado.ops.Rng;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** No way of changing a weight leaves a kernel with a packed copy of its old values. */
@Tag("slow")
class StaleWeightsTest {
  private static final int SIDE = 256;
  private static final Memory MEMORY = Memory.of(Device.cpu());

  private final Scope scope = Scope.open();
  private final NDArray x = seededInput();
  private final Linear layer = new Linear(SIDE, SIDE);
  private final Graph compiled = Graph.compile(_ -> products(layer.weight().data()));
  private boolean replaysFirst;

  private static NDArray seededInput() {
    Rng.seed(1);
    return Rng.normal(2, SIDE);
  }

  @AfterEach
  void close() {
    scope.close();
  }

  /** The first keeps a transposed copy, and the second one in 16 bits. */
  private List<NDArray> products(NDArray weight) {
    return List.of(x.matmul(weight), weight.matmul(x.get(0)));
  }

  private static float[] values(List<NDArray> arrays) {
    return NDArray.concat(arrays.stream().map(array -> array.reshape(-1)).toList(), 0)
        .toFloatArray();
  }

  private static NDArray fresh() {
    return Rng.normal(SIDE, SIDE).to(DType.BFLOAT16).to(DType.FLOAT32);
  }

  private void assertSeen(Consumer<NDArray> write) {
    NDArray weight = layer.weight().data().assign(fresh());
    long unpacked = MEMORY.packedBytes();
    float[] before = values(products(weight));
    // Enough uses that the next copies are made as soon as these were.
    for (int call = 0; call < 5; call++) {
      assertThat(values(compiled.call())).isEqualTo(before);
    }
    assertThat(MEMORY.packedBytes() - unpacked).isGreaterThan(6L * SIDE * SIDE);
    write.accept(weight);
    float[] expected = values(products(layer.weight().data().copy()));
    assertThat(expected).isNotEqualTo(before);
    // Eager calls and replays share their copies, and one more use would make new ones.
    assertThat(values(replaysFirst ? compiled.call() : products(layer.weight().data())))
        .isEqualTo(expected);
    replaysFirst = !replaysFirst;
  }

  @Test
  void writesInPlace() {
    assertSeen(weight -> weight.assign(fresh()));
    assertSeen(weight -> weight.fill(2));
    assertSeen(weight -> weight.addInPlace(weight));
    assertSeen(weight -> weight.copyFrom(fresh().toByteBuffer()));
    assertSeen(weight -> weight.get(200, 3).mulInPlace(-2));
    assertSeen(weight -> weight.detach().transpose().slice(0, 7, 9).divInPlace(2));
    assertSeen(weight -> CompletableFuture.runAsync(() -> weight.subInPlace(1)).join());
  }

  @Test
  void writesOfLayers(@TempDir Path folder) {
    assertSeen(_ -> layer.load(new Linear(SIDE, SIDE).state()));
    assertSeen(_ -> layer.initialize(Initializer.constant(0.5)));
    Path file = folder.resolve("other.safetensors");
    ArrayFiles.write(file, new Linear(SIDE, SIDE).state());
    assertSeen(_ -> ArrayFiles.load(file, layer));
    assertSeen(
        _ -> {
          layer.to(DType.FLOAT64);
          layer.weight().data().mulInPlace(2);
          layer.to(DType.FLOAT32);
        });
    assertSeen(
        _ -> {
          Sequential model = new Sequential(layer);
          Lora lora = Lora.builder(model).targets("0").heads().attach();
          model.initialize(name -> name.contains("lora"), Initializer.constant(0.5));
          lora.merge();
        });
  }

  @Test
  void stepsOfOptimizers() {
    Optimizer sgd = Sgd.builder(layer.parameters()).learningRate(0.1).build();
    assertSeen(_ -> train(sgd));
    Optimizer adam = AdamW.builder(layer.parameters()).learningRate(0.1).build();
    Graph step = Graph.compile(_ -> List.of(train(adam)));
    step.call();
    step.call();
    long captures = step.captureCount();
    assertSeen(_ -> step.call());
    assertThat(step.captureCount()).isEqualTo(captures);
  }

  private NDArray train(Optimizer optimizer) {
    NDArray loss;
    try (var _ = Autograd.record()) {
      loss = layer.forward(x).sum();
      loss.backward();
    }
    optimizer.step();
    return loss.detach();
  }

  @Test
  void writesOfReplays() {
    Graph doubling = Graph.compile(in -> List.of(in.getFirst().mulInPlace(2)));
    doubling.call(fresh());
    assertSeen(doubling::call);

    Graph failing =
        Graph.compile(in -> List.of(in.get(0).mulInPlace(2).sum(), x.take(0, in.get(1))));
    failing.call(fresh(), NDArray.of(new int[] {0}));
    assertSeen(
        weight ->
            assertThatThrownBy(() -> failing.call(weight, NDArray.of(new int[] {9})))
                .isInstanceOf(CortadoException.class));

    CustomOperator<Void> inJava =
        CustomOperator.builder("scaling", "x -> y")
            .forward(call -> layer.weight().data().mulInPlace(call.input(0).item()).sum())
            .noGradient()
            .sample(() -> List.of(Rng.normal(1)))
            .build();
    Graph calling = Graph.compile(in -> List.of(inJava.apply(in.getFirst())));
    calling.call(NDArray.scalar(2f));
    assertSeen(_ -> calling.call(NDArray.scalar(3f)));
  }

  @Test
  void aReplayReadsWhatItHasJustWritten() {
    Graph both = Graph.compile(in -> products(in.getFirst().mulInPlace(2)));
    both.call(fresh());
    assertSeen(weight -> assertThat(values(both.call(weight))).isEqualTo(values(products(weight))));
  }

  @Test
  void soDoesAnOperatorThatClosesOverTheWeight() {
    CustomOperator<Void> inJava =
        CustomOperator.builder("product", "x -> y")
            .forward(call -> call.input(0).matmul(layer.weight().data()).add(x.get(0, 0).item()))
            .noGradient()
            .sample(() -> List.of(x))
            .build();
    Graph both =
        Graph.compile(
            in -> {
              layer.weight().data().mulInPlace(2);
              return List.of(inJava.apply(in.getFirst()));
            });
    both.call(x);
    assertSeen(_ -> assertThat(values(both.call(x))).isEqualTo(values(List.of(inJava.apply(x)))));
  }

  @Test
  void aNewWeightInAnOldBlockIsAnotherWeight() {
    Graph graph = Graph.compile(in -> products(in.getFirst()));
    for (int value = 1; value < 4; value++) {
      try (var _ = Scope.open()) {
        NDArray weight = NDArray.ones(SIDE, SIDE).mulInPlace(value);
        float[] expected = values(products(weight.copy()));
        for (int call = 0; call < 3; call++) {
          assertThat(values(graph.call(weight))).isEqualTo(expected);
        }
      }
    }
  }

  @Test
  void recurrentWeights() {
    Lstm lstm = Lstm.builder(SIDE, 16).projection(8).build();
    Lstm other = Lstm.builder(SIDE, 16).projection(8).build();
    NDArray steps = x.unsqueeze(1);
    long unpacked = MEMORY.packedBytes();
    float[] first = lstm.forward(steps).output().toFloatArray();
    assertThat(lstm.forward(steps).output().toFloatArray()).isEqualTo(first);
    assertThat(MEMORY.packedBytes()).isGreaterThan(unpacked);
    lstm.load(other.state());
    assertThat(lstm.forward(steps).output().toFloatArray())
        .isEqualTo(other.forward(steps).output().toFloatArray());
  }
}
