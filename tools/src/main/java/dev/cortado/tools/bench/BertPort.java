package dev.cortado.tools.bench;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Embedding;
import dev.cortado.nn.Layer;
import dev.cortado.nn.LayerNorm;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Sequential;
import dev.cortado.nn.TransformerEncoder;
import dev.cortado.nn.TransformerEncoderLayer;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.nn.optim.AdamW;
import dev.cortado.nn.optim.Optimizer;
import dev.cortado.ops.Activations;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.Losses;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** BERT with a classifier of two classes, as a user would port it, with random weights. */
final class BertPort extends Layer {
  private static final int VOCABULARY = 30_522;

  private final BenchConfig config;
  private final Embedding tokens;
  private final Embedding positions;
  private final Sequential input;
  private final TransformerEncoder encoder;
  private final Sequential head;

  BertPort(BenchConfig config, int fullWidth, int layers) {
    this.config = config;
    int width = config.size(fullWidth);
    tokens = child("tokens", new Embedding(config.size(VOCABULARY), width));
    positions = child("positions", new Embedding(512, width));
    input = child("input", new Sequential(LayerNorm.builder(width).build(), new Dropout(0.1)));
    encoder = child("encoder", encoder(config, fullWidth, layers));
    head =
        child(
            "head",
            new Sequential(
                new Linear(width, width), UnaryLayer.of(NDArray::tanh), new Linear(width, 2)));
  }

  /** Returns BERT's stack of layers, which wav2vec2 has too. */
  static TransformerEncoder encoder(BenchConfig config, int fullWidth, int layers) {
    int width = config.size(fullWidth);
    TransformerEncoderLayer.Builder layer =
        TransformerEncoderLayer.builder(width, config.size(12))
            .feedForward(4L * width)
            .activation(Activations::gelu)
            .dropout(0.1)
            .batchMajor(true);
    return new TransformerEncoder(layer, config.size(layers));
  }

  /** Returns random tokens and their lengths, which fall from the full length to half of it. */
  List<NDArray> texts(int count, int length) {
    int[] lengths = IntStream.range(0, count).map(i -> length - i * length / (2 * count)).toArray();
    return List.of(
        config.classes(0, config.size(VOCABULARY), count, length),
        NDArray.of(lengths).to(config.device()));
  }

  /** Returns the mean of each text's token vectors. */
  NDArray embed(NDArray ids, NDArray lengths) {
    NDArray counts = lengths.unsqueeze(1);
    NDArray present = places(ids).lt(counts).unsqueeze(2).to(DType.FLOAT32);
    return encode(ids, lengths).mul(present).sum(1).div(counts.to(DType.FLOAT32));
  }

  /** Returns an AdamW step on random texts. */
  DoubleSupplier tuning(int count, int length, boolean mixedPrecision) {
    to(config.device());
    List<NDArray> texts = texts(config.size(count), config.size(length));
    NDArray labels = config.classes(0, 2, config.size(count));
    Optimizer optimizer = AdamW.builder(parameters()).learningRate(2e-5).build();
    Supplier<NDArray> loss =
        () -> {
          NDArray first = encode(texts.get(0), texts.get(1)).select(1, 0);
          return Losses.crossEntropy(head.forward(first), labels).mean();
        };
    return mixedPrecision
        ? TrainingWorkloads.mixedPrecisionStep(optimizer, loss)
        : TrainingWorkloads.step(optimizer, loss);
  }

  private NDArray encode(NDArray ids, NDArray lengths) {
    NDArray x = input.forward(tokens.forward(ids).add(positions.forward(places(ids))));
    return encoder.forward(x, AttentionMask.ofLengths(lengths));
  }

  private static NDArray places(NDArray ids) {
    return NDArray.arange(ids.size(1)).to(ids.device());
  }
}
