package dev.cortado.models.internal.generation;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.models.internal.decoders.LanguageNetwork;
import dev.cortado.ops.Autocast;
import dev.cortado.ops.KeyValueCache;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Runs a network token by token. The compiled step takes the caches as inputs, so all threads and
 * sequences share its captures: one for each capacity.
 */
public final class Stepper {
  private static final int MIN_CAPACITY = 256;

  /** A prompt is read this many tokens at a time, which bounds the memory of its activations. */
  private static final int CHUNK = 256;

  private static final int ARRAYS_PER_CACHE = 3;

  private final LanguageNetwork network;
  private final Graph step;

  public Stepper(LanguageNetwork network) {
    this.network = network;
    // The network's Java state is final, but for parameters and adapters, which guard themselves.
    step = Graph.compile(this::step).assumingConstantState();
  }

  private List<NDArray> step(List<NDArray> inputs) {
    List<KeyValueCache> caches = new ArrayList<>();
    for (int i = 1; i < inputs.size(); i += ARRAYS_PER_CACHE) {
      caches.add(KeyValueCache.of(inputs.subList(i, i + ARRAYS_PER_CACHE)));
    }
    return withBest(network.logits(network.read(inputs.getFirst(), caches)));
  }

  /** Returns the logits and the most likely token, which is -1 if its logit is not finite. */
  private static List<NDArray> withBest(NDArray logits) {
    return List.of(logits, logits.argmax().maskedFill(logits.max().isFinite().not(), -1));
  }

  public long captureCount() {
    return step.captureCount();
  }

  /** Starts an empty sequence, for one thread, with room for the tokens that it expects. */
  public Sequence start(int prompt, int completion) {
    // A completion often ends long before its limit.
    return new Sequence(prompt + Math.min(completion, MIN_CAPACITY));
  }

  /** The caches of one sequence. No scope or mode stays open between its calls. */
  public final class Sequence implements AutoCloseable {
    private final List<KeyValueCache> caches = new ArrayList<>();
    private final int expected;
    private int length;

    private Sequence(int expected) {
      this.expected = expected;
    }

    /** Appends one or more tokens, and returns the logits of the next. */
    public float[] append(int... ids) {
      return append(ids, Sequence::logitsOf);
    }

    /**
     * Appends one or more tokens, and returns the most likely next. Only that leaves the device.
     */
    public int appendGreedily(int... ids) {
      return append(
          ids,
          results -> {
            int best = (int) results.getLast().toLongArray()[0];
            return best >= 0 ? best : Sampling.best(logitsOf(results));
          });
    }

    private <T> T append(int[] ids, Function<List<NDArray>, T> reader) {
      try (var _ = Scope.open();
          var _ = Autograd.pause();
          var _ = Autograd.training(false);
          var _ = Autocast.off()) {
        reserve(Math.max(expected, length + ids.length));
        length += ids.length;
        NDArray tokens = NDArray.of(ids, 1, ids.length).to(network.device());
        return reader.apply(ids.length == 1 ? replay(tokens) : withBest(prefill(tokens)));
      }
    }

    private static float[] logitsOf(List<NDArray> results) {
      return results.getFirst().to(DType.FLOAT32).toFloatArray();
    }

    private List<NDArray> replay(NDArray token) {
      List<NDArray> inputs = new ArrayList<>(List.of(token));
      caches.forEach(cache -> inputs.addAll(cache.arrays()));
      return step.call(inputs);
    }

    private NDArray prefill(NDArray tokens) {
      List<NDArray> chunks = tokens.split(1, CHUNK);
      for (NDArray chunk : chunks.subList(0, chunks.size() - 1)) {
        network.read(chunk, caches).release();
      }
      return network.logits(network.read(chunks.getLast(), caches));
    }

    /** Capacities are powers of two, so copying takes linear time and captures are few. */
    private void reserve(int needed) {
      if (!caches.isEmpty() && needed <= caches.getFirst().capacity()) {
        return;
      }
      int capacity =
          (int)
              Math.min(
                  Math.max(MIN_CAPACITY, 2 * Long.highestOneBit(needed - 1L)), network.context());
      if (caches.isEmpty()) {
        network.newCaches(capacity).forEach(cache -> caches.add(kept(cache)));
        return;
      }
      caches.replaceAll(
          old -> {
            KeyValueCache grown = kept(old.withCapacity(capacity));
            old.arrays().forEach(NDArray::release);
            return grown;
          });
    }

    private static KeyValueCache kept(KeyValueCache cache) {
      cache.arrays().forEach(NDArray::leaveScopes);
      return cache;
    }

    @Override
    public void close() {
      caches.forEach(cache -> cache.arrays().forEach(NDArray::release));
    }
  }
}
