package dev.cortado.ops.internal;

import static dev.cortado.DType.BFLOAT16;
import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.ops.internal.CallResults.epsilon;
import static dev.cortado.ops.internal.CallResults.floatsTo;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.cortado.CortadoException;
import dev.cortado.Cpu;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.VectorSupport;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.op.Operator;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.internal.registry.Registry;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What every registered operator must do, shown on its own samples. */
class OperatorSuiteTest {
  private static final List<DType> FLOATS = List.of(FLOAT16, BFLOAT16, FLOAT32, FLOAT64);

  /** One sample, with the type of its attributes hidden. */
  private record Trial(
      String name,
      Object attributes,
      Function<NDArray[], List<NDArray>> function,
      List<NDArray> inputs) {
    CallResults run(List<NDArray> arrays) {
      return CallResults.of(function, arrays);
    }

    List<NDArray> call(List<NDArray> arrays) {
      return function.apply(arrays.toArray(new NDArray[0]));
    }

    /** Returns the places of the float inputs. */
    int[] floats() {
      return IntStream.range(0, inputs.size())
          .filter(i -> inputs.get(i).dtype().isFloat())
          .toArray();
    }
  }

  /** -Dcortado.operators=REGEX runs the suite on the operators whose whole name matches. */
  static List<Operator<?>> operators() {
    String names = System.getProperty("cortado.operators", ".*");
    return Registry.all().stream().filter(operator -> operator.name().matches(names)).toList();
  }

  /** -Dcortado.compiled=true runs the whole suite on replays of compiled graphs. */
  private static Function<NDArray[], List<NDArray>> eagerOrCompiled(
      Function<NDArray[], List<NDArray>> function) {
    return Boolean.getBoolean("cortado.compiled")
        ? in -> CompiledOperatorsTest.replay(function, in)
        : function;
  }

