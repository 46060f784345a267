package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.nn.optim.AdaDelta;
import dev.cortado.nn.optim.AdaGrad;
import dev.cortado.nn.optim.Adam;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Lamb;
import dev.cortado.nn.optim.LossScaler;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.nn.optim.Plateau;
import dev.cortado.nn.optim.RmsProp;
import dev.cortado.nn.optim.Sgd;
import dev.cortado.ops.Generator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The file was saved by the first release, two steps into the second epoch of this class's run. It
 * stands for users' files: never write it again, and change no expected value.
 */
class CheckpointVersion1Test {
  private static final byte[] FILE = Fixtures.resource("checkpoint-v1.safetensors");
  private static final Map<String, String> METADATA =
      Map.of("alphabet", "aé𝔛", "𝔛", "sorts last", "\uFFFD", "sorts before it");

  static final class Model extends Layer {
    final Parameter weight = parameter("weight", NDArray.of(new float[] {0.5f, -0.25f}));
    final Parameter half = parameter("half", NDArray.ones(1).to(DType.FLOAT16));
  }

  final Model model = new Model();
  final Plateau plateau = Plateau.builder(0.02).patience(1).factor(0.5).build();
  final AdamW optimizer =
      AdamW.builder(model.parameters())
          .learningRate(plateau)
          .group(List.of(model.half), group -> group.learningRate(1e-4).weightDecay(0))
          .build();
  final LossScaler scaler = LossScaler.builder().initialScale(8).growthInterval(4).build();
  final DataLoader<List<Integer>> loader =
      DataLoader.builder(List.of(0, 1, 2, 3, 4, 5, 6, 7), samples -> samples)
          .batchSize(2)
          .shuffle(5)
          .bucketBy(sample -> sample)
          .build();
  final Generator random = Generator.of(0);
  final Checkpoint checkpoint =
      Checkpoint.of("model", model)
          .with("optimizer", optimizer)
          .with("plateau", plateau)
          .with("scaler", scaler)
          .with("loader", loader)
          .with("random", random);

  void step(List<Integer> batch) {
    try (var _ = Autograd.record()) {
      NDArray x = NDArray.of(new float[] {batch.get(0), batch.get(1)});
      NDArray error = model.weight.data().mul(x).sub(1);
      scaler.backward(error.mul(error).sum().add(model.half.data().to(DType.FLOAT32).sum()));
    }
    scaler.step(optimizer);
  }

  @AfterEach
  void closeLoader() {
    loader.close();
  }

  @Test
  void resumesAsPyTorchDoesFromTheSameState() {
    assertThat(checkpoint.load(FILE)).isEqualTo(METADATA);
    assertThat(loader.epoch()).isOne();
    assertThat(optimizer.stepCount()).isEqualTo(6);
    assertThat(random.nextLong()).isEqualTo(Generator.of(7, 3).nextLong());

    List<List<Integer>> rest = new ArrayList<>();
    loader.forEach(rest::add);
    rest.forEach(this::step);

    assertThat(rest).hasToString("[[0, 1], [2, 3]]");
    // What resume_checkpoint.py prints.
    assertThat(model.weight.data().toDoubleArray())
        .containsExactly(new double[] {0.39409477, -0.11426795}, within(1e-6));
    // With a constant gradient, each of Adam's eight steps is as long as the rate.
    assertThat(optimizer.state().get("half.master").item()).isCloseTo(1 - 8e-4, within(1e-6));
    assertThat(scaler.scale()).isEqualTo(32);
    assertThat(plateau.observe(1)).as("one bad epoch was saved").isTrue();
    assertThat(optimizer.learningRate()).isEqualTo(0.01);
  }

  /** The file holds one kind of optimizer, but users' files hold these names too. */
  @Test
  void theOtherOptimizersKeepTheNamesOfTheirStates() {
    Map<String, Parameter> w = Map.of("w", model.weight);
    assertMoments(Sgd.builder(w).build());
    assertMoments(Sgd.builder(w).momentum(0.9).build(), "momentum_buffer");
    assertMoments(Adam.builder(w).build(), "exp_avg", "exp_avg_sq");
    assertMoments(Lamb.builder(w).build(), "exp_avg", "exp_avg_sq");
    assertMoments(RmsProp.builder(w).build(), "square_avg");
    assertMoments(
        RmsProp.builder(w).centered(true).momentum(0.9).build(),
        "square_avg",
        "grad_avg",
        "momentum_buffer");
    assertMoments(AdaGrad.builder(w).build(), "sum");
    assertMoments(AdaDelta.builder(w).build(), "square_avg", "acc_delta");
  }

  private static void assertMoments(Optimizer optimizer, String... moments) {
    List<String> names = new ArrayList<>(List.of("step", "w.step"));
    List.of(moments).forEach(moment -> names.add("w." + moment));
    assertThat(optimizer.state()).containsOnlyKeys(names);
  }

  @Test
  void isWhatWeStillWrite() {
    assertThat(ResumeTest.bytes(checkpoint, checkpoint.load(FILE))).isEqualTo(FILE);
  }

  @Test
  void pythonChecksItAndWritesOneThatLoads(@TempDir Path folder)
      throws IOException, InterruptedException {
    Path ours = Files.write(folder.resolve("ours"), FILE);
    Path theirs = folder.resolve("theirs");
    Python.run("resume_checkpoint.py", ours.toString(), "[[0, 1], [2, 3]]", theirs.toString());

    assertThat(checkpoint.load(theirs))
        .containsAllEntriesOf(METADATA)
        .containsEntry("by", "Python");
    assertThat(model.weight.data().toDoubleArray())
        .containsExactly(new double[] {0.39409477, -0.11426795}, within(1e-6));
  }
}
