package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.nn.Activation;
import dev.cortado.nn.BatchNorm;
import dev.cortado.nn.Conv;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LayerList;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.Sequential;
import java.util.Map;

/**
 * Convolutions over time and frequency, then over time alone, then bidirectional LSTM layers, with
 * a frame for every four spectra. The first share their weights among the bands, so what they learn
 * from one voice serves a higher or lower one. Every layer that keeps its input's shape is
 * residual.
 */
final class SpeechConvLstm extends StandardNetwork {
  static final String NAME = "speech-conv-lstm";

  private static final int STRIDE = 4;
  private static final int CHANNELS = 32;
  private static final int WIDTH = 128;

  /** The number of residual layers of each of the three kinds. */
  private static final int LAYERS = 2;

  private static final double DROPOUT = 0.15;

  /** The 3 x 3 convolutions see 1 + 2 + 4 + 4 steps to either side, which is under three frames. */
  private static final int REACH = 3;

  private final Sequential subsampling =
      child("subsampling", new Sequential(convolution(1, 2), convolution(CHANNELS, 2)));
  private final LayerList<Sequential> spectral =
      child("spectral", LayerList.of(LAYERS, _ -> convolution(CHANNELS, 1)));
  private final Sequential projection;
  private final LayerList<Sequential> temporal;
  private final LayerList<Block> recurrent;
  private final LayerNorm norm;
  private final Linear head;

  SpeechConvLstm(int classes, int bands) {
    super(classes, STRIDE, bands);
    Linear linear = new Linear((long) CHANNELS * Math.ceilDiv(bands, STRIDE), WIDTH);
    projection =
        child("projection", new Sequential(linear, new LayerNorm(WIDTH), new Dropout(DROPOUT)));
    temporal = child("temporal", LayerList.of(LAYERS, _ -> convolutionOverTime()));
    recurrent = child("recurrent", LayerList.of(LAYERS, _ -> new Block()));
    norm = child("norm", new LayerNorm(WIDTH));
    head = child("head", new Linear(WIDTH, classes));
  }

  @Override
  public NDArray forward(NDArray features, NDArray lengths) {
    NDArray counts = frameCounts(lengths);
    NDArray frames = stacked(features);
    JoinedBatch joined = new JoinedBatch(frames, counts, REACH);
    NDArray x = subsampling.forward(joined.join(frames).reshape(1, 1, -1, inputSize()));
    for (Sequential layer : spectral) {
      x = x.add(layer.forward(x));
    }
    x = projection.forward(x.permute(0, 2, 3, 1).reshape(1, x.size(2), -1)).transpose(1, 2);
    // These see further than the gaps in all, so the gaps are cleared before each.
    NDArray inSequence = joined.inSequence().to(x.dtype()).to(x.device());
    for (Sequential layer : temporal) {
      x = x.add(layer.forward(x.mul(inSequence)));
    }
    x = joined.split(x.squeeze(0).transpose());
    for (Block block : recurrent) {
      x = block.forward(x, counts);
    }
    return head.forward(norm.forward(x));
  }

  @Override
  Map<String, String> settings() {
    return Map.of("network", NAME);
  }

  private static Sequential convolution(int inputs, int stride) {
    return new Sequential(
        Conv.builder(inputs, CHANNELS, 3, 3).stride(stride).padding(1).bias(false).build(),
        new BatchNorm(CHANNELS),
        Activation.relu());
  }

  private static Sequential convolutionOverTime() {
    return new Sequential(
        Conv.builder(WIDTH, WIDTH, 5).padding(2).bias(false).build(),
        new BatchNorm(WIDTH),
        Activation.relu(),
        new Dropout(DROPOUT));
  }

  private static final class Block extends Layer {
    private final LayerNorm norm = child("norm", new LayerNorm(WIDTH));
    private final Lstm lstm =
        child("lstm", Lstm.builder(WIDTH, WIDTH / 2).bidirectional(true).build());
    private final Dropout dropout = child("dropout", new Dropout(DROPOUT));

    NDArray forward(NDArray x, NDArray counts) {
      return x.add(dropout.forward(lstm.forward(norm.forward(x), counts).output()));
    }
  }
}
