package dev.cortado.models.internal.whisper;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.graph.Graph;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.whisper.Whisper.Decoded;
import dev.cortado.models.internal.whisper.Whisper.Memory;
import dev.cortado.ops.KeyValueCache;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Runs the decoder token by token. The compiled step takes the sound's keys and values and the
 * caches as inputs, so all threads and windows share its captures: one for each beam width. It also
 * gives the queries of the alignment heads, so that word times need no second pass.
 */
final class WhisperStepper {
  private static final int ARRAYS_PER_BLOCK = 5;

  /** A head whose attention follows the sound. */
  private record Head(int layer, int index) {}

  /**
   * What the decoder expects after one sequence.
   *
   * @param logSum the logits' log-sum-exp, before any is changed
   * @param queries those of the alignment heads, one after another
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  record Next(float[] logits, double logSum, float[] queries) {
    double logProbability(int id) {
      return logits[id] - logSum;
    }
  }

  private final Whisper network;
  private final List<Head> heads;
  private final boolean knowsItsHeads;
  private final Graph step;

  WhisperStepper(Whisper network, Config generation) {
    this.network = network;
    WhisperSizes sizes = network.sizes();
    List<Head> all = new ArrayList<>();
    for (int i = 0; i < sizes.decoderLayers() * sizes.decoderHeads(); i++) {
      all.add(new Head(i / sizes.decoderHeads(), i % sizes.decoderHeads()));
    }
    List<Head> listed = listedHeads(generation);
    // Distilled models may list their teacher's heads. The later half of the layers serves too.
    knowsItsHeads = !listed.isEmpty() && all.containsAll(listed);
    heads =
        knowsItsHeads
            ? listed
            : all.stream().filter(head -> head.layer >= sizes.decoderLayers() / 2).toList();
    // The network's Java state is final, but for parameters and adapters, which guard themselves.
    step = Graph.compile(this::step).assumingConstantState();
  }

  private static List<Head> listedHeads(Config generation) {
    List<Head> listed = new ArrayList<>();
    for (Object item : generation.list("alignment_heads")) {
      if (!(item instanceof List<?> pair
          && pair.size() == 2
          && pair.get(0) instanceof Integer layer
          && pair.get(1) instanceof Integer index)) {
        throw generation.invalid("alignment_heads", "pairs of a layer and a head");
      }
      listed.add(new Head(layer, index));
    }
    return List.copyOf(listed);
  }

  /** Tells whether the files name the alignment heads. */
  boolean knowsItsHeads() {
    return knowsItsHeads;
  }

  private List<NDArray> step(List<NDArray> inputs) {
    List<Memory> memories = new ArrayList<>();
    List<KeyValueCache> caches = new ArrayList<>();
    for (int i = 1; i < inputs.size(); i += ARRAYS_PER_BLOCK) {
      memories.add(new Memory(inputs.get(i), inputs.get(i + 1)));
      caches.add(KeyValueCache.of(inputs.subList(i + 2, i + ARRAYS_PER_BLOCK)));
    }
    Decoded decoded = network.decode(inputs.getFirst(), memories, caches);
    NDArray logits = network.logits(decoded.vectors().select(1, -1)).to(DType.FLOAT32);
    return List.of(logits, logits.logSumExp(1), queries(decoded).select(1, -1));
  }

  /** Returns float32 (N, L, heads * E). */
  private NDArray queries(Decoded decoded) {
    long size = network.sizes().headSize();
    List<NDArray> parts = new ArrayList<>();
    for (Head head : heads) {
      parts.add(
          decoded.queries().get(head.layer).slice(2, head.index * size, (head.index + 1) * size));
    }
    return NDArray.concat(parts, 2).to(DType.FLOAT32);
  }

  /**
   * Encodes a window's features (frames, bands), for some sequences. It lives in the open scope.
   *
   * @param varying how many frames come before those of the padding, which are all equal
   */
  Window start(NDArray features, int varying, int rows) {
    return new Window(network.encode(features.to(network.device()).unsqueeze(0), varying), rows);
  }

  /** One window of sound, and the tokens that have been read for it. */
  final class Window {
    private final List<Memory> memories;
    private final List<KeyValueCache> caches;
    private final int rows;
    private int length;

