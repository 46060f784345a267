package dev.cortado.ops;

import static java.lang.Double.POSITIVE_INFINITY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** The corners of the CTC loss, whose values have closed forms, with and without autocast. */
@ParameterizedClass
@MethodSource("autocastTypes")
class CtcLossTest {
  private static final double LN_3 = Math.log(3);
  private static final double THIRD = 1.0 / 3;

  @Parameter DType autocast;

  private Ctc.Options options = Ctc.Options.defaults();

  static Stream<DType> autocastTypes() {
    return Stream.of(DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16);
  }

  private static NDArray ints(int... values) {
    return NDArray.of(values);
  }

  private static NDArray zeros(long frames, long samples) {
    return NDArray.zeros(frames, samples, 3).requireGrad();
  }

  private NDArray loss(NDArray logits, NDArray labels, NDArray lengths, NDArray labelLengths) {
    try (var _ = Autograd.record();
        var _ = Autocast.to(autocast)) {
      return Ctc.loss(logits, labels, lengths, labelLengths, options);
    }
  }

  private NDArray lossOfOne(NDArray logits, int frames, int... labels) {
    return loss(logits, ints(labels).unsqueeze(0), ints(frames), ints(labels.length));
  }

  private static void assertValues(NDArray array, double... expected) {
    assertThat(array.toDoubleArray()).containsExactly(expected, within(1e-6));
  }

  @Test
  void oneLabelScalesWithTheIncomingGradient() {
    NDArray logits = zeros(2, 1);
    NDArray loss = lossOfOne(logits, 2, 1);
    assertValues(loss, LN_3);
    loss.backward(NDArray.of(new float[] {-3}));
    assertValues(logits.grad(), 0, 1, -1, 0, 1, -1);
  }

  @Test
  void anEmptyLabelIsAllBlanks() {
    NDArray logits = zeros(2, 1);
    NDArray loss = lossOfOne(logits, 2);
    assertValues(loss, 2.197225);
    loss.backward();
    assertValues(logits.grad(), -2 * THIRD, THIRD, THIRD, -2 * THIRD, THIRD, THIRD);
  }

  @Test
  void anUnalignableSampleIsInfiniteUnlessZeroIsAskedFor() {
    for (boolean zero : new boolean[] {false, true}) {
      options = options.zeroInfinity(zero);
      NDArray logits = zeros(3, 2);
      NDArray losses = loss(logits, ints(1, 1, 1, 1).reshape(2, 2), ints(2, 3), ints(2, 2));
      assertThat(losses.get(0).item()).isEqualTo(zero ? 0 : POSITIVE_INFINITY);
      assertValues(losses.get(1), 3.295837);
      losses.backward(NDArray.of(new double[] {POSITIVE_INFINITY, 3}));
      assertThat(logits.grad().select(1, 0).toDoubleArray()).containsOnly(0);
      assertValues(logits.grad().select(1, 1), 1, -2, 1, -2, 1, 1, 1, -2, 1);
    }
  }

  @Test
  void noFramesFitOnlyAnEmptyLabel() {
    for (int padding : new int[] {0, 2}) {
      assertThat(lossOfOne(zeros(padding, 1), 0).item()).isZero();
      assertThat(lossOfOne(zeros(padding, 1), 0, 1).item()).isEqualTo(POSITIVE_INFINITY);
    }
  }

  @Test
  void anyClassMayBeTheBlankButNoLabelMay() {
    options = options.blank(2);
    assertValues(lossOfOne(zeros(2, 1), 2, 0), LN_3);
    for (int label : new int[] {2, 3, -1}) {
      assertThatThrownBy(() -> lossOfOne(zeros(2, 1), 2, label))
          .isInstanceOf(CortadoException.class)
          .hasMessageContainingAll("ctc_loss: label 0 of sample 0 is " + label, "0 to 2", "blank");
    }
  }

  @Test
  void floatLabelsMustBeWholeUpToTheirLength() {
    for (DType type : List.of(DType.FLOAT16, DType.FLOAT32, DType.FLOAT64)) {
      NDArray labels = NDArray.of(new double[] {1, 1.5, Double.NaN}, 1, 3).to(type);
      assertValues(loss(zeros(2, 1), labels, ints(2), ints(1)), LN_3);
      assertThatThrownBy(() -> loss(zeros(2, 1), labels, ints(2), ints(2)))
          .hasMessage("ctc_loss: label 1 of sample 0 is 1.5; labels must be whole numbers");
    }
  }

