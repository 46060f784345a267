package dev.cortado.nn;

import static dev.cortado.nn.testing.NnAssertions.assertIdentical;
import static dev.cortado.nn.testing.NnAssertions.assertRefused;
import static dev.cortado.nn.testing.NnAssertions.assertValues;
import static dev.cortado.nn.testing.TrainingFixtures.recorded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Rng;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BasicLayersTest {
  @BeforeEach
  void seed() {
    Rng.seed(1);
  }

  @Test
  void linearAppliesTheTransposedWeightAndAnyBias() {
    Parameter weight = Parameter.of(NDArray.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3));
    Linear linear = new Linear(weight, Parameter.of(NDArray.of(new float[] {10, 20})));
    NDArray x = NDArray.of(new float[] {1, 0, -1}, 1, 1, 3);

    assertValues(linear.forward(x), 0, 8, 18);
    assertValues(new Linear(weight, null).forward(x), 0, -2, -2);
    assertThat(new Linear(3, 2, false).state()).containsOnlyKeys("weight");
  }

  @Test
  void embeddingAddsTheGradientsOfRepeatedRows() {
    Embedding embedding = new Embedding(3, 1);
    embedding.load(Map.of("weight", NDArray.of(new float[] {5, 6, 7}, 3, 1)));

    NDArray y = recorded(() -> embedding.forward(NDArray.of(new int[] {2, 2, 0})));
    recorded(y::sum).backward();

    assertValues(y, 0, 7, 7, 5);
    assertValues(embedding.weight().grad(), 0, 1, 0, 2);
  }

  @Test
  void embeddingGivesItsPaddingRowNoGradient() {
    for (long paddingIndex : new long[] {2, -1}) {
      Embedding embedding = new Embedding(3, 1, paddingIndex);
      assertThat(embedding.weight().data().ne(0).toBooleanArray())
          .containsExactly(true, true, false);
      embedding.load(Map.of("weight", NDArray.of(new float[] {5, 6, 7}, 3, 1)));
      NDArray indices = NDArray.of(new int[] {2, 1, 2, 0, 1});

      NDArray y = recorded(() -> embedding.forward(indices));
      recorded(y::sum).backward();

      assertValues(y, 0, 7, 6, 7, 5, 6);
      assertValues(embedding.forward(indices), 0, 7, 6, 7, 5, 6);
      assertValues(embedding.weight().grad(), 0, 1, 2, 0);
    }
    assertRefused(() -> new Embedding(3, 1, 3), "Embedding", "paddingIndex is 3");
    assertRefused(
        () -> Functional.embedding(NDArray.of(new int[1]), NDArray.ones(3, 1), -4),
        "paddingIndex is -4");
  }

  @Test
  void dropoutActsOnlyInTrainingMode() {
    Dropout dropout = new Dropout(0.75);
    NDArray x = NDArray.ones(10_000);

    NDArray dropped = recorded(() -> dropout.forward(x));

    assertThat(dropped.toFloatArray()).containsOnly(0, 4);
    assertThat(dropped.mean().item()).isCloseTo(1, within(0.08));
    assertThat(dropout.forward(x).toFloatArray()).containsOnly(1);
  }

  @Test
  void initialValuesHavePyTorchsDistributions() {
    assertUniform(new Linear(400, 500), 0.05);
    assertUniform(Lstm.builder(7, 100).projection(20).build(), 0.1);
    assertUniform(Gru.builder(7, 100).build(), 0.1);
    NDArray table = new Embedding(200, 100).weight().data();
    assertThat(table.mean().item()).isCloseTo(0, within(0.03));
    assertThat(table.mul(table).mean().item()).isCloseTo(1, within(0.04));
  }

  @Test
  void initialValuesFollowTheSeed() {
    Map<String, NDArray> first = Rnn.builder(3, 4).build().state();
    Rng.seed(1);

    assertIdentical(Rnn.builder(3, 4).build().state(), first);
  }

  @Test
  void badArgumentsAreRefused() {
    Parameter vector = Parameter.of(NDArray.ones(3));

    assertRefused(() -> new Linear(3, -2), "Linear", "outputSize is -2");
    assertRefused(() -> new Linear(vector, null), "Linear", "(outputs, inputs)");
    assertRefused(() -> new Linear(Parameter.of(NDArray.ones(2, 3)), vector), "bias's shape");
    assertRefused(() -> new Linear(3, 2).forward(NDArray.ones(4, 5)), "(4, 5)", "(2, 3)");
    assertRefused(() -> new Embedding(0, 2), "Embedding", "count is 0");
    assertRefused(() -> new Embedding(3, 2).forward(NDArray.of(new int[] {7})), "7", "3");
    assertRefused(() -> new Dropout(Double.NaN), "Dropout", "NaN");
  }

  private static void assertUniform(Layer layer, double bound) {
    layer
        .state()
        .forEach(
            (name, values) -> {
              assertThat(values.max().item()).as(name).isBetween(0.9 * bound, 1.000001 * bound);
              assertThat(-values.min().item()).as(name).isBetween(0.9 * bound, 1.000001 * bound);
            });
  }
}
