package dev.cortado.ops.internal;

import static dev.cortado.ops.internal.attention.AttentionOperator.ATTENTION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Backward;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Rng;
import dev.cortado.ops.internal.attention.AttentionOperator.Settings;
import dev.cortado.ops.internal.attention.MaskArrays;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a mask hides changes no bit of attention's results, in the kernel and in the composite. */
class HiddenAttentionTest {
  private static final double INF = Double.POSITIVE_INFINITY;
  private static final double[] JUNK = {Double.NaN, INF, -INF, 3e38};
  private static final int[] LENGTHS = {2, 17, 70, 135};

  @Test
  void paddingChangesNoResultAndNoGradient() {
    Random random = new Random(1);
    Rng.seed(1);
    for (int round = 0; round < 32; round++) {
      try (var _ = Scope.open()) {
        int length = LENGTHS[random.nextInt(LENGTHS.length)];
        DType type = List.of(DType.FLOAT32, DType.FLOAT64, DType.FLOAT16).get(round % 3);
        NDArray lengths = NDArray.of(new long[] {random.nextInt(length), length - 1});
        NDArray open = NDArray.arange(length).lt(lengths.reshape(2, 1, 1));
        NDArray padded = open.not().transpose(1, 2);
        List<NDArray> others = new ArrayList<>();
        int kind = round % 4;
        switch (kind) {
          case 0 -> others.add(open);
          case 1 -> others.add(Rng.normal(2, length, length).to(type).maskedFill(open.not(), -INF));
          case 2 -> others.add(open.and(Rng.uniform(2, length, length).lt(0.7)));
          default -> {} // The causal mask alone hides the padding from the other queries.
        }
        double dropout = random.nextBoolean() ? 0.3 : 0;
        if (dropout > 0) {
          others.add(NDArray.scalar(round));
        }
        Settings settings =
            new Settings(kind < 3, kind == 3 || random.nextBoolean(), dropout, null);
        List<NDArray> clean =
            Stream.of(5, 5, 19).map(width -> Rng.normal(2, length, width).to(type)).toList();
        List<NDArray> dirty =
            clean.stream()
                .map(
                    x -> random.nextInt(4) == 0 ? x : x.maskedFill(padded, JUNK[random.nextInt(4)]))
                .toList();
        List<Function<NDArray[], NDArray>> ways =
            List.of(in -> ATTENTION.apply(settings, in), in -> ATTENTION.compose(settings, in)[0]);
        for (Function<NDArray[], NDArray> way : ways) {
          Function<NDArray[], NDArray> attend = in -> way.apply(in).maskedFill(padded, 0);
          String what = "round " + round + ", " + settings;
          assertSame(what, outcome(attend, dirty, others), outcome(attend, clean, others));
          if (length < 70 && type != DType.FLOAT16) {
            assertSame(
                what + " twice",
                outcome(gradientOf(attend), dirty, others),
                outcome(gradientOf(attend), clean, others));
          }
        }
      }
    }
  }

  @Test
  void whatAQuerySeesStillReachesItAndNoOther() {
    NDArray ones = NDArray.ones(4, 1);
    NDArray values =
        NDArray.of(new double[] {1, 1, 1, INF, 1, -INF, 1, Double.NaN, 1, -INF, 1, 1}, 4, 3)
            .to(DType.FLOAT32);
    Settings causal = new Settings(false, true, 0, null);
    double nan = Double.NaN;
    for (NDArray y :
        List.of(
            ATTENTION.apply(causal, ones, ones, values),
            ATTENTION.compose(causal, ones, ones, values)[0])) {
      assertThat(y.toDoubleArray())
          .isEqualTo(new double[] {1, 1, 1, INF, 1, -INF, INF, nan, -INF, nan, nan, -INF});
    }
  }

  @Test
  void aSpoiltQueryLeavesTheGradientsOfItsHiddenKeysAlone() {
    NDArray query = NDArray.of(new float[] {Float.NaN, 1}, 2, 1);
    List<NDArray> in = List.of(query, NDArray.ones(2, 1), NDArray.ones(2, 1));
    Settings causal = new Settings(false, true, 0, null);
    for (CallResults outcome :
        List.of(
            CallResults.of(x -> ATTENTION.applyAll(causal, x), in),
            CallResults.of(x -> List.of(ATTENTION.compose(causal, x)), in))) {
      assertThat(outcome.all())
          .allSatisfy(x -> assertThat(x.isNaN().toIntArray()).containsExactly(1, 0));
    }
  }

  @Test
  void oneMaskHidesWhateverAnotherAdds() {
    NDArray ones = NDArray.ones(2, 1);
    AttentionMask hiding = AttentionMask.of(NDArray.of(new float[] {0, Float.NEGATIVE_INFINITY}));
    AttentionMask junk = AttentionMask.of(NDArray.of(new float[] {0, Float.NaN}));
    for (AttentionMask mask : List.of(hiding.and(junk), junk.and(hiding))) {
      assertThat(Attention.scaledDotProduct(ones, ones, ones, mask).toDoubleArray())
          .containsOnly(1);
    }
  }

