package dev.cortado.ops.internal;

import static dev.cortado.ops.internal.attention.AttentionOperator.ATTENTION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.CortadoException;
import dev.cortado.Cpu;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Rng;
import dev.cortado.ops.internal.attention.AttentionOperator.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** The attention kernel against its composite. */
class AttentionKernelTest {
  /** On and beside the sizes of vectors and blocks. */
  private static final int[] LENGTHS = {1, 2, 15, 17, 96, 97, 192, 199};

  private static final int[] WIDTHS = {1, 3, 16, 17, 70};

  @Property(tries = 30, seed = "1", edgeCases = EdgeCasesMode.NONE)
  void matchesItsComposite(@ForAll long seed) {
    SplittableRandom random = new SplittableRandom(seed);
    Rng.seed(seed);
    int heads = random.nextInt(1, 3);
    int queries = pick(random, LENGTHS);
    int keys = pick(random, LENGTHS);
    int width = pick(random, WIDTHS);
    try (var _ = Scope.open()) {
      List<NDArray> in = new ArrayList<>();
      in.add(Rng.normal(heads, queries, width));
      in.add(Rng.normal(random.nextInt(heads) + 1, keys, width));
      in.add(Rng.normal(heads, keys, pick(random, WIDTHS)));
      int kind = random.nextInt(5);
      switch (kind) {
        case 1 -> in.add(Rng.uniform(queries, keys).lt(0.7));
        case 2 -> in.add(NDArray.arange(keys).ge(keys * 2 / 3));
        case 3 -> in.add(Rng.normal(heads, queries, keys).mul(3));
        case 4 -> in.add(Rng.uniform(heads, queries, 1).lt(0.7));
        default -> {}
      }
      boolean causal = random.nextInt(3) > 0;
      boolean shifted = causal && random.nextBoolean();
      if (shifted) {
        in.add(NDArray.scalar(random.nextLong(keys + 2)));
      }
      double dropout = random.nextInt(3) == 0 ? 0.3 : 0;
      if (dropout > 0) {
        in.add(NDArray.scalar(seed));
      }
      Settings settings = new Settings(kind > 0, causal, shifted, dropout, null);
      boolean interleaved = random.nextBoolean();
      KernelChecks.assertMatchesComposite(
          ATTENTION,
          settings,
          in,
          x -> interleaved && x.rank() == 3 ? x.transpose(0, 1).copy().transpose(0, 1) : x);
    }
  }

  @Test
  void headsOfOneQueryThatShareTheirKeysMatchTheComposite() {
    Rng.seed(1);
    try (var _ = Scope.open()) {
      List<NDArray> in =
          List.of(
              Rng.normal(2, 3, 1, 16),
              Rng.normal(2, 1, 140, 16),
              Rng.normal(2, 1, 140, 3),
              Rng.normal(3, 1, 140),
              NDArray.scalar(130));
      KernelChecks.assertMatchesComposite(
          ATTENTION, new Settings(true, true, true, 0, null), in, x -> x);
    }
  }

  @Test
  void aFewQueriesOnManyKeysMatchTheComposite() {
    Rng.seed(1);
    try (var _ = Scope.open()) {
      List<NDArray> in =
          List.of(
              Rng.normal(2, 3, 16),
              Rng.normal(2, 600, 16),
              Rng.normal(2, 600, 17),
              Rng.uniform(3, 600).lt(0.7),
              NDArray.scalar(511));
      KernelChecks.assertMatchesComposite(
          ATTENTION, new Settings(true, true, true, 0, null), in, x -> x);
    }
  }

  /** Each query then takes one value, whose gradient is the output's. */
  @Test
  void hugeScoresOfOneQueryGiveExactGradients() {
    Rng.seed(1);
    try (var _ = Scope.open()) {
      NDArray values = Rng.normal(8, 40, 16).requireGrad();
      try (var _ = Autograd.record()) {
        Attention.scaledDotProduct(
                Rng.normal(8, 1, 24).mul(1e9), Rng.normal(8, 40, 24), values, AttentionMask.none())
            .sum()
            .backward();
      }
      assertThat(values.grad().sum(1).toFloatArray()).containsOnly(1);
    }
  }

  @Test
  void oneLongHeadIsSharedAmongThreadsWithoutChangingABit() {
    Rng.seed(1);
    for (boolean causal : new boolean[] {false, true}) {
      try (var _ = Scope.open()) {
        List<NDArray> in =
            List.of(
                Rng.normal(200, 16),
                Rng.normal(270, 16),
                Rng.normal(270, 16),
                Rng.normal(200, 270));
        KernelChecks.assertMatchesComposite(
            ATTENTION, new Settings(true, causal, 0, null), in, x -> x);
      }
    }
  }

  /** The scores alone would take 4 MiB in the first round, and 16 MiB in the second. */
  @Test
  void bothDirectionsFitInMemoryThatIsLinearInTheLength() {
    Memory memory = Memory.of(Device.cpu());
    Settings settings = new Settings(true, true, 0, null);
    int threads = Cpu.threads();
    for (long length = 1024; length <= 2048; length *= 2) {
      try (var _ = Scope.open()) {
        NDArray x = Rng.normal(length, 16);
        List<NDArray> in = List.of(x, x, x, NDArray.arange(length).lt(length - 5));
        Cpu.setThreads(2);
        memory.trim();
        memory.setLimit(memory.reservedBytes() + 2048 * length);
        assertThat(CallResults.of(arrays -> ATTENTION.applyAll(settings, arrays), in).gradients())
            .hasSize(3)
            .allMatch(gradient -> gradient.isFinite().all().item() == 1);
        assertThatThrownBy(() -> ATTENTION.compose(settings, in.toArray(new NDArray[0])))
            .isInstanceOf(CortadoException.class)
            .hasMessageContaining("memory");
      } finally {
        memory.setLimit(Long.MAX_VALUE);
        Cpu.setThreads(threads);
      }
    }
  }

  private static int pick(SplittableRandom random, int[] sizes) {
    return sizes[random.nextInt(sizes.length)];
  }
}
