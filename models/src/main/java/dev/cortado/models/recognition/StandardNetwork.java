package dev.cortado.models.recognition;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import java.util.List;
import java.util.Map;

/** A network that {@link CtcNetworks#rebuild} can make again from a saved model's metadata. */
abstract class StandardNetwork extends CtcNetwork {
  private final int inputSize;

  StandardNetwork(int classes, int stride, int inputSize) {
    super(classes, stride);
    this.inputSize = inputSize;
  }

  /** Returns the metadata that {@link CtcNetworks#rebuild} reads, besides the classes and size. */
  abstract Map<String, String> settings();

  /** Returns the size of a step of the features. */
  final int inputSize() {
    return inputSize;
  }

  /** Frame stacking: reshapes (steps, N, size) to (frames, N, stride * size), padded with zeros. */
  final NDArray stacked(NDArray features) {
    Arguments.notNull("CtcNetwork", "features", features);
    Arguments.require(
        features.rank() == 3 && features.size(2) == inputSize,
        "CtcNetwork",
        "the features' shape",
        features.shape(),
        "(steps, N, " + inputSize + ")");
    long count = features.size(1);
    long frames = Math.ceilDiv(features.size(0), stride());
    long missing = frames * stride() - features.size(0);
    DType dtype = features.dtype();
    NDArray zeros = NDArray.zeros(Shape.of(missing, count, inputSize), dtype).to(features.device());
    return (missing == 0 ? features : NDArray.concat(List.of(features, zeros), 0))
        .reshape(frames, stride(), count, inputSize)
        .permute(0, 2, 1, 3)
        .reshape(frames, count, (long) stride() * inputSize);
  }
}
