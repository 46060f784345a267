package dev.cortado.tools.bench;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.graph.Graph;
import dev.cortado.models.Quantization;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.ops.Activations;
import dev.cortado.ops.Functional;
import dev.cortado.ops.KeyValueCache;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** GPT-2 small, with random weights: a prompt of 8 tokens, and then 64 greedy ones. */
final class Gpt2Decoding extends Layer {
  private static final int PROMPT = 8;
  private static final int CAPACITY = 256;

  private final Embedding tokens;
  private final Embedding positions;
  private final LayerList<Block> blocks;
  private final LayerNorm norm;
  private final List<KeyValueCache> caches;

  private Gpt2Decoding(BenchConfig config, DType type) {
    int width = config.size(768);
    int heads = config.size(12);
    tokens = child("tokens", new Embedding(config.size(50_257), width));
    positions = child("positions", new Embedding(1024, width));
    blocks = child("blocks", LayerList.of(config.size(12), _ -> new Block(width, heads)));
    norm = child("norm", LayerNorm.builder(width).build());
    Shape shape = Shape.of(1, heads, CAPACITY, width / heads);
    caches =
        Stream.generate(() -> KeyValueCache.allocate(shape, type, config.device()))
            .limit(blocks.size())
            .toList();
  }

  static DoubleSupplier setUp(BenchConfig config) {
    return setUp(config, DType.FLOAT32, null);
  }

  static DoubleSupplier setUp(BenchConfig config, DType type, @Nullable Quantization quantization) {
    Gpt2Decoding model = new Gpt2Decoding(config, type);
    model.to(type);
    if (quantization != null) {
      quantization.apply(model);
    }
    model.to(config.device());
    NDArray prompt = config.classes(0, config.size(50_257), 1, PROMPT);
    Graph step = Graph.compile(in -> List.of(model.next(in.getFirst()))).assumingConstantState();
    return () -> {
      model.caches.forEach(cache -> cache.truncate(0));
      NDArray ids = prompt;
      double sum = 0;
      for (int i = 0; i < config.size(64); i++) {
        NDArray next = step.call(ids).getFirst();
        // A generator reads each token, to see whether to stop.
        sum += next.item();
        if (i > 0) {
          ids.release();
        }
        ids = next;
      }
      return sum;
    };
  }

  private NDArray next(NDArray ids) {
    NDArray at = caches.getFirst().nextPositions(ids.size(1));
    NDArray x = tokens.forward(ids).add(positions.forward(at));
    for (int i = 0; i < blocks.size(); i++) {
      x = blocks.get(i).forward(x, caches.get(i));
    }
    NDArray last = norm.forward(x.select(1, -1));
    return Functional.linear(last, tokens.weight().data()).argmax(1).reshape(1, 1);
  }

  private static final class Block extends Layer {
    private final int heads;
    private final Sequential queryKeyValue;
    private final Linear output;
    private final Sequential feedForward;

    Block(int width, int heads) {
      this.heads = heads;
      queryKeyValue =
          child(
              "queryKeyValue",
              new Sequential(LayerNorm.builder(width).build(), new Linear(width, 3L * width)));
      output = child("output", new Linear(width, width));
      feedForward =
          child(
              "feedForward",
              new Sequential(
                  LayerNorm.builder(width).build(),
                  new Linear(width, 4L * width),
                  UnaryLayer.of(Activations::geluTanh),
                  new Linear(4L * width, width)));
    }

    NDArray forward(NDArray x, KeyValueCache cache) {
      NDArray split = queryKeyValue.forward(x).unflatten(2, 3L * heads, x.size(2) / heads);
      List<NDArray> in = split.transpose(1, 2).chunk(1, 3);
      NDArray attended = cache.attend(in.get(0), in.get(1), in.get(2));
      NDArray h = x.add(output.forward(attended.transpose(1, 2).flatten(2)));
      return h.add(feedForward.forward(h));
    }
  }
}
