package dev.cortado.ops.internal.random;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.ir.ProgramBuilder;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThreefryTest {
  private static int word(String hex) {
    return Integer.parseUnsignedInt(hex, 16);
  }

  /** The known-answer vectors for threefry2x32 with 20 rounds, from Random123. */
  @ParameterizedTest
  @CsvSource({
    "00000000, 00000000, 00000000, 00000000, 6b200159, 99ba4efe",
    "ffffffff, ffffffff, ffffffff, ffffffff, 1cb996fc, bb002be7",
    "243f6a88, 85a308d3, 13198a2e, 03707344, c4923a9c, 483df7a0"
  })
  void givesThePublishedAnswers(
      String low, String high, String keyLow, String keyHigh, String first, String second) {
    ProgramBuilder builder = new ProgramBuilder();
    Threefry bits =
        Threefry.of(
            builder.input(DType.INT32), builder.input(DType.INT32), builder.input(DType.INT64));
    builder.output(bits.first(), DType.INT32).output(bits.second(), DType.INT32);
    Shape shape = Shape.of(37);
    NDArray words = NDArray.zeros(Shape.of(2, 37), DType.INT32);
    Launch.mapInto(
        builder.build(),
        List.of(
            NDArray.full(shape, word(low), DType.INT32),
            NDArray.full(shape, word(high), DType.INT32),
            NDArray.scalar(Long.parseUnsignedLong(keyHigh + keyLow, 16))),
        List.of(words.get(0), words.get(1)));
    assertThat(words.get(0).toIntArray()).containsOnly(word(first));
    assertThat(words.get(1).toIntArray()).containsOnly(word(second));
  }
}
