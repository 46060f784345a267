package dev.cortado.models.text;

import dev.cortado.NDArray;
import dev.cortado.io.Table;
import dev.cortado.models.ModelFiles;
import dev.cortado.ops.Norms;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Prints a model's Spearman correlation on the STS benchmark. The arguments are MODEL and CSV. */
final class EmbedStsb {
  private EmbedStsb() {}

  public static void main(String[] arguments) {
    Embedder embedder = Embedder.load(ModelFiles.resolve(arguments[0])).withTruncation();
    Table table = Table.reader().columns("first", "second", "score").read(Path.of(arguments[1]));
    List<String> texts = new ArrayList<>(table.texts("first"));
    texts.addAll(table.texts("second"));
    for (int round = 0; round < 3; round++) {
      long start = System.nanoTime();
      NDArray vectors = embedder.embed(texts);
      double seconds = (System.nanoTime() - start) / 1e9;
      List<NDArray> halves = Norms.normalize(vectors, 1).chunk(0, 2);
      NDArray x = centeredRanks(halves.get(0).mul(halves.get(1)).sum(1));
      NDArray y = centeredRanks(table.numbers("score"));
      double correlation = x.dot(y).div(x.norm().mul(y.norm())).item();
      System.out.printf("Spearman %.6f, %d texts in %.2f s%n", correlation, texts.size(), seconds);
    }
  }

  /** Ties get the mean of their ranks. */
  private static NDArray centeredRanks(NDArray values) {
    NDArray sorted = values.sort(0);
    NDArray ranks = sorted.searchSorted(values).add(sorted.searchSorted(values, true)).div(2.0);
    return ranks.sub(ranks.mean());
  }
}
