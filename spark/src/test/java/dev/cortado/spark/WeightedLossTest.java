package dev.cortado.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Losses;
import dev.cortado.ops.Losses.ClassOptions;
import dev.cortado.ops.Rng;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Losses that are means of something else than the samples, against a plain loop. */
class WeightedLossTest {
  private static final int PADDING = -1;
  private static final ClassOptions PADDED = ClassOptions.defaults().ignoreIndex(PADDING);

  /** A batch of sequences, padded to the longest. The one with id 2 is nothing but padding. */
  private record Tokens(NDArray logits, NDArray labels) {
    static Tokens of(Sequential model, List<Point> batch) {
      int width = batch.stream().mapToInt(point -> Math.max(1, length(point))).max().orElseThrow();
      int[] labels =
          batch.stream()
              .flatMapToInt(
                  p ->
                      IntStream.range(0, width)
                          .map(t -> t < length(p) ? (p.id() + t) % 3 : PADDING))
              .toArray();
      NDArray steps = NDArray.arange(width).to(DType.FLOAT32).reshape(1, width, 1);
      NDArray logits = model.forward(Point.inputs(batch).unsqueeze(1).add(steps));
      return new Tokens(logits, NDArray.of(labels, batch.size(), width));
    }

    static int length(Point point) {
      return point.id() == 2 ? 0 : 1 + point.id() * point.id() % 7;
    }

    NDArray losses() {
      return Losses.crossEntropy(logits, labels, PADDED);
    }

    NDArray mask() {
      return labels.ne(PADDING).to(DType.FLOAT32);
    }

    NDArray mean() {
      return Losses.weightedMean(losses(), labels, PADDED);
    }

    NDArray penalty() {
      return logits.select(1, 0).pow(2).mean();
    }
  }

  @SuppressWarnings("ImmutableEnumChecker") // The functions hold no state.
  enum Loss {
    IGNORED_LABELS((m, b) -> Tokens.of(m, b).mean()),
    CLASS_WEIGHTS(Loss::classWeights),
    EACH_TOKEN((m, b) -> Tokens.of(m, b).losses().maskedSelect(Tokens.of(m, b).mask().gt(0))),
    PADDED_ARRAY((m, b) -> Tokens.of(m, b).losses()),
    MASKED_BY_HAND(
        (m, b) -> Tokens.of(m, b).losses().sum().div(Tokens.of(m, b).mask().sum().maximum(1))),
    SUM_OVER_SAMPLES((m, b) -> Tokens.of(m, b).losses().sum().mul(0.3).div(b.size())),
    WITH_WEIGHT_DECAY(
        (m, b) ->
            Tokens.of(m, b).mean().mul(3).add(m.parameters().get("0.weight").data().pow(2).sum())),
    TWO_MEANS((m, b) -> Tokens.of(m, b).mean().add(Tokens.of(m, b).penalty()).div(2)),
    SUM((m, b) -> Tokens.of(m, b).losses().sum()),
    HALF_A_SUM((m, b) -> Tokens.of(m, b).losses().sum().mul(0.5)),
    SUM_WITH_WEIGHT_DECAY(
        (m, b) ->
            Tokens.of(m, b)
                .losses()
                .sum()
                .add(m.parameters().get("0.weight").data().pow(2).sum())
                .div(8)),
    SUM_AND_MEAN((m, b) -> Tokens.of(m, b).losses().sum().div(3).add(Tokens.of(m, b).penalty())),
    OVER_TWICE_THE_SAMPLES((m, b) -> Tokens.of(m, b).losses().sum().div(2L * b.size())),
    OVER_A_JAVA_COUNT(
        (m, b) ->
            Tokens.of(m, b)
                .losses()
                .sum()
                .div(Math.max(1, b.stream().mapToInt(Tokens::length).sum()))),
    LOOP_OF_SUMS(
        (m, b) ->
            b.stream()
                .map(point -> Tokens.of(m, List.of(point)).losses().sum())
                .reduce(NDArray::add)
                .orElseThrow()
                .div(b.size())),
    LOOP_OVER_SAMPLES(
        (m, b) ->
            b.stream()
                .map(point -> Tokens.of(m, List.of(point)).losses().mean())
                .reduce(NDArray::add)
                .orElseThrow()
                .div(b.size())),
    RESCALED(
        (m, b) -> {
          NDArray losses = Tokens.of(m, b).losses();
          return losses.mean().mul(losses.size()).div(b.stream().mapToInt(Tokens::length).sum());
        }),
    ROOT((m, b) -> Tokens.of(m, b).penalty().sqrt()),
    SUM_OF_SHARES((m, b) -> Tokens.of(m, b).losses().div(b.size()).sum()),
    OVER_THE_PADDED_SIZE(
        (m, b) -> Tokens.of(m, b).losses().sum().div(Tokens.of(m, b).labels.size())),
    DECAY_OVER_SAMPLES(
        (m, b) ->
            Tokens.of(m, b)
                .losses()
                .sum()
                .add(m.parameters().get("0.bias").data().sum())
                .div(b.size())),
    UNSEEN_COUNT((m, b) -> Tokens.of(m, b).losses().sum().div(101 + b.getFirst().id())),
    NORMALISED_ELEMENTS((m, b) -> Tokens.of(m, b).losses().div(Tokens.of(m, b).mask().mean()));

