package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.nn.Activation;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.Pool;
import dev.cortado.nn.Sequential;
import java.util.Map;
import java.util.function.BinaryOperator;

/** A bidirectional LSTM over frames of four pixel columns, after convolutions or a linear layer. */
final class LineLstm extends StandardNetwork {
  static final int STACK = 4;
  private static final int HIDDEN = 128;

  private final boolean convolutional;
  private final BinaryOperator<NDArray> frontEnd;
  private final Lstm lstm;
  private final Dropout dropout;
  private final Linear head;

  LineLstm(int classes, int height, boolean convolutional) {
    super(classes, STACK, height);
    this.convolutional = convolutional;
    if (convolutional) {
      frontEnd = child("strokes", new Convolutions())::forward;
    } else {
      Linear dense = child("strokes", new Linear((long) STACK * height, HIDDEN));
      frontEnd = (frames, _) -> dense.forward(frames).relu();
    }
    int inputs = convolutional ? Convolutions.CHANNELS * (height / 4) : HIDDEN;
    lstm = child("lstm", Lstm.builder(inputs, HIDDEN).bidirectional(true).build());
    dropout = child("dropout", new Dropout(convolutional ? 0.3 : 0.25));
    head = child("head", new Linear(2 * HIDDEN, classes));
  }

  @Override
  public NDArray forward(NDArray features, NDArray lengths) {
    NDArray counts = frameCounts(lengths);
    NDArray x = dropout.forward(frontEnd.apply(stacked(features), counts));
    return head.forward(dropout.forward(lstm.forward(x, counts).output()));
  }

  @Override
  Map<String, String> settings() {
    return Map.of("stack", Integer.toString(STACK), "convolutions", convolutional ? "1" : "0");
  }

  /** Two blocks that each halve the width and the height, so that each frame becomes one column. */
  private static final class Convolutions extends Layer {
    static final int CHANNELS = 32;

    private final Sequential first = child("first", block(1, CHANNELS / 2));
    private final Sequential second = child("second", block(CHANNELS / 2, CHANNELS));

    /** Maps frames (T, N, STACK * height) to (T, N, CHANNELS * height / 4). */
    NDArray forward(NDArray frames, NDArray lengths) {
      long count = frames.size(1);
      long height = frames.size(2) / STACK;
      NDArray x = first.forward(frames.permute(1, 0, 2).reshape(count, 1, -1, height));
      // Zero the padding, so that a line's output does not depend on the others in its batch.
      NDArray inLine =
          NDArray.arange(x.size(2)).reshape(-1, 1).lt(lengths.mul(2).reshape(count, 1, 1, 1));
      x = second.forward(x.mul(inLine.to(x.device()).to(x.dtype())));
      return x.permute(2, 0, 3, 1).reshape(frames.size(0), count, -1);
    }

    private static Sequential block(int inputs, int outputs) {
      return new Sequential(
          Conv.builder(inputs, outputs, 3, 3).padding(1).bias(false).build(),
          new BatchNorm(outputs),
          Activation.relu(),
          Pool.max(2));
    }
  }
}