    private Window(List<Memory> memories, int rows) {
      this.memories = memories;
      this.rows = rows;
      caches = network.newCaches(rows);
    }

    int rows() {
      return rows;
    }

    /** Returns how many more tokens can be read. */
    int room() {
      return network.sizes().context() - length;
    }

    /** Appends the same tokens to every sequence. */
    Next appendToAll(int... ids) {
      int[] repeated =
          IntStream.range(0, rows * ids.length).map(i -> ids[i % ids.length]).toArray();
      return read(repeated).getFirst();
    }

    /** Makes sequence i that of {@code parents[i]}, followed by {@code ids[i]}. */
    List<Next> append(int[] parents, int[] ids) {
      try (var _ = Scope.open()) {
        if (IntStream.range(0, rows).anyMatch(row -> parents[row] != row)) {
          NDArray order = NDArray.of(parents).to(network.device());
          for (KeyValueCache cache : caches) {
            for (NDArray array : cache.arrays().subList(0, 2)) {
              NDArray filled = array.slice(2, 0, length);
              filled.assign(filled.take(0, order));
            }
          }
        }
      }
      return read(ids);
    }

    private List<Next> read(int[] ids) {
      try (var _ = Scope.open()) {
        List<NDArray> inputs = new ArrayList<>();
        inputs.add(NDArray.of(ids, rows, ids.length / rows).to(network.device()));
        for (int i = 0; i < caches.size(); i++) {
          inputs.addAll(List.of(memories.get(i).keys(), memories.get(i).values()));
          inputs.addAll(caches.get(i).arrays());
        }
        List<NDArray> outputs = ids.length == rows ? step.call(inputs) : step(inputs);
        length += ids.length / rows;
        float[] logSums = finite(outputs.get(1).toFloatArray());
        List<Next> next = new ArrayList<>();
        for (int row = 0; row < rows; row++) {
          next.add(
              new Next(
                  outputs.get(0).get(row).toFloatArray(),
                  logSums[row],
                  outputs.get(2).get(row).toFloatArray()));
        }
        return next;
      }
    }

    /** Reads a known text in one pass. The first {@code skipped} tokens are not predicted. */
    List<Token> force(int[] ids, int skipped) {
      try (var _ = Scope.open()) {
        NDArray all = NDArray.of(ids, 1, ids.length).to(network.device());
        Decoded decoded = network.decode(all.slice(1, 0, -1), memories, null);
        NDArray logits =
            network
                .logits(decoded.vectors().get(0).slice(0, skipped - 1, ids.length))
                .to(DType.FLOAT32);
        NDArray chosen = logits.gather(1, all.transpose().slice(0, skipped, ids.length)).squeeze(1);
        float[] scores = finite(chosen.sub(logits.logSumExp(1)).toFloatArray());
        NDArray queries = queries(decoded).get(0);
        return IntStream.range(skipped, ids.length)
            .mapToObj(
                i -> new Token(ids[i], scores[i - skipped], queries.get(i - 1).toFloatArray()))
            .toList();
      }
    }

    /** Passes each alignment head's attention scores (tokens, frames) to a function, in a scope. */
    void forEachHead(List<Token> tokens, int frames, Consumer<NDArray> scores) {
      int size = network.sizes().headSize();
      for (int h = 0; h < heads.size(); h++) {
        try (var _ = Scope.open()) {
          float[] queries = new float[tokens.size() * size];
          for (int i = 0; i < tokens.size(); i++) {
            System.arraycopy(tokens.get(i).queries(), h * size, queries, i * size, size);
          }
          NDArray keys =
              memories
                  .get(heads.get(h).layer)
                  .keys()
                  .get(0, heads.get(h).index)
                  .slice(0, 0, frames);
          NDArray scaled =
              NDArray.of(queries, tokens.size(), size).to(keys.device()).div(Math.sqrt(size));
          scores.accept(scaled.matmul(keys.to(DType.FLOAT32).transpose()));
        }
      }
    }
  }

  private static float[] finite(float[] values) {
    for (float value : values) {
      if (!Float.isFinite(value)) {
        throw new CortadoException(
            "SpeechRecognizer: the network's logits are not finite; check its weights, or load it in float32");
      }
    }
    return values;
  }
}