  @Test
  void lengthsBroadcastAsTheKeysDo() {
    NDArray queries = NDArray.zeros(2, 3, 1, 1);
    NDArray shared = NDArray.of(new float[] {2, 4}, 2, 1);
    AttentionMask each = AttentionMask.ofLengths(NDArray.of(new int[] {1, 2}));
    for (NDArray keys :
        List.of(shared, shared.reshape(1, 1, 2, 1), shared.broadcastTo(Shape.of(3, 2, 1)))) {
      assertThat(Attention.scaledDotProduct(queries, keys, keys, each).toDoubleArray())
          .containsExactly(2, 2, 2, 3, 3, 3);
    }
    NDArray own = shared.broadcastTo(Shape.of(2, 2, 1));
    AttentionMask one = AttentionMask.ofLengths(NDArray.of(new int[] {1}));
    assertThat(
            Attention.scaledDotProduct(NDArray.zeros(2, 1, 1), shared.unsqueeze(0), own, one)
                .toDoubleArray())
        .containsExactly(2, 2);
    assertThat(Attention.scaledDotProduct(queries.transpose(0, 1), own, own, each).toDoubleArray())
        .containsExactly(2, 3, 2, 3, 2, 3);
    assertThatThrownBy(() -> Attention.scaledDotProduct(NDArray.zeros(2, 2, 1, 1), own, own, each))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("unsqueeze");
  }

  @Test
  void masksBroadcastTogetherWithTheInputs() {
    Rng.seed(3);
    NDArray open = Rng.normal(3, 1, 1, 5).gt(-0.5);
    NDArray bias = Rng.normal(3, 2, 4, 1);
    NDArray lengths = NDArray.of(new int[] {2, 5, 0});
    List<Shape> leading = List.of(Shape.of(1, 1), Shape.of(1, 2), Shape.of(3, 1));
    for (AttentionMask mask :
        List.of(
            AttentionMask.of(open).and(AttentionMask.of(bias)),
            AttentionMask.ofLengths(lengths)
                .and(AttentionMask.causal())
                .and(AttentionMask.of(bias)),
            AttentionMask.ofLengths(lengths.slice(0, 0, 1)).and(AttentionMask.of(bias)))) {
      for (Shape q : leading) {
        for (Shape k : leading) {
          List<NDArray> parts =
              List.of(
                  Rng.normal(q.size(0), q.size(1), 4, 3), Rng.normal(k.size(0), k.size(1), 5, 3));
          Function<NDArray[], NDArray> stretched =
              in -> {
                NDArray key = in[1].broadcastTo(Shape.of(3, 2, 5, 3));
                return Attention.scaledDotProduct(
                    in[0].broadcastTo(Shape.of(3, 2, 4, 3)), key, key, mask);
              };
          outcome(in -> Attention.scaledDotProduct(in[0], in[1], in[1], mask), parts, List.of())
              .assertClose(q + " and " + k, outcome(stretched, parts, List.of()), 1e-5);
        }
      }
    }
    List<NDArray> packed = List.of(Rng.normal(3, 5, 2));
    AttentionMask mask = AttentionMask.of(open);
    Function<NDArray[], NDArray> apart =
        in -> {
          NDArray query = in[0].get(0).broadcastTo(Shape.of(3, 1, 5, 2));
          return Attention.scaledDotProduct(query, in[0].get(1), in[0].get(2), mask);
        };
    outcome(in -> Attention.packedScaledDotProduct(in[0], mask, 0), packed, List.of())
        .assertClose("packed", outcome(apart, packed, List.of()), 1e-5);
  }

  @Test
  void aMaskTellsWhichKeysAndQueriesTakeNoPart() {
    Shape scores = Shape.of(3, 4);
    NDArray late = NDArray.of(new boolean[] {false, true, true, true});
    assertThat(MaskArrays.fullyMaskedKeys(late, null, scores).toIntArray())
        .containsExactly(1, 0, 0, 0);
    assertThat(MaskArrays.fullyMaskedKeys(late, NDArray.scalar(0L), scores).toIntArray())
        .containsExactly(1, 0, 0, 1);
    assertThat(MaskArrays.fullyMaskedQueries(late, null, scores).toIntArray())
        .containsExactly(0, 0, 0);
    assertThat(MaskArrays.fullyMaskedQueries(late, NDArray.scalar(0L), scores).toIntArray())
        .containsExactly(1, 0, 0);
  }

  private static CallResults outcome(
      Function<NDArray[], NDArray> function, List<NDArray> parts, List<NDArray> others) {
    return CallResults.of(
        in -> List.of(function.apply(in)), Stream.concat(parts.stream(), others.stream()).toList());
  }

  private static Function<NDArray[], NDArray> gradientOf(Function<NDArray[], NDArray> function) {
    return in ->
        NDArray.concat(
            Backward.of(function.apply(in).square().sum())
                .createGraph()
                .gradients(List.of(in[0], in[1], in[2])),
            -1);
  }

  /** Zeros may differ in sign. */
  private static void assertSame(String what, CallResults actual, CallResults expected) {
    actual.assertClose(what, expected, 0);
  }
}
