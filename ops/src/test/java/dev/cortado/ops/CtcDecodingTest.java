package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

/** The decoders and the aligner, against the enumeration of every path. */
class CtcDecodingTest {
  /** One sample, and the probability of each class in each of its frames. */
  @SuppressWarnings("ArrayRecordComponent") // Samples are never compared.
  private record Frames(NDArray logits, NDArray lengths, double[][] chances, int blank) {
    /** Pads with a frame of NaN, which nothing may read. */
    static Frames random(long seed, int count, int classes) {
      SplittableRandom random = new SplittableRandom(seed);
      double[] logits = new double[(count + 1) * classes];
      Arrays.setAll(logits, i -> i < count * classes ? 2 * random.nextGaussian() : Double.NaN);
      double[][] chances = new double[count][];
      for (int t = 0; t < count; t++) {
        double[] row =
            Arrays.stream(logits, t * classes, (t + 1) * classes).map(Math::exp).toArray();
        double sum = Arrays.stream(row).sum();
        chances[t] = Arrays.stream(row).map(value -> value / sum).toArray();
      }
      return new Frames(
          NDArray.of(logits, count + 1, 1, classes), ints(count), chances, random.nextInt(classes));
    }

    Ctc.Options options() {
      return Ctc.Options.defaults().blank(blank);
    }

    Map<List<Integer>, Double> paths() {
      Map<List<Integer>, Double> paths = Map.of(List.of(), 1.0);
      for (double[] frame : chances) {
        Map<List<Integer>, Double> longer = new HashMap<>();
        for (var path : paths.entrySet()) {
          for (int c = 0; c < frame.length; c++) {
            longer.put(append(path.getKey(), c), path.getValue() * frame[c]);
          }
        }
        paths = longer;
      }
      return paths;
    }

    List<Integer> collapse(List<Integer> path) {
      List<Integer> labels = new ArrayList<>();
      int previous = blank;
      for (int c : path) {
        if (c != blank && c != previous) {
          labels.add(c);
        }
        previous = c;
      }
      return labels;
    }
  }

  private static NDArray ints(int... values) {
    return NDArray.of(values);
  }

  private static List<Integer> list(int[] values) {
    return Arrays.stream(values).boxed().toList();
  }

  private static List<Integer> append(List<Integer> values, int last) {
    List<Integer> longer = new ArrayList<>(values);
    longer.add(last);
    return longer;
  }

  private static List<Map.Entry<List<Integer>, Double>> bestFirst(Map<List<Integer>, Double> map) {
    return map.entrySet().stream()
        .sorted(Map.Entry.<List<Integer>, Double>comparingByValue().reversed())
        .toList();
  }

  private static void assertRanking(
      List<Ctc.Hypothesis> found, Map<List<Integer>, Double> chances) {
    var expected = bestFirst(chances);
    assertThat(found).hasSameSizeAs(expected);
    for (int i = 0; i < found.size(); i++) {
      assertThat(list(found.get(i).labels())).isEqualTo(expected.get(i).getKey());
      assertThat(found.get(i).logProbability())
          .isCloseTo(Math.log(expected.get(i).getValue()), within(1e-10));
    }
  }

  @Property(tries = 100, seed = "1", edgeCases = EdgeCasesMode.NONE)
  void aBeamThatHoldsEverythingIsExact(
      @ForAll long seed,
      @ForAll @IntRange(max = 5) int count,
      @ForAll @IntRange(min = 1, max = 4) int classes) {
    Frames f = Frames.random(seed, count, classes);
    Map<List<Integer>, Double> totals = new HashMap<>();
    f.paths().forEach((path, chance) -> totals.merge(f.collapse(path), chance, Double::sum));
    assertRanking(
        Ctc.beamSearch(f.logits, f.lengths, Integer.MAX_VALUE, f.options()).get(0), totals);
    assertThat(list(Ctc.greedy(f.logits, f.lengths, f.options()).get(0)))
        .isEqualTo(f.collapse(bestFirst(f.paths()).getFirst().getKey()));
  }

