package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.Cpu;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;

/** A function that a seed decides, which is run eagerly and compiled, each on its own weights. */
abstract class RandomProgram {
  private static final int CALLS = 7;

  private final long seed;
  private final List<NDArray> weights = new ArrayList<>();
  private final StringBuilder choices = new StringBuilder();
  private SplittableRandom random;
  private int used;

  final DType type;
  final boolean training;

  RandomProgram(long seed) {
    this.seed = seed;
    random = new SplittableRandom(seed);
    type = oneOf(DType.FLOAT32, DType.FLOAT32, DType.FLOAT32, DType.FLOAT64, oneOfHalves());
    training = choose(3) == 0;
  }

  /** Returns two arrays, of which the first has the program's type. */
  abstract List<NDArray> inputs(SplittableRandom values, int call);

  abstract List<NDArray> forward(List<NDArray> inputs);

  /** Tells whether a call's eager results may hold NaN that a replay never computes. */
  boolean mayLoseNaN(int call) {
    return false;
  }

  private DType oneOfHalves() {
    return oneOf(DType.FLOAT16, DType.BFLOAT16);
  }

  final int choose(int count) {
    int choice = random.nextInt(count);
    choices.append(choice).append('/').append(count).append(' ');
    return choice;
  }

  @SafeVarargs
  final <T> T oneOf(T... options) {
    return options[choose(options.length)];
  }

  final NDArray uniform(SplittableRandom values, double bound, long... sizes) {
    double[] drawn = values.doubles(Shape.of(sizes).size(), -bound, bound).toArray();
    return NDArray.of(drawn).reshape(sizes).to(type);
  }

  /** Returns the next weight, which the first call creates. */
  final NDArray weight(long... sizes) {
    if (used == weights.size()) {
      double bound = 1 / Math.sqrt(1.0 * Shape.of(sizes).size() / sizes[0]);
      weights.add(uniform(new SplittableRandom(seed + used), bound, sizes));
      if (training) {
        weights.getLast().requireGrad();
      }
    }
    return weights.get(used++);
  }

  private List<NDArray> predict(List<NDArray> inputs) {
    random = new SplittableRandom(~seed);
    choices.setLength(0);
    used = 0;
    return forward(inputs);
  }

  /** A capture defers the kernels that depend on a large temporary. */
  private List<NDArray> predictDeferred(List<NDArray> inputs) {
    NDArray zero = NDArray.zeros(Shape.of(17 << 20), DType.BOOL).get(0).to(type);
    return predict(List.of(inputs.getFirst().add(zero), inputs.getLast()));
  }

  private List<NDArray> apply(List<NDArray> inputs) {
    return training ? differentiate(this::predict, inputs) : predict(inputs);
  }

  private List<NDArray> differentiate(UnaryOperator<List<NDArray>> model, List<NDArray> inputs) {
    NDArray loss;
    try (var _ = Autograd.record()) {
      loss = model.apply(inputs).getFirst().sin().mean();
    }
    loss.backward();
    List<NDArray> results = new ArrayList<>(List.of(loss));
    for (NDArray weight : weights) {
      results.add(weight.hasGrad() ? weight.grad().copy() : loss);
      weight.clearGrad();
    }
    return results;
  }

  /** Compares replays of this program with eager calls of its twin, and returns the listing. */
  final String assertSameAs(RandomProgram eager) {
    int threads = Cpu.threads();
    try (var _ = Scope.open()) {
      SplittableRandom values = new SplittableRandom(seed);
      List<NDArray> first = inputs(values, 0);
      apply(first);
      eager.apply(first);
      boolean onTape = training && values.nextInt(4) == 0;
      UnaryOperator<List<NDArray>> function =
          onTape ? this::predict : training ? this::apply : this::predictDeferred;
      Graph graph = Graph.compile(function).assumingConstantState();
      for (int call = 0; call < CALLS; call++) {
        Cpu.setThreads(values.nextInt(1, 4));
        List<NDArray> inputs = inputs(values, call);
        if (call >= 4 && !weights.isEmpty()) {
          int changed = values.nextInt(weights.size());
          weights.get(changed).detach().mulInPlace(0.5);
          eager.weights.get(changed).detach().mulInPlace(0.5);
        }
        // Nothing packed can be stale for a new array.
        eager.weights.replaceAll(w -> training ? w.detach().copy().requireGrad() : w.copy());
        Rng.seed(call);
        List<NDArray> expected = eager.apply(inputs);
        if (call > 0) {
          // The replay gets this block back, so it shows if what was skipped is read.
          NDArray.full(Shape.of(graph.lastCapture().workspaceBytes() / 4), -1, DType.INT32)
              .release();
        }
        Rng.seed(call);
        List<NDArray> actual = onTape ? differentiate(graph::call, inputs) : graph.call(inputs);
        for (int i = 0; i < expected.size(); i++) {
          assertSame(actual.get(i), expected.get(i), call, i, graph);
        }
      }
      assertThat(graph.captureCount()).isEqualTo(1);
      return graph.lastCapture().toString();
    } finally {
      Cpu.setThreads(threads);
    }
  }

  private void assertSame(NDArray actual, NDArray expected, int call, int result, Graph graph) {
    double[] got = actual.toDoubleArray();
    double[] wanted = expected.toDoubleArray();
    // Adding 0 removes the sign of -0.
    Arrays.setAll(got, i -> mayLoseNaN(call) && Double.isNaN(wanted[i]) ? wanted[i] : got[i] + 0.0);
    Arrays.setAll(wanted, i -> wanted[i] + 0.0);
    int at = Arrays.mismatch(got, wanted);
    assertThat(at)
        .withFailMessage(
            () ->
                "seed %d, %s, call %d, result %d: %s at %d, but eagerly %s; chose %s%n%s"
                    .formatted(
                        seed,
                        type,
                        call,
                        result,
                        got[at],
                        at,
                        wanted[at],
                        choices,
                        graph.lastCapture()))
        .isNegative();
  }
}
