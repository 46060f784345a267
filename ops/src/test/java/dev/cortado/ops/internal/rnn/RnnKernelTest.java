package dev.cortado.ops.internal.rnn;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.ops.internal.CallResults.floatsTo;
import static dev.cortado.ops.internal.SequenceKernelFixtures.assertSameOnAnyThreads;
import static dev.cortado.ops.internal.SequenceKernelFixtures.normal;
import static dev.cortado.ops.internal.SequenceKernelFixtures.padWithNaN;
import static dev.cortado.ops.internal.SequenceKernelFixtures.size;
import static dev.cortado.ops.internal.SequenceKernelFixtures.upTo;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.ops.internal.CallResults;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.constraints.IntRange;

/** The recurrent kernels against their composite of ordinary operators. */
@PropertyDefaults(edgeCases = EdgeCasesMode.NONE)
class RnnKernelTest {
  private static RnnLayout layout(SplittableRandom random, CellType cell) {
    boolean lstm = cell == CellType.LSTM;
    double clip = lstm && random.nextBoolean() ? 0.5 : POSITIVE_INFINITY;
    return new RnnLayout(
        new RnnKernel.Options(cell, -clip / 2, clip, random.nextBoolean()),
        random.nextInt(1, 3),
        random.nextBoolean(),
        lstm && random.nextBoolean());
  }

  private static List<NDArray> rnnInputs(
      SplittableRandom random, RnnLayout layout, int steps, int samples, int cells) {
    Shape x = Shape.of(steps, samples, size(random));
    List<NDArray> inputs = new ArrayList<>();
    for (Shape shape : layout.shapes(x, cells, layout.projected() ? size(random) : cells)) {
      boolean weight = inputs.size() >= layout.firstWeight();
      inputs.add(normal(random, shape, weight ? 1 / Math.sqrt((double) shape.size(-1)) : 1));
    }
    inputs.set(1, upTo(random, samples, steps));
    inputs.set(0, padWithNaN(inputs.get(0), inputs.get(1)));
    return inputs;
  }

  /** Adds one result that depends on all the others, so that their gradients arrive together. */
  private static List<NDArray> withJointOutput(List<NDArray> outputs) {
    List<NDArray> all = new ArrayList<>(outputs);
    all.add(NDArray.concat(outputs.stream().map(y -> y.reshape(y.size())).toList(), 0));
    return all;
  }

  private static Function<NDArray[], List<NDArray>> kernel(RnnLayout layout) {
    return in -> RnnOperator.of(layout.cell()).applyAll(layout, in);
  }

  @Property(tries = 40, seed = "3")
  void recurrentKernelsMatchTheirComposite(
      @ForAll long seed, @ForAll CellType cell, @ForAll @IntRange(min = 1, max = 40) int samples) {
    SplittableRandom random = new SplittableRandom(seed);
    try (var _ = Scope.open()) {
      RnnLayout layout = layout(random, cell);
      List<NDArray> inputs = rnnInputs(random, layout, random.nextInt(5), samples, size(random));
      CallResults expected =
          CallResults.of(in -> withJointOutput(RnnComposite.run(layout, in)), inputs);
      for (DType type : List.of(FLOAT64, FLOAT32)) {
        List<NDArray> typed = floatsTo(type, inputs);
        CallResults ours =
            CallResults.of(kernel(layout).andThen(RnnKernelTest::withJointOutput), typed);
        ours.assertClose(layout + " in " + type, expected, 64 * CallResults.epsilon(type));
        List<NDArray> unrecorded = kernel(layout).apply(typed.toArray(new NDArray[0]));
        new CallResults(withJointOutput(unrecorded), ours.gradients())
            .assertSameBits("unrecorded", ours);
      }
    }
  }

  @Property(tries = 8, seed = "4")
  void recurrentKernelsGiveTheSameBitsOnAnyThreads(@ForAll long seed, @ForAll CellType cell) {
    SplittableRandom random = new SplittableRandom(seed);
    try (var _ = Scope.open()) {
      RnnLayout layout = layout(random, cell);
      List<NDArray> inputs = rnnInputs(random, layout, 12, random.nextInt(25, 41), 33);
      DType type = random.nextBoolean() ? FLOAT32 : DType.FLOAT16;
      assertSameOnAnyThreads(kernel(layout), floatsTo(type, inputs));
    }
  }

  @Example
  void aGradientThatDecaysOverALongSequenceIsNeverSubnormal() {
    for (CellType cell : List.of(CellType.LSTM, CellType.GRU, CellType.TANH)) {
      RnnLayout layout =
          new RnnLayout(
              new RnnKernel.Options(cell, NEGATIVE_INFINITY, POSITIVE_INFINITY), 1, true, false);
      SplittableRandom random = new SplittableRandom(5);
      List<NDArray> inputs = new ArrayList<>();
      for (Shape shape : layout.shapes(Shape.of(600, 2, 4), 8, 8)) {
        inputs.add(normal(random, shape, 0.2).to(FLOAT32));
      }
      inputs.set(1, NDArray.of(new int[] {600, 600}));
      CallResults results = CallResults.of(kernel(layout).andThen(y -> y.subList(1, 2)), inputs);
      NDArray ofInput = results.gradients().getFirst().abs();
      assertThat(ofInput.get(-1).max().item()).as("%s", cell).isGreaterThan(1e-3);
      assertThat(ofInput.get(0).max().item()).as("%s", cell).isZero();
      for (NDArray gradient : results.gradients()) {
        NDArray subnormal = gradient.ne(0).and(gradient.abs().lt(Float.MIN_NORMAL));
        assertThat(subnormal.sum().item()).as("%s", cell).isZero();
      }
    }
  }

  @Example
  void aStackNamesWhatIsWrongWithItsArguments() {
    NDArray x = NDArray.zeros(4, 2, 3);
    refuses(NDArray.zeros(4, 3), null, null, "(4, 3)", "(time, batch, 3)");
    refuses(NDArray.zeros(4, 2, 7), null, null, "(4, 2, 7)", "(time, batch, 3)");
    refuses(x.to(DType.FLOAT16), null, null, "float16", "float32");
    refuses(x.to(DType.INT32), null, null, "int32", "float type");
    refuses(x, NDArray.of(new int[] {4, 5}), null, "sample 1 is 5", "0 to 4");
    refuses(x, NDArray.of(new int[] {4}), null, "lengths is (1)", "expected (2)");
    refuses(x, NDArray.ones(2), null, "float32", "int32 or int64");
    refuses(x, null, NDArray.zeros(2, 5), "hidden state is (2, 5)", "(1, 2, 5)");
  }

  private static void refuses(NDArray x, NDArray lengths, NDArray hidden, String... parts) {
    var options =
        new RnnStack.Options(
            CellType.GRU, 1, false, false, false, 0, NEGATIVE_INFINITY, POSITIVE_INFINITY);
    List<NDArray> weights = List.of(NDArray.zeros(15, 3), NDArray.zeros(15, 5));
    assertThatThrownBy(() -> RnnStack.run(options, x, lengths, hidden, null, weights))
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith("gru: ")
        .hasMessageContainingAll(parts);
  }
}
