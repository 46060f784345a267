package dev.cortado;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Integers keep their digits where they meet floats. BigDecimal gives the right values. */
class ExactIntegersTest {
  @Test
  void comparisonsAndDifferencesAreExact() {
    Random random = new Random(1);
    for (int bits = 0; bits < 64; bits++) {
      long centre =
          bits == 63 ? Long.MAX_VALUE - 20 : (1L << bits) * (random.nextBoolean() ? 1 : -1);
      long[] values = LongStream.rangeClosed(centre - 20, centre + 20).toArray();
      double number = (double) centre + (bits % 2) * 0.25;
      try (var _ = Scope.open()) {
        NDArray x =
            NDArray.of(values).to(bits < 7 ? DType.INT8 : bits < 31 ? DType.INT32 : DType.INT64);
        int[] order = order(values, number);
        assertThat(x.gt(number).to(DType.INT32).sub(x.lt(number).to(DType.INT32)).toIntArray())
            .isEqualTo(order);
        assertThat(x.ge(number).and(x.le(number)).toIntArray())
            .isEqualTo(x.eq(number).toIntArray())
            .isEqualTo(NDArray.of(order).eq(0).toIntArray());
        for (DType type : List.of(DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64)) {
          NDArray other = NDArray.of(new double[] {number}).to(type);
          NDArray expected = NDArray.of(order(values, other.item()));
          assertThat(other.lt(x).toIntArray()).isEqualTo(expected.gt(0).toIntArray());
          assertThat(other.searchSorted(x).toIntArray()).isEqualTo(expected.gt(0).toIntArray());
          assertThat(other.ne(values[21]).item()).isEqualTo(expected.get(21).ne(0).item());
        }
        NDArray gaps = x.sub(number);
        assertThat(gaps.dtype()).isEqualTo(DType.FLOAT32);
        for (int i = 0; i < values.length; i++) {
          assertThat(gaps.get(i).item())
              .isEqualTo(new BigDecimal(values[i]).subtract(new BigDecimal(number)).floatValue());
        }
      }
    }
  }

  @Test
  void otherArithmeticRoundsOnlyItsResult() {
    NDArray nanos =
        NDArray.of(new long[] {1_700_000_000_000_000_007L, -1_700_000_000_000_000_007L});
    assertThat(nanos.remainder(1000.0).toDoubleArray()).containsExactly(7, 993);
    assertThat(nanos.fmod(1000.0).toDoubleArray()).containsExactly(7, -7);
    assertThat(nanos.floorDiv(1.7e18).toDoubleArray()).containsExactly(1, -2);
    assertThat(nanos.get(0).rsub(1.7e18).item()).isEqualTo(-7);
    assertThat(nanos.isClose(nanos.add(1), 0, 0.5).toIntArray()).containsOnly(0);
    NDArray odd = NDArray.of(new int[] {(1 << 24) + 1});
    assertThat(odd.rpow(-1.0).item()).isEqualTo(-1);
    assertThat(NDArray.of(new float[] {1 << 24}).subInPlace(odd).item()).isEqualTo(-1);
  }

  @Test
  void aFloatArrayRoundsADoubleOnlyWithinItsRange() {
    NDArray halves = NDArray.of(new double[] {0, 0.1, Double.POSITIVE_INFINITY}).to(DType.FLOAT16);
    assertThat(halves.eq(0.1).toIntArray()).containsExactly(0, 1, 0);
    assertThat(halves.lt(1e-10).toIntArray()).containsExactly(1, 0, 0);
    assertThat(halves.gt(1e5).toIntArray()).containsExactly(0, 0, 1);
    assertThat(halves.to(DType.FLOAT32).ge(1e-50).toIntArray()).containsExactly(0, 1, 1);
  }

  @Test
  void aBoundThatWouldWrapIsRefused() {
    NDArray bytes = NDArray.of(new int[] {7}).to(DType.UINT8);
    assertThat(bytes.maximum(-300).minimum(300).clip(-1, 256).item()).isEqualTo(7);
    assertThatThrownBy(() -> bytes.maximum(300)).hasMessageContaining("300 does not fit");
    assertThatThrownBy(() -> bytes.minimum(-1)).hasMessageContaining("-1 does not fit");
    assertThatThrownBy(() -> bytes.clip(256, 300)).hasMessageContaining("256 does not fit");
  }

  @Test
  void aSearchRefusesAnUnsortedArray() {
    NDArray edges = NDArray.of(new long[] {1, 3, 2});
    assertThatThrownBy(() -> edges.searchSorted(edges)).hasMessageContaining("not sorted");
  }

  private static int[] order(long[] values, double number) {
    return LongStream.of(values)
        .mapToInt(value -> new BigDecimal(value).compareTo(new BigDecimal(number)))
        .toArray();
  }
}