  @Test
  void paddingIsNeverReadAndGetsExactlyZero() {
    NDArray logits = zeros(4, 1);
    logits.slice(0, 2, 4).fill(Double.NaN);
    NDArray loss = lossOfOne(logits, 2, 1);
    assertValues(loss, LN_3);
    loss.backward();
    assertValues(logits.grad().slice(0, 0, 2), 0, -THIRD, THIRD, 0, -THIRD, THIRD);
    assertThat(logits.grad().slice(0, 2, 4).toDoubleArray()).containsOnly(0);
  }

  @Test
  void aLogitThatOverflowedShowsInItsOwnSampleAlone() {
    for (double bad : new double[] {Double.NaN, POSITIVE_INFINITY}) {
      options = options.zeroInfinity(true);
      NDArray logits = zeros(2, 2);
      logits.get(1, 0, 2).fill(bad);
      NDArray losses = loss(logits, ints(1, 1).reshape(2, 1), ints(2, 2), ints(1, 1));
      assertThat(losses.get(0).item()).isNaN();
      assertValues(losses.get(1), LN_3);
      losses.backward(NDArray.ones(2));
      assertThat(logits.grad().isFinite().all(0, 2).toBooleanArray()).containsExactly(false, true);
    }
  }

  @Test
  void aLossBeyondTheRangeOfFloat16IsFloat32() {
    NDArray loss = lossOfOne(NDArray.zeros(Shape.of(50_000, 1, 5), DType.FLOAT16), 50_000);
    assertThat(loss.dtype()).isEqualTo(DType.FLOAT32);
    assertThat(loss.item()).isCloseTo(80471.9, within(0.01));
  }

  @Test
  void certainLabelsCostZeroAndUnlikelyOnesStayExact() {
    for (int margin : new int[] {30, 700, 30_000}) {
      NDArray logits = NDArray.of(new double[] {0, margin, 0, margin, 0, 0}, 2, 1, 3).requireGrad();
      assertThat(lossOfOne(logits, 2, 1).item()).isBetween(0.0, 1e-12);
      NDArray unlikely = lossOfOne(logits, 2, 2, 1);
      assertValues(unlikely, 2.0 * margin);
      unlikely.backward();
      assertValues(logits.grad(), 0, 1, -1, 1, -1, 0);
    }
  }

  @Test
  void badArgumentsAreNamedWithWhatWasExpected() {
    NDArray x = zeros(4, 2);
    NDArray y = ints(1, 2).reshape(2, 1);
    NDArray n = ints(1, 1);
    refuses(x.get(0), y, n, n, "(2, 3)", "(time, batch, classes)");
    refuses(x.to(DType.INT32), y, n, n, "int32", "float type");
    refuses(x.transpose(0, 1), y, n, n, "(2)", "expected (4)");
    refuses(x, y.reshape(2), n, n, "labels are int32 (2)", "(2, width)");
    refuses(x, y.gt(0), n, n, "labels are bool", "whole numbers");
    refuses(x, y, n.to(DType.FLOAT32), n, "lengths is float32", "int32 or int64");
    refuses(x, y, n, ints(1), "label lengths is (1)", "expected (2)");
    refuses(x, y, ints(4, 5), n, "length of sample 1 is 5", "0 to 4");
    refuses(x, y, ints(-1, 4), n, "length of sample 0 is -1", "0 to 4");
    refuses(x, y, NDArray.of(new long[] {1, 1L << 32}), n, "is 4294967296", "0 to 4");
    refuses(x, y, n, ints(1, 2), "label length of sample 1 is 2", "0 to 1");
    refuses(x, NDArray.of(new long[] {1, (1L << 32) + 1}, 2, 1), n, n, "is 4294967297", "0 to 2");
    refuses(x, y, null, n, "lengths is null");
    options = options.blank(3);
    refuses(x, y, n, n, "blank is 3", "(4, 2, 3)");
  }

  private void refuses(NDArray x, NDArray y, NDArray frames, NDArray counts, String... parts) {
    assertThatThrownBy(() -> loss(x, y, frames, counts))
        .isInstanceOf(CortadoException.class)
        .hasMessageStartingWith("ctc_loss: ")
        .hasMessageContainingAll(parts);
  }
}
