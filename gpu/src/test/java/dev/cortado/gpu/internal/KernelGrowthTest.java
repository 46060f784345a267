package dev.cortado.gpu.internal;

import static dev.cortado.DType.FLOAT16;
import static dev.cortado.DType.FLOAT32;
import static dev.cortado.gpu.internal.Gpus.GPU;
import static dev.cortado.gpu.internal.Gpus.eighths;
import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.autograd.Backward;
import dev.cortado.gpu.StandIn;
import dev.cortado.gpu.StandIn.Loads;
import dev.cortado.ops.Pooling;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How the work of kernels grows with their input, by the loads that the stand-in counts. */
@Tag("slow")
@ExtendWith(StandIn.class)
class KernelGrowthTest {
  private static final long SIZE = 5000;

  private Scope scope;

  @BeforeEach
  void openScope() {
    StandIn.require();
    scope = Scope.open();
  }

  @AfterEach
  void closeScope() {
    if (scope != null) {
      scope.close();
    }
  }

  /** Ten times the input may take ten times the loads and a logarithm, shared among threads. */
  private static Loads assertScales(LongFunction<Runnable> workOfSize) {
    Loads small = StandIn.loadsOf(workOfSize.apply(SIZE));
    Loads large = StandIn.loadsOf(workOfSize.apply(10 * SIZE));
    assertThat(small.all()).isPositive();
    assertThat(large.all()).isLessThan(15 * small.all());
    assertThat(large.serial()).isLessThan(3 * small.serial()).isLessThan(SIZE / 5);
    return large;
  }

  private static Runnable call(UnaryOperator<NDArray> function, NDArray input) {
    NDArray x = input.to(GPU);
    return () -> function.apply(x).release();
  }

  /** Returns the backward pass alone. */
  private static Runnable gradient(UnaryOperator<NDArray> function, NDArray input) {
    NDArray y;
    try (var _ = Autograd.record()) {
      y = function.apply(input.to(GPU).requireGrad());
    }
    NDArray seed = NDArray.ones(y.shape(), y.dtype()).to(GPU);
    return () -> Backward.of(y).seed(seed).run();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aScatterScalesEvenIfItsIndicesAreEqual(boolean equal) {
    assertScales(
        size -> {
          NDArray indices = NDArray.arange(size).mul(equal ? 0 : 7919).remainder(size).to(GPU);
          return call(x -> x.indexAdd(0, indices, x), eighths(FLOAT32, size));
        });
  }

  @Test
  void nonzeroReadsItsMaskAFewTimes() {
    Loads loads = assertScales(size -> call(NDArray::nonzero, eighths(FLOAT32, size).gt(0)));
    assertThat(loads.all()).isLessThan(3 * 10 * SIZE);
  }

  @Test
  void topKReadsLittleMoreThanItsInput() {
    Loads loads = assertScales(size -> call(x -> x.topK(0, 20).indices(), eighths(FLOAT32, size)));
    assertThat(loads.all()).isLessThan(11 * SIZE);
  }

  @Test
  void cumprodAndItsGradientAreParallel() {
    LongFunction<NDArray> signs = size -> eighths(FLOAT32, size).sign();
    assertScales(size -> call(x -> x.cumprod(0), signs.apply(size)));
    assertScales(size -> gradient(x -> x.cumprod(0), signs.apply(size)));
  }

  @Test
  void aSumOfHalvesLoadsEightAtATimeAlongEitherAxis() {
    NDArray x = eighths(FLOAT16, 128, 128);
    for (int axis : new int[] {0, 1}) {
      assertThat(StandIn.loadsOf(call(it -> it.sum(axis), x)).all()).isEqualTo(x.size() / 8);
    }
  }

  @Test
  void poolingIsOneLaunchOfVectorLoads() {
    NDArray x = eighths(FLOAT16, 2, 32, 32, 16).permute(0, 3, 1, 2);
    Runnable pool = call(it -> Pooling.max(it, Pooling.window(2)), x.to(GPU));
    assertThat(Launches.of(pool).others()).isEqualTo(1);
  }

  @Test
  void tiesInALargeWindowTakeLinearWork() {
    LongFunction<Long> loads =
        size -> {
          NDArray step = NDArray.arange(size).ge(size / 2).to(FLOAT32).reshape(1, 1, size);
          return StandIn.loadsOf(gradient(x -> Pooling.adaptiveMax(x, 1), step)).all();
        };
    assertThat(loads.apply(3000)).isLessThan(11 * loads.apply(300));
  }
}
