package dev.cortado.nn;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Memory;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.ops.Attention;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.KeyValueCache;
import dev.cortado.ops.Rng;
import dev.cortado.ops.Rotary;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Decoding step by step gives the rows of one causal pass over the whole sequence. */
class CachedAttentionTest {
  private MultiHeadAttention layer;
  private NDArray x;
  private NDArray whole;

  @BeforeEach
  void attendToTheWholeSequence() {
    Rng.seed(1);
    layer =
        MultiHeadAttention.builder(16, 4)
            .keyValueHeads(2)
            .rotary(Rotary.halfSplit(Rotary.frequencies(4, 10)))
            .batchMajor(true)
            .build();
    x = Rng.normal(2, 9, 16);
    whole = layer.forward(x, AttentionMask.causal());
  }

  @Test
  void anOffsetPlacesTheQueriesAmongTheKeys() {
    NDArray last = x.slice(1, 7, 9);
    assertClose(layer.forward(last, x, x, AttentionMask.causal(7)), whole.slice(1, 7, 9));
    AttentionMask both = AttentionMask.causal(8).and(AttentionMask.causal(NDArray.scalar(7)));
    assertClose(layer.forward(last, x, x, both), whole.slice(1, 7, 9));
    AttentionMask negative = AttentionMask.causal(NDArray.scalar(-1));
    assertThatThrownBy(() -> Attention.scaledDotProduct(last, x, x, negative))
        .hasMessageContaining("offset is negative");
  }

  @Test
  void withoutAnOffsetFewerQueriesAreTheFirstWithOneWarning() {
    Graph first =
        Graph.compile(in -> List.of(layer.forward(in.getFirst(), x, x, AttentionMask.causal())));
    var log = new ByteArrayOutputStream();
    PrintStream original = System.err;
    System.setErr(new PrintStream(log, true, UTF_8));
    try {
      for (int count : new int[] {2, 2, 3}) {
        assertClose(first.call(x.slice(1, 0, count)).getFirst(), whole.slice(1, 0, count));
      }
    } finally {
      System.setErr(original);
    }
    assertThat(log.toString(UTF_8))
        .containsOnlyOnce("causal() got")
        .contains("2 queries and 9 keys", "causal(7)");
    assertThat(first.captureCount()).isEqualTo(2);
  }

  @Test
  void stepsOfAnyLengthSurviveGrowthAndTruncation() {
    KeyValueCache cache = layer.newCache(2, 5);
    assertClose(layer.decode(x.slice(1, 0, 3), cache), whole.slice(1, 0, 3));
    var _ = layer.decode(Rng.normal(2, 2, 16), cache);
    cache.truncate(3);
    assertClose(layer.decode(x.slice(1, 3, 4), cache), whole.slice(1, 3, 4));
    KeyValueCache larger = cache.withCapacity(200);
    assertClose(layer.decode(x.slice(1, 4, 9), larger), whole.slice(1, 4, 9));
    assertThat(List.of(cache.length(), larger.length())).containsExactly(4L, 9L);
  }

  @Test
  void aMaskHidesPaddingOnTheLeft() {
    KeyValueCache cache = layer.newCache(2, 12);
    NDArray padded = NDArray.concat(List.of(Rng.normal(2, 2, 16).div(0), x), 1);
    AttentionMask mask = AttentionMask.of(NDArray.arange(12).ge(2));
    var _ = layer.decode(padded.slice(1, 0, 10), cache, mask);
    assertClose(layer.decode(padded.slice(1, 10, 11), cache, mask), whole.slice(1, 8, 9));
  }

  @Test
  void aRefusedStepLeavesTheCacheAsItWas() {
    KeyValueCache cache = layer.newCache(2, 4);
    NDArray next = x.slice(1, 3, 4);
    var _ = layer.decode(x.slice(1, 0, 3), cache);
    assertThatThrownBy(() -> layer.decode(x.slice(1, 3, 5), cache))
        .hasMessageContaining("no room for 2 more of its 4 positions");
    assertThatThrownBy(() -> layer.decode(next.div(0), cache, AttentionMask.of(NDArray.zeros(3))))
        .hasMessageContaining("the shape of the mask");
    assertThatThrownBy(() -> layer.decode(next.slice(0, 0, 1), cache))
        .hasMessageContaining("(2, 2, L, 4)");
    try (var _ = Autograd.record()) {
      assertThatThrownBy(() -> layer.decode(next, cache)).hasMessageContaining("Autograd.pause()");
    }
    assertClose(layer.decode(next, cache), whole.slice(1, 3, 4));
  }

  @Test
  void oneCaptureServesEveryPosition() {
    KeyValueCache cache = layer.newCache(2, 9);
    Graph step = Graph.compile(in -> List.of(layer.decode(in.getFirst(), cache)));
    for (int i = 0; i < 9; i++) {
      assertClose(step.call(x.slice(1, i, i + 1).copy()).getFirst(), whole.slice(1, i, i + 1));
    }
    assertThatThrownBy(() -> step.call(x.slice(1, 0, 1).copy())).hasMessageContaining("no room");
    assertThat(cache.length()).isEqualTo(9);
    assertThat(step.captureCount()).isOne();
  }

  @Test
  void oneCaptureServesEveryCacheThatIsAnInput() {
    Graph step =
        Graph.compile(
            in -> List.of(layer.decode(in.getLast(), KeyValueCache.of(in.subList(0, 3)))));
    List<KeyValueCache> caches = List.of(layer.newCache(2, 9), layer.newCache(2, 9));
    for (int i = 0; i < 9; i++) {
      for (KeyValueCache cache : caches) {
        List<NDArray> inputs = new ArrayList<>(cache.arrays());
        inputs.add(x.slice(1, i, i + 1).copy());
        assertClose(step.call(inputs).getFirst(), whole.slice(1, i, i + 1));
      }
    }
    assertThat(step.captureCount()).isOne();
  }

  /** A copy of the cache, or scratch memory for all its keys, would take 4 MiB. */
  @Test
  void aStepTouchesOnlyTheFilledPart() {
    try (var _ = Scope.open()) {
      var cache = KeyValueCache.allocate(Shape.of(1, 1, 1 << 16, 16), DType.FLOAT32, Device.cpu());
      NDArray key = Rng.normal(1, 1, 2, 16);
      Memory memory = Memory.of(Device.cpu());
      long before = memory.liveBytes();
      memory.resetPeakBytes();
      var _ = cache.attend(Rng.normal(1, 4, 2, 16), key, key);
      assertThat(memory.peakBytes() - before).isLessThan(1 << 20);
    }
  }

  private static void assertClose(NDArray actual, NDArray expected) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    assertThat(actual.sub(expected).abs().max().item()).isLessThan(1e-5);
  }
}