  /** The oracle keeps, for each prefix and last class, the total of the paths not yet pruned. */
  @Property(tries = 150, seed = "2", edgeCases = EdgeCasesMode.NONE)
  void aNarrowBeamKeepsTheLikeliestPrefixesOfEachFrame(
      @ForAll long seed,
      @ForAll @IntRange(min = 1, max = 8) int width,
      @ForAll @IntRange(min = 2, max = 6) int classes) {
    record Ending(List<Integer> prefix, int last) {}
    Frames f = Frames.random(seed, 30, classes);
    Map<Ending, Double> endings = Map.of(new Ending(List.of(), f.blank), 1.0);
    Map<List<Integer>, Double> kept = Map.of();
    for (double[] frame : f.chances) {
      Map<Ending, Double> next = new HashMap<>();
      Map<List<Integer>, Double> totals = new HashMap<>();
      endings.forEach(
          (end, chance) -> {
            for (int c = 0; c < classes; c++) {
              var prefix = c == f.blank || c == end.last ? end.prefix : append(end.prefix, c);
              next.merge(new Ending(prefix, c), chance * frame[c], Double::sum);
              totals.merge(prefix, chance * frame[c], Double::sum);
            }
          });
      kept =
          bestFirst(totals).stream()
              .limit(width)
              .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
      var survivors = kept.keySet();
      next.keySet().removeIf(end -> !survivors.contains(end.prefix));
      endings = next;
    }
    assertRanking(Ctc.beamSearch(f.logits, f.lengths, width, f.options()).get(0), kept);
  }

  @Property(tries = 300, seed = "4", edgeCases = EdgeCasesMode.NONE)
  void alignmentIsTheLikeliestPathOfTheLabels(
      @ForAll long seed,
      @ForAll @IntRange(max = 6) int count,
      @ForAll @IntRange(min = 2, max = 3) int classes,
      @ForAll @IntRange(max = 4) int length) {
    Frames f = Frames.random(seed, count, classes);
    int[] labels =
        new SplittableRandom(~seed)
            .ints(length, 1, classes)
            .map(c -> (c + f.blank) % classes)
            .toArray();
    Ctc.Alignment found =
        Ctc.align(f.logits, ints(labels).unsqueeze(0), f.lengths, ints(length), f.options()).get(0);
    var best =
        bestFirst(f.paths()).stream()
            .filter(path -> f.collapse(path.getKey()).equals(list(labels)))
            .findFirst();
    assertThat(found.isAligned()).isEqualTo(best.isPresent());
    if (best.isPresent()) {
      assertThat(list(found.path())).isEqualTo(best.get().getKey());
      assertThat(found.logProbability()).isCloseTo(Math.log(best.get().getValue()), within(1e-10));
      int[] painted = new int[count];
      Arrays.fill(painted, f.blank);
      for (int i = 0; i < length; i++) {
        Arrays.fill(painted, found.firstFrames()[i], found.lastFrames()[i] + 1, labels[i]);
      }
      assertThat(painted).isEqualTo(found.path());
      assertThat(found.firstFrames()).isSorted().doesNotHaveDuplicates();
    }
  }

  @Test
  void anUnalignableSampleSaysWhyAndSparesTheOthers() {
    NDArray logits = NDArray.zeros(3, 3, 2);
    logits.select(1, 2).select(1, 1).fill(Double.NEGATIVE_INFINITY);
    List<Ctc.Alignment> found = Ctc.align(logits, NDArray.ones(3, 2), ints(2, 3, 3), ints(2, 2, 1));
    assertThat(found).extracting(Ctc.Alignment::isAligned).containsExactly(false, true, false);
    assertThat(found.get(0).logProbability()).isEqualTo(Double.NEGATIVE_INFINITY);
    assertThatThrownBy(found.get(0)::path)
        .isInstanceOf(CortadoException.class)
        .hasMessageContainingAll("sample 0", "need 3 frames and it has 2");
    assertThat(found.get(1).path()).containsExactly(1, 0, 1);
    assertThatThrownBy(found.get(2)::firstFrames).hasMessageContainingAll("sample 2", "-inf");
  }

