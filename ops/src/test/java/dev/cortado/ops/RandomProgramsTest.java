package dev.cortado.ops;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Replays give the values of eager calls. {@code -Dcortado.randomPrograms=500} tries more. */
@Tag("slow")
class RandomProgramsTest {
  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("cortado.randomPrograms", 2));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void encoders(long seed) {
    new RandomEncoder(seed).assertSameAs(new RandomEncoder(seed));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void convolutions(long seed) {
    new RandomConvNet(seed).assertSameAs(new RandomConvNet(seed));
  }
}
