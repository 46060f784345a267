package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.CtcDecoder;
import dev.cortado.ops.Rng;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

/** Sound in chunks against the whole of it, which {@link LogMelTest} checks against PyTorch. */
class StreamingTest {
  private static final LogMel DEFAULT = LogMel.builder(16_000).build();

  private static NDArray noise(SplittableRandom random, int samples) {
    return NDArray.of(random.doubles(samples, -1, 1).toArray());
  }

  /** At 1000 Hz, a millisecond is a sample. */
  private static LogMel tiny(int window, int hop) {
    return LogMel.builder(1000).bands(2).windowMillis(window).hopMillis(hop).build();
  }

  @Property(tries = 150, seed = "1")
  void anyChunksGiveTheFeaturesOfTheWholeSound(
      @ForAll long seed,
      @ForAll @IntRange(max = 150) int samples,
      @ForAll @IntRange(min = 8, max = 30) int window,
      @ForAll @IntRange(min = 1, max = 45) int hop,
      @ForAll @IntRange(min = 1, max = 70) int longestChunk) {
    SplittableRandom random = new SplittableRandom(seed);
    NDArray sound = noise(random, samples);
    LogMel logMel = tiny(window, hop);
    LogMel.Stream stream = logMel.stream();
    List<NDArray> pieces = new ArrayList<>();
    long frames = 0;
    for (int end = 0; end < samples; ) {
      int start = end;
      end = Math.min(samples, start + random.nextInt(longestChunk + 1));
      try (Scope scope = Scope.open()) {
        pieces.add(scope.keep(stream.push(sound.slice(0, start, end).copy())));
      }
      frames += pieces.getLast().size(0);
      assertThat(frames).isEqualTo(end < window ? 0 : 1 + (end - window) / hop);
    }
    pieces.add(stream.finish());
    assertThat(NDArray.concat(pieces, 0).toFloatArray())
        .isEqualTo(logMel.apply(sound).toFloatArray());
  }

  @Property(tries = 40, seed = "2")
  void eachFrameIsThatOfItsOwnWindowWhateverTheHop(@ForAll @IntRange(min = 1, max = 40) int hop) {
    NDArray sound = noise(new SplittableRandom(hop), 100);
    LogMel logMel = tiny(16, hop);
    NDArray features = logMel.apply(sound);
    for (long frame = 0; frame < features.size(0); frame++) {
      assertThat(features.get(frame).toFloatArray())
          .isEqualTo(logMel.apply(sound.slice(0, frame * hop, frame * hop + 16)).toFloatArray());
    }
  }

  @Test
  void aStreamHoldsNoArray() {
    Memory memory = Memory.of(Device.cpu());
    NDArray chunk = NDArray.ones(1000);
    LogMel.Stream stream = DEFAULT.stream();
    stream.push(chunk).release();
    memory.trim();
    long before = memory.liveBytes();
    for (int i = 0; i < 50; i++) {
      stream.push(chunk).release();
    }
    assertThat(memory.liveBytes()).isLessThanOrEqualTo(before);
  }

  @Test
  void aRefusedChunkLosesNothingAndAFinishedStreamTakesNoMore() {
    NDArray sound = noise(new SplittableRandom(3), 400);
    LogMel.Stream stream = DEFAULT.stream();
    stream.push(sound.slice(0, 0, 100));
    assertThatThrownBy(() -> stream.push(NDArray.zeros(5, 2))).hasMessageContaining("(5, 2)");
    assertThat(stream.push(sound.slice(0, 100, 400)).toFloatArray())
        .isEqualTo(DEFAULT.apply(sound).toFloatArray());
    stream.finish();
    assertThatThrownBy(() -> stream.push(sound))
        .isInstanceOf(CortadoException.class)
        .hasMessageContaining("finished");
  }

  @Test
  void aRecogniserThatCarriesItsStateGivesTheTextOfTheWholeSound() {
    Rng.seed(4);
    Lstm lstm = Lstm.builder(40, 16).build();
    Linear head = new Linear(16, 6);
    NDArray sound =
        Rng.normal(8000).mul(Rng.normal(20, 1).exp().mul(NDArray.ones(400)).reshape(-1));
    NDArray whole = head.forward(lstm.forward(DEFAULT.apply(sound).unsqueeze(1)).output());
    int[] expected =
        Ctc.beamSearch(whole, NDArray.of(new long[] {whole.size(0)}), 4).get(0).get(0).labels();

    LogMel.Stream features = DEFAULT.stream();
    CtcDecoder decoder = CtcDecoder.beamSearch(4);
    Lstm.State state = null;
    for (int start = 0; start < 8000; start += 100) {
      try (Scope scope = Scope.open()) {
        NDArray x = features.push(sound.slice(0, start, start + 100)).unsqueeze(1);
        Lstm.Result result = lstm.forward(x, state);
        state = result.state();
        scope.keep(state.hidden());
        scope.keep(state.cell());
        decoder.push(head.forward(result.output()).squeeze(1));
      }
    }
    assertThat(decoder.labels()).hasSizeGreaterThan(5).isEqualTo(expected);
  }
}
