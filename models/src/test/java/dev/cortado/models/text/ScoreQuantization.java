package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.Texts;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Quantization;
import dev.cortado.nn.Layer;
import dev.cortado.ops.Losses;
import java.nio.file.Path;
import java.util.Map;

/**
 * Cortado's side of compare_quantization.py. The arguments are "losses MODEL KIND IDS", which
 * prints the summed loss of each row of ids, or "embed MODEL KIND TEXTS VECTORS".
 */
final class ScoreQuantization {
  private ScoreQuantization() {}

  public static void main(String[] arguments) {
    ModelFiles files = ModelFiles.resolve(arguments[1]);
    Path input = Path.of(arguments[3]);
    if (arguments[0].equals("embed")) {
      Embedder embedder = Embedder.load(files).withTruncation();
      convert(embedder.network(), arguments[2]);
      NDArray vectors = embedder.embed(Texts.read(input).lines().toList()).to(DType.FLOAT32);
      ArrayFiles.write(Path.of(arguments[4]), Map.of("vectors", vectors));
      return;
    }
    TextNetwork network = TextGenerator.load(files).network();
    convert(network, arguments[2]);
    for (NDArray ids : ArrayFiles.read(input).values()) {
      try (var _ = Scope.open()) {
        NDArray logits = network.forward(ids.unsqueeze(0), NDArray.ones(1, ids.size())).get(0);
        NDArray losses = Losses.crossEntropy(logits.slice(0, 0, -1), ids.slice(0, 1, ids.size()));
        IO.println(losses.to(DType.FLOAT64).sum().item());
      }
    }
  }

  private static void convert(Layer network, String kind) {
    switch (kind) {
      case "int8" -> Quantization.int8().apply(network);
      case "int4" -> Quantization.int4().apply(network);
      default -> network.to(DType.of(kind));
    }
  }
}
