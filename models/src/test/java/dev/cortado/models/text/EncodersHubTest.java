package dev.cortado.models.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.NDArray;
import dev.cortado.models.ModelFiles;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The expected numbers are those of sentence-transformers. */
@EnabledIfSystemProperty(named = "cortado.hub", matches = "true")
class EncodersHubTest {
  private static final List<String> TEXTS =
      List.of("Berlin had 3,520,031 registered inhabitants in 2019.", "A cat.");

  @Test
  void embedsWithMiniLm() {
    Embedder embedder = Embedder.load(ModelFiles.fetch("sentence-transformers/all-MiniLM-L6-v2"));
    NDArray vectors = embedder.embed(TEXTS);
    assertThat(embedder.dimension()).isEqualTo(384);
    assertThat(embedder.maxLength()).isEqualTo(256);
    assertThat(vectors.slice(1, 0, 3).toDoubleArray())
        .containsExactly(
            new double[] {0.063380, -0.084675, -0.019205, 0.061850, 0.039883, 0.003914},
            within(1e-5));
  }

  @Test
  void reranksWithMiniLm() {
    Reranker reranker = Reranker.load(ModelFiles.fetch("cross-encoder/ms-marco-MiniLM-L6-v2"));
    assertThat(reranker.score("How many people live in Berlin?", TEXTS))
        .containsExactly(new double[] {7.98329, -11.04523}, within(1e-4));
  }
}
