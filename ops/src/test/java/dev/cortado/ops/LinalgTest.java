package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinalgTest {
  private static final NDArray SIDE = NDArray.ones(Shape.of(2), DType.FLOAT64).leaveScopes();

  /** Every operator, on a 2 x 2 matrix. */
  private static final Map<String, UnaryOperator<NDArray>> CALLS =
      Map.ofEntries(
          Map.entry("cholesky", Linalg::cholesky),
          Map.entry("solve", a -> Linalg.solve(a, SIDE)),
          Map.entry("solve_triangular", a -> Linalg.solveTriangular(a, SIDE, true)),
          Map.entry("cholesky_solve", a -> Linalg.choleskySolve(a, SIDE)),
          Map.entry("lstsq", a -> Linalg.lstsq(a, SIDE)),
          Map.entry("inverse", Linalg::inverse),
          Map.entry("pinv", Linalg::pinv),
          Map.entry("det", Linalg::det),
          Map.entry("slogdet", a -> Linalg.slogdet(a).logAbs()),
          Map.entry("qr", a -> Linalg.qr(a).q()),
          Map.entry("svd", a -> Linalg.svd(a).u()),
          Map.entry("eigh", a -> Linalg.eigh(a).vectors()));

  private static NDArray square(double... values) {
    long n = Math.round(Math.sqrt(values.length));
    return NDArray.of(values, n, n);
  }

  private static NDArray random(SplittableRandom random, long rows, long columns) {
    return NDArray.of(random.doubles(rows * columns, -1, 1).toArray(), rows, columns);
  }

  private static NDArray eye(long n) {
    return NDArray.eye(n, n, DType.FLOAT64);
  }

  private static void assertClose(NDArray actual, NDArray expected) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(actual.sub(expected).abs().max().item()).isLessThan(1e-10);
  }

  private static NDArray gradient(NDArray a, UnaryOperator<NDArray> function) {
    NDArray leaf = a.detach().requireGrad();
    try (var _ = Autograd.record()) {
      function.apply(leaf).sum().backward();
    }
    return leaf.grad();
  }

  /** LAPACK changes to blocked and divide-and-conquer routines as sizes grow. */
  @Property(tries = 16, seed = "1")
  void factorsOfAnySizeMultiplyBackToTheMatrix(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    int[] sizes = {1, 2, 7, 26, 33, 65, 130};
    int m = sizes[random.nextInt(sizes.length)];
    int n = sizes[random.nextInt(sizes.length)];
    try (var _ = Scope.open()) {
      NDArray a = random(random, m, n);
      Linalg.Qr qr = Linalg.qr(a);
      assertClose(qr.q().matmul(qr.r().triu()), a);
      assertClose(qr.q().transpose().matmul(qr.q()), eye(Math.min(m, n)));
      Linalg.Svd svd = Linalg.svd(a);
      assertClose(svd.u().mul(svd.s()).matmul(svd.vh()), a);
      assertClose(a.matmul(Linalg.pinv(a)).matmul(a), a);

      NDArray gram = a.matmul(a.transpose()).add(eye(m));
      NDArray factor = Linalg.cholesky(gram);
      assertClose(factor.matmul(factor.transpose()), gram);
      assertClose(gram.matmul(Linalg.choleskySolve(factor, a)), a);
      assertClose(gram.matmul(Linalg.solve(gram, a)), a);
      Linalg.Eigen eigen = Linalg.eigh(gram);
      assertClose(eigen.vectors().mul(eigen.values()).matmul(eigen.vectors().transpose()), gram);
      assertClose(Linalg.slogdet(gram).logAbs(), eigen.values().log().sum());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3, 4, 10, 40, 150})
  void singularMatricesAreErrorsThoughRoundingLeavesTheirPivotsAboveZero(int n) {
    SplittableRandom random = new SplittableRandom(n);
    for (int trial = 0; trial < 600 / n; trial++) {
      try (var _ = Scope.open()) {
        NDArray a = random(random, n, n - 1).matmul(random(random, n - 1, n));
        assertThatThrownBy(() -> Linalg.inverse(a))
            .isInstanceOf(CortadoException.class)
            .hasMessageStartingWith("inverse: the matrix is singular")
            .hasMessageContaining("expected");
      }
    }
  }

  @Test
  void symmetryIsJudgedByAnEntrysOwnRowAndColumn() {
    for (DType type : List.of(DType.FLOAT32, DType.FLOAT64)) {
      for (double large : new double[] {1, 1e3, 1e30}) {
        NDArray skew =
            NDArray.of(new double[] {large, 0, 0, 0, 9, 0.05, 0, -0.05, 9}, 3, 3).to(type);
        assertThatThrownBy(() -> Linalg.eigh(skew)).hasMessageContaining("not symmetric");
        assertThatThrownBy(() -> Linalg.cholesky(skew)).hasMessageContaining("not symmetric");
      }
    }
    Rng.seed(1);
    NDArray x = Rng.normal(40, 60).mul(NDArray.linspace(-8, 8, 40).exp().unsqueeze(1));
    NDArray weights = Rng.uniform(60).add(0.5);
    assertThat(Linalg.cholesky(x.mul(weights).matmul(x.transpose())).size()).isEqualTo(1600);
    try (var _ = Autocast.to(DType.BFLOAT16)) {
      assertThat(Linalg.eigh(x.mul(weights).matmul(x.transpose())).values().size()).isEqualTo(40);
    }
  }

  @Test
  void badScalingAndIllConditioningAreNotSingularity() {
    NDArray scales = NDArray.of(new double[] {1e-100, 1e100});
    NDArray a = square(2, 1, 1, 1).mul(scales).mul(scales.unsqueeze(1));
    assertClose(Linalg.inverse(a).mul(scales).mul(scales.unsqueeze(1)), square(1, -1, -1, 2));
    NDArray places = NDArray.arange(9).to(DType.FLOAT64);
    NDArray hilbert = places.add(places.unsqueeze(1)).add(1).pow(-1);
    assertThat(Linalg.inverse(hilbert).get(0, 0).item()).isCloseTo(81, within(1e-3));
  }

  @Test
  void anErrorNamesTheMatrixOfABatch() {
    NDArray batch = NDArray.stack(List.of(eye(2), square(1, 2, 2, 0)), 0);
    assertThatThrownBy(() -> Linalg.cholesky(batch))
        .hasMessageContainingAll("matrix 1 of the batch (2)", "not positive definite", "2 x 2");
    assertThatThrownBy(() -> Linalg.solveTriangular(batch, SIDE, false))
        .hasMessageContainingAll("solve_triangular: ", "matrix 1", "entry 1 of its diagonal is 0");
  }

  @Test
  void everyOperatorRefusesWhatIsNotAFiniteFloatMatrix() {
    NDArray huge = SIDE.get(0).broadcastTo(Shape.of(65536, 65536));
    CALLS.forEach(
        (name, call) -> {
          for (double bad : new double[] {Double.NaN, Double.NEGATIVE_INFINITY}) {
            assertThatThrownBy(() -> call.apply(square(1, 0, 0, bad)))
                .hasMessageMatching(name + ": the \\w+ holds inf or NaN; expected finite values");
          }
          for (NDArray bad : List.of(SIDE, eye(2).to(DType.INT32), huge)) {
            assertThatThrownBy(() -> call.apply(bad))
                .isInstanceOf(CortadoException.class)
                .hasMessageStartingWith(name + ": ")
                .hasMessageContaining("expected");
          }
        });
  }

  @Test
  void otherBadArgumentsAreErrors() {
    assertThatThrownBy(() -> Linalg.det(NDArray.zeros(2, 3)))
        .hasMessage("det: the shape of the matrix is (2, 3); expected (..., N, N)");
    assertThatThrownBy(() -> Linalg.solve(eye(3), SIDE))
        .hasMessageContainingAll("solve: ", "(3, 3)", "(2)", "expected (3) or (..., 3, K)");
    assertThatThrownBy(() -> Linalg.solve(eye(2), SIDE.div(0)))
        .hasMessageStartingWith("solve: the right-hand side holds inf or NaN");
    assertThatThrownBy(() -> Linalg.eigh(square(2, 0, 1, 2)))
        .hasMessageStartingWith("eigh: the matrix is not symmetric");
    assertThatThrownBy(() -> Linalg.pinv(eye(2), Double.NaN))
        .hasMessage("pinv: the cutoff is NaN; expected a finite number, 0 or more");
    assertThatThrownBy(() -> Linalg.qr(square(1, 1, 1, -1).mul(Double.MAX_VALUE)))
        .hasMessageContainingAll("qr: ", "overflow");
  }

  @Test
  void theUnusedTriangleMayHoldAnything() {
    assertThat(Linalg.solveTriangular(square(2, Double.NaN, 1, 1), SIDE, false).toDoubleArray())
        .containsExactly(0.5, 0.5);
  }

  @Test
  void determinantsSurviveExtremeAndSingularMatrices() {
    NDArray wide = NDArray.of(new double[] {1e300, 1e300, -1e-300, 1e-300}).diagEmbed();
    assertThat(Linalg.det(wide).item()).isCloseTo(-1, within(1e-14));
    assertThat(Linalg.slogdet(eye(200).mul(1e10)).logAbs().item())
        .isCloseTo(2000 * Math.log(10), within(1e-10));
    NDArray singular = square(1, 2, 2, 4);
    assertThat(Linalg.det(singular).item()).isZero();
    assertThat(Linalg.slogdet(singular).sign().item()).isZero();
    assertThat(Linalg.slogdet(singular).logAbs().item()).isEqualTo(Double.NEGATIVE_INFINITY);
    assertThat(Linalg.det(NDArray.zeros(2, 0, 0)).toDoubleArray()).containsExactly(1, 1);
  }

  @Test
  void theGradientOfASingularDeterminantIsItsCofactors() {
    assertClose(
        gradient(square(1, 2, 3, 4, 5, 6, 7, 8, 9), Linalg::det),
        square(-3, 6, -3, 6, -12, 6, -3, 6, -3));
    assertClose(gradient(square(0, 0, 0, 0), Linalg::det), square(0, 0, 0, 0));
    assertClose(gradient(square(0), Linalg::det), square(1));
  }

  @Test
  void aGradientThatDoesNotExistIsAnError() {
    NDArray singular = square(1, 2, 3, 4, 5, 6, 7, 8, 9);
    assertClose(Linalg.qr(singular).q().matmul(Linalg.qr(singular).r()), singular);
    assertThatThrownBy(() -> gradient(singular, a -> Linalg.qr(a).q()))
        .hasMessageContainingAll("qr: ", "columns are dependent", "expected");
    assertThatThrownBy(() -> gradient(singular, a -> Linalg.slogdet(a).logAbs()))
        .hasMessageContainingAll("slogdet", "singular", "expected");
  }

  @Test
  void repeatedEigenvaluesLeaveGradientsFinite() {
    assertClose(gradient(eye(3), a -> Linalg.eigh(a).values()), eye(3));
    CALLS.forEach(
        (name, call) ->
            assertThat(gradient(eye(2), call).isFinite().all().item()).as(name).isOne());
  }

  @Test
  void aGradientThroughARepeatedValueAndItsVectorsIsAnError() {
    assertThatThrownBy(
            () ->
                gradient(
                    eye(2),
                    a -> {
                      var parts = Linalg.eigh(a);
                      NDArray v = parts.vectors();
                      return v.mul(parts.values().sqrt()).matmul(v.transpose());
                    }))
        .hasMessageContainingAll("repeated", "expected distinct");
    // The leading term of diag(2, 1, 1) involves only the value that is not repeated.
    assertClose(
        gradient(
            square(2, 0, 0, 0, 1, 0, 0, 0, 1),
            a -> {
              Linalg.Svd parts = Linalg.svd(a);
              return parts.u().select(1, 0).outer(parts.vh().get(0)).mul(parts.s().get(0));
            }),
        square(1, 2, 2, 2, 0, 0, 2, 0, 0));
  }

  /** A loss scaler has to see the overflow, so it must not become an error. */
  @Test
  void anInfiniteGradientPassesThrough() {
    CALLS.forEach(
        (name, call) -> {
          NDArray gradient = gradient(square(3, 1, 1, 2), a -> call.apply(a).div(0));
          assertThat(gradient.isFinite().all().item()).as(name).isZero();
        });
  }

  /** Without a lock, several in a hundred of jblas's concurrent results are wrong. */
  @Test
  void threadsGetTheResultsOfSerialCalls() throws Exception {
    NDArray a = random(new SplittableRandom(5), 200 * 24, 24).reshape(200, 24, 24);
    Callable<double[]> invert = () -> Linalg.inverse(a).toDoubleArray();
    double[] serial = invert.call();
    try (var pool = Executors.newFixedThreadPool(4)) {
      for (var result : pool.invokeAll(Collections.nCopies(8, invert))) {
        assertThat(result.get()).isEqualTo(serial);
      }
    }
  }
}
