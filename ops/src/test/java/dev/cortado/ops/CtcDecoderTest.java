package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Chunks against the whole input, which {@link CtcDecodingTest} checks against every path. */
class CtcDecoderTest {
  private static NDArray logits(SplittableRandom random, int frames, int classes) {
    return NDArray.of(random.doubles((long) frames * classes, -3, 3).toArray(), frames, classes);
  }

  private static NDArray certain(int... path) {
    return NDArray.of(path).oneHot(3).to(DType.FLOAT32).mul(20);
  }

  private static void assertSame(List<Ctc.Hypothesis> found, List<Ctc.Hypothesis> expected) {
    assertThat(found).usingRecursiveComparison().isEqualTo(expected);
  }

  @Property(tries = 60, seed = "1")
  void afterAnyChunkBothHaveWhatTheFramesSoFarGive(
      @ForAll long seed,
      @ForAll @IntRange(min = 1, max = 40) int classes,
      @ForAll @IntRange(min = 1, max = 12) int longestChunk,
      @ForAll @IntRange(min = 1, max = 6) int width,
      @ForAll boolean transposed) {
    SplittableRandom random = new SplittableRandom(seed);
    NDArray logits =
        transposed ? logits(random, classes, 30).transpose() : logits(random, 30, classes);
    Ctc.Options options = Ctc.Options.defaults().blank(random.nextInt(classes));
    CtcDecoder greedy = CtcDecoder.greedy(options);
    CtcDecoder.BeamSearch beam = CtcDecoder.beamSearch(width, options);
    for (int end = 0; end < 30; ) {
      int start = end;
      end = Math.min(30, start + random.nextInt(longestChunk + 1));
      try (var _ = Scope.open()) {
        NDArray chunk = logits.slice(0, start, end);
        greedy.push(chunk);
        beam.push(chunk);
      }
      NDArray length = NDArray.of(new int[] {end});
      assertThat(greedy.labels())
          .isEqualTo(Ctc.greedy(logits.unsqueeze(1), length, options).getFirst());
      var whole = Ctc.beamSearch(logits.unsqueeze(1), length, width, options).getFirst();
      assertSame(beam.hypotheses(), whole);
      assertThat(beam.labels()).isEqualTo(whole.getFirst().labels());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {3, 300, 5000, 70_000})
  void singleFramesGiveTheSameBitsForAnyNumberOfClasses(int classes) {
    NDArray logits = logits(new SplittableRandom(classes), 9, classes);
    CtcDecoder.BeamSearch whole = CtcDecoder.beamSearch(3);
    whole.push(logits);
    CtcDecoder.BeamSearch single = CtcDecoder.beamSearch(3);
    for (int t = 0; t < 9; t++) {
      single.push(logits.slice(0, t, t + 1));
    }
    assertSame(single.hypotheses(), whole.hypotheses());
  }

  @Test
  void aRunThatCrossesChunksIsOneLabel() {
    for (CtcDecoder decoder : List.of(CtcDecoder.greedy(), CtcDecoder.beamSearch(4))) {
      assertThat(decoder.labels()).isEmpty();
      decoder.push(certain(1)).push(NDArray.zeros(0, 3)).push(certain(1, 0));
      assertThat(decoder.labels()).containsExactly(1);
      assertThat(decoder.push(certain(1, 2)).labels()).containsExactly(1, 1, 2);
    }
  }

  @Test
  void aRefusedChunkIsExplainedAndChangesNothing() {
    CtcDecoder.BeamSearch decoder = CtcDecoder.beamSearch(4);
    decoder.push(certain(1, 0));
    List<Ctc.Hypothesis> before = decoder.hypotheses();
    NDArray spoilt = certain(2, 2);
    spoilt.get(1).fill(Double.NaN);
    assertRefused(decoder, spoilt, "frame 3 holds NaN");
    assertRefused(decoder, NDArray.zeros(2, 4), "(2, 4); expected 3 classes");
    assertRefused(decoder, NDArray.zeros(2, 1, 3), "(time, classes)");
    assertRefused(decoder, NDArray.arange(3).unsqueeze(0), "int64");
    assertRefused(decoder, null, "logits is null");
    assertSame(decoder.hypotheses(), before);
    assertRefused(CtcDecoder.greedy(Ctc.Options.defaults().blank(3)), certain(1), "the blank is 3");
    assertThatThrownBy(() -> CtcDecoder.beamSearch(0))
        .hasMessage("CtcDecoder.beamSearch: the width is 0; expected 1 or more");
  }

  private static void assertRefused(CtcDecoder decoder, NDArray logits, String cause) {
    assertThatThrownBy(() -> decoder.push(logits))
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("CtcDecoder.push: ", cause);
  }
}
