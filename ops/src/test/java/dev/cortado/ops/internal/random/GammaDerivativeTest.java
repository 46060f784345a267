package dev.cortado.ops.internal.random;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.cortado.NDArray;
import dev.cortado.autograd.GradientCheck;
import org.junit.jupiter.api.Test;

class GammaDerivativeTest {
  /** Rows of a, z and -(dP/da) / (z p), from mpmath's incomplete gamma function at 40 digits. */
  private static final double[][] CASES = {
    {0.001, 1e-200, 459941.4466669988},
    {0.001, 5, 170.8458553930225},
    {0.3, 0.01, 14.92069535614589},
    {1, 1, 1.173563027224727},
    {2.5, 3.99, 0.3353547907487838},
    {2.5, 4.01, 0.334450864539349},
    {4.5, 4.2, 0.2386491001189314},
    {7, 1.5, 0.2862622882322141},
    {7, 25, 0.07235093433315924},
    {30, 29.9, 0.03357511244888007},
    {30, 12, 0.05118058296262182},
    {1000, 1060, 0.0009713103251365888},
    {1000, 950, 0.001026036867049646},
    // At the mean, the derivative tends to 1 / a.
    {1e13, 1e13, 1e-13},
    {1e100, 1e100, 1e-100}
  };

  @Test
  void matchesTheIncompleteGammaFunction() {
    for (double[] row : CASES) {
      NDArray slope =
          GammaDerivative.ofLog(
              NDArray.of(new double[] {row[0]}), NDArray.of(new double[] {row[1]}).log());
      assertThat(slope.item())
          .as("a = %s, z = %s", row[0], row[1])
          .isCloseTo(row[2], withinPercentage(row[0] > 1e6 ? 1e-5 : 1e-9));
    }
  }

  @Test
  void hasDerivativesOfItsOwn() {
    NDArray a = NDArray.of(new double[] {0.3, 2.5, 7, 30, 30});
    NDArray z = NDArray.of(new double[] {0.01, 1, 25, 12, 30});
    var check = GradientCheck.of(in -> GammaDerivative.ofLog(in.get(0), in.get(1)), a, z.log());
    assertThat(check.run()).matches(GradientCheck.Report::passed);
  }
}
