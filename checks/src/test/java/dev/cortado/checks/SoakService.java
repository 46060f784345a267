package dev.cortado.checks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.graph.Graph;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Rng;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** One model and one graph of it, which answer requests whose answers on one thread are known. */
final class SoakService {
  /** Odd, so that each request meets each of the four ways to call. */
  private static final int REQUESTS = 15;

  private record Answer(ByteBuffer logits, List<String> labels) {}

  private record Request(NDArray frames, NDArray lengths, Answer eager, Answer compiled) {}

  private final SoakModel model = model();
  private final Graph graph = compile(model);
  private final List<Request> requests = new ArrayList<>();
  private final AtomicLong served = new AtomicLong();

  SoakService() {
    // A twin gives the answers, so that the threads also race to make the first calls and captures.
    SoakModel twin = model();
    Graph twinGraph = compile(twin);
    for (int i = 0; i < REQUESTS; i++) {
      long steps = 10 + 6L * i;
      int batch = 1 + i % 8;
      NDArray frames = Rng.normal(steps, batch, SoakModel.FEATURES);
      NDArray lengths = Rng.integer(Shape.of(batch), 1, steps + 1, DType.INT64);
      Answer eager = answer(twin.forward(frames, lengths), lengths);
      Answer compiled = answer(twinGraph.call(frames, lengths).getFirst(), lengths);
      requests.add(new Request(frames, lengths, eager, compiled));
    }
  }

  long served() {
    return served.get();
  }

  /** Answers the next request, eagerly or compiled, with a scope or without. */
  void serveAndCheck() {
    long number = served.getAndIncrement();
    Request request = requests.get((int) (number % REQUESTS));
    boolean compiled = number % 2 == 1;
    try (var _ = number % 4 < 2 ? Scope.open() : null) {
      NDArray logits =
          compiled
              ? graph.call(request.frames, request.lengths).getFirst()
              : model.forward(request.frames, request.lengths);
      assertThat(answer(logits, request.lengths))
          .as("answer %d", number)
          .isEqualTo(compiled ? request.compiled : request.eager);
    }
  }

  private static SoakModel model() {
    Rng.seed(1);
    return new SoakModel();
  }

  private static Graph compile(SoakModel model) {
    return Graph.compile(in -> List.of(model.forward(in.get(0), in.get(1))));
  }

  private static Answer answer(NDArray logits, NDArray lengths) {
    List<String> labels = Ctc.greedy(logits, lengths).stream().map(Arrays::toString).toList();
    return new Answer(logits.toByteBuffer(), labels);
  }
}
