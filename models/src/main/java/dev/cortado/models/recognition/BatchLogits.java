package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.nn.data.Padded;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * A network's output for a padded batch.
 *
 * @param logits (frames, N, classes)
 * @param frames of each sequence: int64 (N), on the CPU
 */
record BatchLogits(NDArray logits, NDArray frames) {
  static BatchLogits of(CtcNetwork network, Padded features) {
    NDArray frames = network.frameCounts(features.lengths());
    long longest = Arrays.stream(frames.toLongArray()).max().orElse(0);
    UnaryOperator<NDArray> forward = values -> network.forward(values, features.lengths());
    return new BatchLogits(run(network, features.values(), longest, forward), frames);
  }

  /** Runs a network, on its device and in its type, and checks the shape that it gives. */
  static NDArray run(
      CtcNetwork network, NDArray values, long longest, UnaryOperator<NDArray> forward) {
    NDArray logits = forward.apply(values.to(network.device()).to(dtype(network)));
    if (logits.rank() != 3
        || logits.size(0) != longest
        || logits.size(1) != values.size(1)
        || logits.size(2) != network.classes()) {
      throw new CortadoException(
          "%s gave the logits %s for the features %s; expected (%d, %d, %d), by its stride and frameCount"
              .formatted(
                  network.getClass().getSimpleName(),
                  logits.shape(),
                  values.shape(),
                  longest,
                  values.size(1),
                  network.classes()));
    }
    return logits;
  }

  /** Returns the type of a network's first parameter. */
  static DType dtype(CtcNetwork network) {
    return network.parameters().values().stream()
        .findFirst()
        .map(parameter -> parameter.data().dtype())
        .orElse(DType.FLOAT32);
  }

  /** Returns each sequence's logits (frames, classes), without its padding. */
  List<NDArray> sequences() {
    long[] counts = frames.toLongArray();
    return IntStream.range(0, counts.length)
        .mapToObj(i -> logits.select(1, i).slice(0, 0, counts[i]))
        .toList();
  }
}