  @Test
  void aBlankSeparatesRepeatsInEveryType() {
    NDArray frames = NDArray.of(new float[] {0, 9, 0, 0, 9, 0, 9, 0, 0, 0, 9, 0}, 4, 1, 3);
    for (DType type : List.of(DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32, DType.FLOAT64)) {
      NDArray logits = NDArray.concat(List.of(frames, frames), 1).to(type);
      assertThat(Ctc.greedy(logits, ints(4, 2))).containsExactly(new int[] {1, 1}, new int[] {1});
      assertThat(Ctc.beamSearch(logits, ints(4, 2), 4))
          .extracting(hypotheses -> list(hypotheses.getFirst().labels()))
          .containsExactly(List.of(1, 1), List.of(1));
    }
  }

  @Test
  void theBeamAddsUpPathsWhereGreedyDoesNot() {
    NDArray logits = NDArray.of(new double[] {0.6, 0.4, 0.6, 0.4}, 2, 1, 2).log();
    for (int shift : new int[] {0, 5}) {
      assertRanking(
          Ctc.beamSearch(logits.add(shift), ints(2), 2).get(0),
          Map.of(List.of(1), 0.64, List.of(), 0.36));
      assertThat(Ctc.greedy(logits.add(shift), ints(2)).get(0)).isEmpty();
    }
  }

  @Test
  void impossibleLabelsAreLeftOut() {
    NDArray logits = NDArray.of(new double[] {0, 1, 0, 0.25, 0, 0.75}, 2, 1, 3).log();
    assertRanking(
        Ctc.beamSearch(logits, ints(2), 9).get(0), Map.of(List.of(1, 2), 0.75, List.of(1), 0.25));
  }

  @Test
  void aLongSequenceDoesNotUnderflow() {
    float[] values = new float[3 * 20_000];
    int[] labels = new int[20_000];
    for (int t = 0; t < labels.length; t++) {
      labels[t] = 1 + t % 2;
      values[3 * t + labels[t]] = 3;
    }
    NDArray logits = NDArray.of(values, labels.length, 1, 3);
    double perFrame = 3 - Math.log(Math.exp(3) + 2);
    Ctc.Hypothesis best = Ctc.beamSearch(logits, ints(labels.length), 1).get(0).get(0);
    assertThat(best.labels()).isEqualTo(labels);
    assertThat(best.logProbability()).isCloseTo(labels.length * perFrame, within(1e-6));
    Ctc.Alignment aligned =
        Ctc.align(logits, ints(labels).unsqueeze(0), ints(1100), ints(1100)).get(0);
    assertThat(aligned.logProbability()).isCloseTo(1100 * perFrame, within(1e-6));
  }

  @Test
  void emptyBatchesAndSamplesDecodeToNothing() {
    assertThat(Ctc.greedy(NDArray.zeros(2, 0, 3), ints())).isEmpty();
    assertThat(Ctc.beamSearch(NDArray.zeros(2, 0, 3), ints(), 2)).isEmpty();
    assertThat(Ctc.align(NDArray.zeros(2, 0, 3), NDArray.zeros(0, 1), ints(), ints())).isEmpty();
    assertThat(Ctc.greedy(NDArray.zeros(0, 1, 3), ints(0)).get(0)).isEmpty();
    assertRanking(
        Ctc.beamSearch(NDArray.zeros(0, 1, 3), ints(0), 2).get(0), Map.of(List.of(), 1.0));
  }

  @Test
  void badInputIsNamed() {
    NDArray logits = NDArray.zeros(2, 1, 3);
    assertThatThrownBy(() -> Ctc.beamSearch(logits, ints(2), 0))
        .isInstanceOf(CortadoException.class)
        .hasMessage("Ctc.beamSearch: the width is 0; expected 1 or more");
    assertThatThrownBy(() -> Ctc.greedy(logits, ints(3)))
        .hasMessageStartingWith("Ctc.greedy: the length of sample 0 is 3; expected 0 to 2");
    assertThatThrownBy(() -> Ctc.greedy(logits, null)).hasMessageContaining("lengths is null");
    assertThatThrownBy(() -> Ctc.align(logits, ints(0).unsqueeze(0), ints(2), ints(1)))
        .hasMessageContainingAll("Ctc.align: label 0 of sample 0 is 0", "other than the blank");
    for (double bad :
        new double[] {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY}) {
      logits.get(1).fill(bad);
      assertThatThrownBy(() -> Ctc.beamSearch(logits, ints(2), 2))
          .hasMessageStartingWith("Ctc.beamSearch: sample 0: frame 1 holds");
    }
  }
}
