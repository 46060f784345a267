package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.autograd.Autograd;
import org.junit.jupiter.api.Test;

class SequencesTest {
  private static final double NAN = Double.NaN;

  /** Three steps of two samples, of lengths 2 and 1, padded with NaN. */
  private final NDArray x = NDArray.of(new double[] {1, 4, 2, NAN, NAN, NAN}, 3, 2).requireGrad();

  private final NDArray lengths = NDArray.of(new int[] {2, 1});

  @Test
  void oneLengthOrOneSampleBroadcasts() {
    NDArray one = NDArray.of(new int[] {1});
    assertThat(Sequences.mask(x, one).toDoubleArray()).containsExactly(1, 4, 0, 0, 0, 0);
    assertThat(Sequences.last(x, one).toDoubleArray()).containsExactly(1, 4);
    NDArray shared = NDArray.of(new double[] {1, 2, 3}, 3, 1);
    assertThat(Sequences.mask(shared, lengths).toDoubleArray()).containsExactly(1, 1, 2, 0, 0, 0);
    assertThat(Sequences.last(shared, lengths).toDoubleArray()).containsExactly(2, 1);
    assertThat(Sequences.reverse(shared, lengths).toDoubleArray())
        .containsExactly(2, 1, 1, 2, 3, 3);
  }

  @Test
  void thePaddingReachesNeitherResultsNorGradients() {
    try (var _ = Autograd.record()) {
      NDArray reversed = Sequences.mask(Sequences.reverse(x, lengths), lengths);
      NDArray last = Sequences.last(x, lengths);
      assertThat(reversed.toDoubleArray()).containsExactly(2, 4, 1, 0, 0, 0);
      assertThat(last.toDoubleArray()).containsExactly(2, 4);
      reversed.mul(reversed).sum().add(last.sum()).backward();
    }
    assertThat(x.grad().toDoubleArray()).containsExactly(2, 9, 5, 0, 0, 0);
  }

  @Test
  void labelsAreMaskedInTheirOwnType() {
    NDArray masked = Sequences.mask(NDArray.arange(6).reshape(3, 2), lengths, -100);
    assertThat(masked.dtype()).isEqualTo(DType.INT64);
    assertThat(masked.toLongArray()).containsExactly(0, 1, 2, -100, -100, -100);
  }

  @Test
  void lengthsAreChecked() {
    assertThatThrownBy(() -> Sequences.mask(x, lengths.add(2)))
        .hasMessage("sequence_mask: a length is out of range; expected 0 to 3, but got 4");
    assertThatThrownBy(() -> Sequences.reverse(x, lengths.sub(2)))
        .hasMessage("sequence_reverse: a length is out of range; expected 0 to 3, but got -1");
    assertThatThrownBy(() -> Sequences.last(x, lengths.sub(1)))
        .hasMessage("sequence_last: a length is out of range; expected 1 to 3, but got 0");
    assertThatThrownBy(() -> Sequences.last(x, NDArray.arange(3)))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("is (3); expected (2)");
  }
}