    final BiFunction<Sequential, List<Point>, NDArray> function;

    Loss(BiFunction<Sequential, List<Point>, NDArray> function) {
      this.function = function;
    }

    private static NDArray classWeights(Sequential model, List<Point> batch) {
      Tokens tokens = Tokens.of(model, batch);
      ClassOptions options = PADDED.classWeights(NDArray.of(new float[] {0.2f, 1, 7}));
      NDArray losses = Losses.crossEntropy(tokens.logits, tokens.labels, options);
      return Losses.weightedMean(losses, tokens.labels, options);
    }
  }

  @ParameterizedTest
  @EnumSource(to = "LOOP_OVER_SAMPLES")
  void exactModeEqualsOneProcess(Loss loss) {
    assertEqualsOneProcess(loss, false, 2, 1, 3, 2);
  }

  @Test
  void alsoWhenRepliesAreJoinedInGroups() {
    assertEqualsOneProcess(Loss.TWO_MEANS, false, 2, 1, 0, 3, 1, 2, 0, 1, 2, 1);
  }

  @Test
  void oneLocalStepOfSgdIsWeightedAlike() {
    assertEqualsOneProcess(Loss.CLASS_WEIGHTS, true, 2, 1, 3, 2);
  }

  @Test
  void aMeanRescaledByACountInJavaIsJoinedToo() {
    assertEqualsOneProcess(Loss.RESCALED, false, 2, 3, 1);
  }

  @ParameterizedTest
  @EnumSource(from = "ROOT")
  void whatCannotBeJoinedIsRefusedBeforeAnyStep(Loss loss) {
    try (var trainer = trainer(loss, 2, 3).build()) {
      assertThatThrownBy(trainer::runRound)
          .hasMessageContainingAll("cannot give the gradient of the joined batch", "weightedMean");
      assertThat(trainer.optimizer().stepCount()).isZero();
    }
  }

  private static void assertEqualsOneProcess(Loss loss, boolean local, int... sizes) {
    Rng.seed(Nets.SEED);
    Sequential model = model();
    Optimizer optimizer = Nets.sgd(model, 1);
    List<Point> joined = Point.partitions(sizes).stream().flatMap(List::stream).toList();
    NDArray expected;
    try (var _ = Autograd.record()) {
      expected = loss.function.apply(model, joined).mean();
    }
    expected.backward();
    optimizer.step();

    var builder = trainer(loss, sizes);
    try (var trainer = (local ? builder.localSteps(1) : builder).build()) {
      assertThat(trainer.runEpoch().loss()).isCloseTo(expected.item(), within(1e-5));
      assertThat(Nets.values(trainer.model())).containsExactly(Nets.values(model), within(1e-6));
    }
  }

  private static SparkTrainer.Builder<Sequential, Point> trainer(Loss loss, int... sizes) {
    return Nets.trainer(
            LocalSpark.points(sizes),
            WeightedLossTest::model,
            (model, batch, _) -> loss.function.apply(model, batch))
        .optimizer(Nets::sgd);
  }

  private static Sequential model() {
    return new Sequential(new Linear(3, 3));
  }
}
