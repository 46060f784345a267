package dev.cortado.nn;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A replay skips the padding that no result depends on, and gives what eager calls give. */
class CompiledPaddingTest {
  private static final int TEXTS = 6;
  private static final int LENGTH = 48;
  private static final String SKIPPED_PRODUCT = "UnpaddedMatmul";

  private enum Pooling {
    MEAN,
    FIRST,
    MAXIMUM,
    MASKED,
    /** Divides by a norm before it masks, which would make NaN of a row of zeros. */
    NORMALIZED,
    /** Reads the padding too. */
    ALL,
    /** Masks other tokens than attention does. */
    SHIFTED,
    /** Divides after it masks, so the padding is 0 / 0. */
    DIVIDED
  }

  private record Setup(
      Pooling pooling,
      int maskKind,
      boolean batchMajor,
      boolean normFirst,
      DType type,
      int width) {}

  private static final class Model extends Layer {
    private final Setup setup;
    private final TransformerEncoder encoder;

    Model(Setup setup) {
      this.setup = setup;
      var layer =
          TransformerEncoderLayer.builder(setup.width, 2)
              .feedForward(setup.width > 32 ? 1024 : 40)
              .batchMajor(setup.batchMajor)
              .normFirst(setup.normFirst);
      encoder = child("encoder", new TransformerEncoder(layer, 2));
      to(setup.type);
    }

    /** The inputs are the tokens, their lengths, and a mask with holes. */
    List<NDArray> predict(List<NDArray> in) {
      NDArray present =
          setup.maskKind < 2 ? NDArray.arange(LENGTH).lt(in.get(1).unsqueeze(1)) : in.get(2);
      NDArray keys = present.unsqueeze(1).unsqueeze(1);
      AttentionMask mask =
          switch (setup.maskKind) {
            case 0 -> AttentionMask.ofLengths(in.get(1));
            case 1 -> AttentionMask.ofLengths(in.get(1)).and(AttentionMask.causal());
            case 2 -> AttentionMask.of(keys);
            default -> AttentionMask.of(keys.to(setup.type).log());
          };
      NDArray y = encoder.forward(in.getFirst(), mask);
      y = setup.batchMajor ? y : y.transpose(0, 1);
      NDArray column = present.unsqueeze(2);
      NDArray weight = column.to(setup.type);
      return List.of(
          switch (setup.pooling) {
            case MEAN -> y.mul(weight).sum(1);
            case FIRST -> y.select(1, 0).tanh();
            case MAXIMUM -> y.maskedFill(column.not(), -100).max(1);
            case MASKED -> y.maskedFill(column.not(), 0);
            case NORMALIZED -> y.div(y.square().sum(2).unsqueeze(2)).mul(weight).sum(1);
            case DIVIDED -> y.mul(weight).div(weight);
            case ALL -> y.mean(1);
            case SHIFTED -> y.mul(weight.flip(1)).sum(1);
          });
    }

    List<NDArray> differentiate(List<NDArray> in) {
      NDArray loss;
      try (var _ = Autograd.record()) {
        loss = predict(in).getFirst().sin().mean();
      }
      loss.backward();
      List<NDArray> results = new ArrayList<>(List.of(loss));
      for (Parameter parameter : parameters().values()) {
        results.add(parameter.grad().copy());
        parameter.data().clearGrad();
      }
      return results;
    }
  }

  @Test
  void meanPoolingSkipsThePaddingOfEveryLayer() {
    String kernels = check(new Setup(Pooling.MEAN, 0, true, false, DType.FLOAT32, 32), false, 1);
    assertThat(kernels).contains(SKIPPED_PRODUCT).doesNotContain("= Matmul", "= Attention");
  }

  @Test
  void soDoesTrainingOnTheFirstToken() {
    String kernels = check(new Setup(Pooling.FIRST, 0, true, false, DType.FLOAT32, 32), true, 2);
    assertThat(kernels).contains(SKIPPED_PRODUCT).doesNotContain("= Matmul", "= Attention");
  }

  @Test
  void paddingThatIsReadIsComputed() {
    String kernels = check(new Setup(Pooling.ALL, 0, true, false, DType.FLOAT32, 32), false, 3);
    assertThat(kernels).doesNotContain("Unpadded");
  }

  @Test
  void paddingThatIsDividedByZeroIsNaN() {
    check(new Setup(Pooling.DIVIDED, 0, true, false, DType.FLOAT32, 32), false, 4);
  }

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("cortado.paddedModels", 3)).map(i -> 2 + 2 * i);
  }

  @Tag("slow")
  @ParameterizedTest
  @MethodSource("seeds")
  void randomModelsMatchEagerCalls(int seed) {
    Random random = new Random(seed * 7919L);
    Setup setup =
        new Setup(
            Pooling.values()[seed % Pooling.values().length],
            random.nextInt(4),
            random.nextBoolean(),
            random.nextBoolean(),
            List.of(DType.FLOAT32, DType.FLOAT32, DType.FLOAT16, DType.FLOAT64)
                .get(random.nextInt(4)),
            List.of(32, 30, 64).get(random.nextInt(3)));
    check(setup, false, seed);
    check(setup, true, seed);
  }

  /** Returns the listing of the one capture, which served batches with all kinds of lengths. */
  private static String check(Setup setup, boolean training, int seed) {
    Rng.seed(seed);
    Random random = new Random(seed);
    Model model = new Model(setup);
    Function<List<NDArray>, List<NDArray>> function =
        training ? model::differentiate : model::predict;
    Graph graph = Graph.compile(function).assumingConstantState();
    for (int call = 0; call < 4; call++) {
      try (var _ = Scope.open()) {
        int longest = call == 3 ? 3 : LENGTH;
        List<NDArray> batch = batch(setup, random.ints(TEXTS, 0, longest + 1).toArray(), random);
        Rng.seed(call);
        List<NDArray> expected = function.apply(batch);
        if (call > 0) {
          // The replay gets this block back, so it shows if what was skipped is read.
          long floats = graph.lastCapture().workspaceBytes() / Float.BYTES;
          NDArray.full(Shape.of(floats), -1, DType.INT32).release();
        }
        Rng.seed(call);
        List<NDArray> actual = graph.call(batch);
        for (int i = 0; i < expected.size(); i++) {
          assertThat(Arrays.mismatch(valuesOf(actual.get(i)), valuesOf(expected.get(i))))
              .as("result %s of %s", i, setup)
              .isEqualTo(-1);
        }
      }
    }
    assertThat(graph.captureCount()).isEqualTo(1);
    return graph.lastCapture().toString();
  }

  /** Adding 0 removes the sign of -0. */
  private static double[] valuesOf(NDArray array) {
    double[] values = array.toDoubleArray();
    Arrays.setAll(values, i -> values[i] + 0.0);
    return values;
  }

  private static List<NDArray> batch(Setup setup, int[] lengths, Random random) {
    boolean[] present = new boolean[TEXTS * LENGTH];
    for (int i = 1; i < present.length; i++) {
      present[i] = present[i - 1] ^ (random.nextInt(9) == 0);
    }
    NDArray x =
        setup.batchMajor
            ? Rng.normal(TEXTS, LENGTH, setup.width)
            : Rng.normal(LENGTH, TEXTS, setup.width);
    return List.of(x.to(setup.type), NDArray.of(lengths), NDArray.of(present, TEXTS, LENGTH));
  }
}