  private static <A> void forEachSample(Operator<A> operator, Consumer<Trial> check) {
    try (var _ = Scope.open()) {
      int index = 0;
      for (var sample : operator.samples(1)) {
        A attributes = sample.attributes();
        String name = operator + " sample " + index++;
        try (var _ = Scope.open()) {
          check.accept(
              new Trial(
                  name,
                  attributes,
                  eagerOrCompiled(in -> operator.applyAll(attributes, in)),
                  sample.inputs()));
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("operators")
  void gradientsMatchCentralDifferences(Operator<?> operator) {
    SplittableRandom random = new SplittableRandom(2);
    forEachSample(
        operator,
        trial -> {
          CallResults outcome = trial.run(trial.inputs);
          int[] floats = trial.floats();
          boolean flows =
              operator.isDifferentiable() && outcome.outputs().getFirst().dtype().isFloat();
          assertThat(outcome.gradients()).as(trial.name).hasSize(flows ? floats.length : 0);
          for (int i = 0; flows && i < floats.length; i++) {
            NDArray gradient = outcome.gradients().get(i);
            assertThat(gradient.shape()).isEqualTo(trial.inputs.get(floats[i]).shape());
            // A fault in any one element shows along a dense direction.
            int repeats = Allowance.IMPLICIT_GRADIENT.lists(operator, true) ? 0 : 3;
            for (int repeat = 0; repeat < repeats; repeat++) {
              NDArray direction =
                  NDArray.of(random.doubles(gradient.size(), -1, 1).toArray())
                      .reshape(gradient.shape());
              double slope =
                  (moved(trial, floats[i], direction, 1e-6)
                          - moved(trial, floats[i], direction, -1e-6))
                      / 2e-6;
              assertThat(dot(gradient, direction))
                  .as("%s, input %d", trial.name, floats[i])
                  .isCloseTo(slope, within(1e-6 * (1 + Math.abs(slope))));
            }
          }
        });
  }

  static List<Operator<?>> operatorsWithPlainGradients() {
    return operators().stream()
        .filter(operator -> !Allowance.IMPLICIT_GRADIENT.lists(operator, true))
        .toList();
  }

  @ParameterizedTest(allowZeroInvocations = true)
  @MethodSource("operatorsWithPlainGradients")
  void secondDerivativesMatchCentralDifferencesOfTheFirst(Operator<?> operator) {
    SplittableRandom random = new SplittableRandom(3);
    forEachSample(
        operator, trial -> SecondOrder.check(trial.name, trial.function, trial.inputs, random));
  }

  @Test
  void everyKernelMatchesItsComposite() {
    operators().stream().filter(Operator::hasTwin).forEach(OperatorSuiteTest::compareWithComposite);
  }

  private static <A> void compareWithComposite(Operator<A> operator) {
    try (var _ = Scope.open()) {
      for (var sample : operator.samples(1)) {
        A attributes = sample.attributes();
        CallResults.of(in -> operator.applyAll(attributes, in), sample.inputs())
            .assertClose(
                operator + " with " + attributes,
                CallResults.of(in -> List.of(operator.compose(attributes, in)), sample.inputs()),
                1e-12);
      }
    }
  }

  /** Returns the weighted sum of the outputs, with one input moved along a direction. */
  private static double moved(Trial trial, int input, NDArray direction, double step) {
    NDArray changed = trial.inputs.get(input).add(direction.mul(step));
    return trial.call(with(trial.inputs, input, changed)).stream()
        .mapToDouble(output -> dot(output, CallResults.weights(output.shape())))
        .sum();
  }

  private static double dot(NDArray a, NDArray b) {
    double[] x = a.toDoubleArray();
    double[] y = b.toDoubleArray();
    return IntStream.range(0, x.length).mapToDouble(i -> x[i] * y[i]).sum();
  }

  private static List<NDArray> with(List<NDArray> arrays, int index, NDArray array) {
    List<NDArray> changed = new ArrayList<>(arrays);
    changed.set(index, array);
    return changed;
  }

  @ParameterizedTest
  @MethodSource("operators")
  void eachFloatTypeMatchesFloat64OnTheSameRoundedInputs(Operator<?> operator) {
    forEachSample(
        operator,
        trial -> {
          for (DType type : FLOATS) {
            String what = trial.name + " in " + type;
            List<NDArray> rounded = floatsTo(type, trial.inputs);
            CallResults narrow = trial.run(rounded);
            CallResults wide = trial.run(floatsTo(FLOAT64, rounded));
            double condition = Allowance.CONDITION.factor(operator);
            double noise = 16 * condition * epsilon(Types.computed(type));
            for (int i = 0; i < wide.outputs().size(); i++) {
              NDArray ours = narrow.outputs().get(i);
              NDArray theirs = wide.outputs().get(i);
              assertThat(ours.dtype())
                  .as(what)
                  .isEqualTo(resultType(operator, trial, i, type, theirs.dtype()));
              // Half an epsilon is one rounding.
              CallResults.assertClose(
                  what + ": output " + i, ours, theirs, epsilon(type) / 2, noise);
            }
            assertThat(narrow.gradients()).hasSameSizeAs(wide.gradients());
            for (int i = 0; i < wide.gradients().size(); i++) {
              NDArray ours = narrow.gradients().get(i);
              assertThat(ours.dtype()).as(what).isEqualTo(type);
              // A gradient may be worked out from saved values, which have been rounded.
              double allowed = 3 * condition * epsilon(type) + noise;
              CallResults.assertClose(
                  what + ": gradient " + i, ours, wide.gradients().get(i), 0, allowed);
            }
          }
        });
  }

  private static DType resultType(
      Operator<?> operator, Trial trial, int output, DType input, DType ofFloat64) {
    if (!ofFloat64.isFloat() || trial.floats().length == 0 || trial.attributes instanceof DType) {
      return ofFloat64;
    }
    return Allowance.WIDE_OUTPUTS.lists(operator, output) ? Types.computed(input) : input;
  }

  @ParameterizedTest
  @MethodSource("operators")
  void stridedInputsAndSeedsGiveTheContiguousResults(Operator<?> operator) {
    List<UnaryOperator<NDArray>> layouts =
        List.of(
            x -> x.transpose().copy().transpose(),
            x -> NDArray.stack(List.of(junk(x), x, junk(x)), -1).select(-1, 1),
            x -> NDArray.stack(List.of(junk(x), x, junk(x)), 0).get(1));
    forEachSample(
        operator,
        trial -> {
          for (DType type : List.of(FLOAT16, FLOAT64)) {
            List<NDArray> inputs = floatsTo(type, trial.inputs);
            CallResults expected = trial.run(inputs);
            for (int i = 0; i < layouts.size(); i++) {
              // The order of a sum may follow the layout.
              CallResults.of(
                      trial.function, inputs.stream().map(layouts.get(i)).toList(), layouts.get(i))
                  .assertClose(
                      trial.name + " in " + type + ", layout " + i,
                      expected,
                      Allowance.CONDITION.factor(operator) * Math.max(epsilon(type), 1e-14));
            }
          }
        });
  }

  private static NDArray junk(NDArray like) {
    return NDArray.full(like.shape(), like.dtype().isFloat() ? Double.NaN : 99, like.dtype());
  }

  @ParameterizedTest
  @MethodSource("operators")
  void hasAnEmptySampleSoThatEveryOtherCheckMeetsOne(Operator<?> operator) {
    List<Long> sizes = new ArrayList<>();
    forEachSample(
        operator,
        trial -> {
          trial.inputs.forEach(input -> sizes.add(input.size()));
          trial.call(trial.inputs).forEach(output -> sizes.add(output.size()));
        });
    assertThat(sizes).contains(0L).anyMatch(size -> size > 1);
  }

  @ParameterizedTest
  @MethodSource("operators")
  void dirtyRecycledMemoryChangesNothing(Operator<?> operator) {
    forEachSample(
        operator,
        trial -> {
          List<NDArray> inputs = floatsTo(FLOAT32, trial.inputs);
          RecycledMemory.fill((byte) 0);
          CallResults clean = trial.run(inputs);
          RecycledMemory.fill((byte) -1);
          trial.run(inputs).assertSameBits(trial.name, clean);
        });
  }

  @ParameterizedTest
  @MethodSource("operators")
  void vectorAndScalarKernelsGiveTheSameBits(Operator<?> operator) {
    assumeTrue(Cpu.vectorBits() > 0, "the Vector API is off");
    forEachSample(
        operator,
        trial -> {
          for (DType type : FLOATS) {
            List<NDArray> inputs = floatsTo(type, trial.inputs);
            CallResults vector = trial.run(inputs);
            VectorSupport.setEnabled(false);
            try {
              trial.run(inputs).assertSameBits(trial.name + " in " + type, vector);
            } finally {
              VectorSupport.setEnabled(true);
            }
          }
        });
  }

  @ParameterizedTest
  @MethodSource("operators")
  void autocastFollowsThePrecisionClass(Operator<?> operator) {
    forEachSample(
        operator,
        trial -> {
          for (DType half : List.of(FLOAT16, BFLOAT16)) {
            for (DType type : List.of(half, FLOAT32, FLOAT64)) {
              checkAutocast(operator, trial, half, floatsTo(type, trial.inputs));
            }
            int[] floats = trial.floats();
            if (floats.length > 1) {
              NDArray first = trial.inputs.get(floats[0]).to(half);
              checkAutocast(
                  operator, trial, half, with(floatsTo(FLOAT32, trial.inputs), floats[0], first));
            }
          }
        });
  }

  private static void checkAutocast(
      Operator<?> operator, Trial trial, DType half, List<NDArray> inputs) {
    UnaryOperator<NDArray> cast =
        x ->
            !x.dtype().isFloat() || x.dtype() == FLOAT64
                ? x
                : switch (operator.precision()) {
                  case HALF -> x.to(half);
                  case FULL -> x.to(FLOAT32);
                  case FOLLOW -> x;
                };
    CallResults byHand =
        CallResults.of(in -> trial.call(Arrays.stream(in).map(cast).toList()), inputs);
    CallResults automatic;
    try (var _ = Autocast.to(half)) {
      automatic = trial.run(inputs);
    }
    automatic.assertSameBits(trial.name + " under " + half, byHand);
    for (int i = 0; i < automatic.gradients().size(); i++) {
      assertThat(automatic.gradients().get(i).dtype())
          .as(trial.name)
          .isEqualTo(inputs.get(trial.floats()[i]).dtype());
    }
  }

  @ParameterizedTest
  @MethodSource("operators")
  void inputsAreNeverChanged(Operator<?> operator) {
    forEachSample(
        operator,
        trial -> {
          for (DType type : FLOATS) {
            List<NDArray> inputs = floatsTo(type, trial.inputs);
            List<ByteBuffer> before = inputs.stream().map(NDArray::toByteBuffer).toList();
            // Whoever gets a gradient may write to it, so none may alias an input.
            trial.run(inputs).gradients().forEach(gradient -> gradient.fill(7));
            assertThat(inputs.stream().map(NDArray::toByteBuffer).toList())
                .as(trial.name)
                .isEqualTo(before);
          }
        });
  }

  @Test
  @Tag("slow")
  void callsInAScopeLeaveLiveBytesAsTheyWereWhetherOrNotTheyFail() {
    Memory memory = Memory.of(Device.cpu());
    memory.trim();
    for (Operator<?> operator : operators()) {
      long before = memory.liveBytes();
      int rounds = Math.ceilDiv(100, samplesOf(operator));
      forEachSample(
          operator,
          trial -> {
            List<NDArray> inputs = floatsTo(FLOAT32, trial.inputs);
            for (int round = 0; round < rounds; round++) {
              try (var _ = Autocast.to(round % 2 == 0 ? FLOAT32 : FLOAT16)) {
                trial.run(inputs);
                callWithABadInput(operator, trial, inputs, round);
              }
            }
          });
      assertThat(memory.liveBytes()).as("%s", operator).isEqualTo(before);
    }
  }

  private static int samplesOf(Operator<?> operator) {
    try (var _ = Scope.open()) {
      return operator.samples(1).size();
    }
  }

  /** An operator may accept the odd array. If it does not, it has to fail in the usual way. */
  private static void callWithABadInput(
      Operator<?> operator, Trial trial, List<NDArray> inputs, int round) {
    int place = round / 4 % inputs.size();
    NDArray good = inputs.get(place);
    NDArray odd =
        switch (round % 4) {
          case 0 -> NDArray.zeros(Shape.of(2, 1, 1, 1, 11), good.dtype());
          case 1 -> NDArray.zeros(Shape.of(), good.dtype());
          case 2 -> good.to(DType.BOOL);
          default -> good.dtype().isInteger() ? good.add(1000) : good.to(DType.INT32);
        };
    try {
      trial.run(with(inputs, place, odd));
    } catch (CortadoException e) {
      assertThat(e).hasMessageStartingWith(operator + ": ").hasMessageContaining("expected");
    }
    NDArray released = good.detach();
    released.release();
    assertThatThrownBy(() -> trial.call(with(inputs, place, released)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("released");
  }
}
