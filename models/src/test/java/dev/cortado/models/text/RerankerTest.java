package dev.cortado.models.text;

import static dev.cortado.models.text.TinyEncoders.EXPECTED;
import static dev.cortado.models.text.TinyEncoders.TEXTS;
import static dev.cortado.models.text.TinyEncoders.assertRefused;
import static dev.cortado.models.text.TinyEncoders.edited;
import static dev.cortado.models.text.TinyEncoders.files;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.cortado.models.ModelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RerankerTest {
  private static final String IDENTITY = "torch.nn.modules.linear.Identity";
  private static final List<String> PASSAGES =
      Stream.concat(TEXTS.stream(), Stream.of("dog ".repeat(40))).toList();

  @TempDir Path folder;

  @Test
  void scoresAsACrossEncoderDoes() {
    Reranker strict = Reranker.load(files("reranker"));
    assertRefused(() -> strict.score("the cat", PASSAGES), "pair at index 6", "45 tokens", "24");
    Reranker reranker = strict.withTruncation();
    double[] scores = reranker.score("the cat", PASSAGES);
    assertThat(scores).containsExactly(EXPECTED.numbers("reranker"), within(1e-6));

    assertThat(reranker.rank("the cat", PASSAGES))
        .hasSameSizeAs(PASSAGES)
        .isSortedAccordingTo(Comparator.comparingDouble(passage -> -passage.score()))
        .allMatch(p -> p.score() == scores[p.index()] && p.text().equals(PASSAGES.get(p.index())));
    assertThat(reranker.rank("the cat", List.of())).isEmpty();
  }

  @Test
  void findsAndSavesTheActivationWhereverAVersionKeepsIt() throws IOException {
    Path newest = TinyEncoders.copy(folder, "reranker");
    Files.writeString(
        newest.resolve("config_sentence_transformers.json"),
        "{\"activation_fn\": \"" + IDENTITY + "\"}");
    double[] logits =
        Arrays.stream(EXPECTED.numbers("reranker")).map(p -> Math.log(p / (1 - p))).toArray();
    for (ModelFiles files :
        List.of(
            edited(
                folder,
                "reranker",
                "config.json",
                "sbert_ce_default_activation_function",
                IDENTITY),
            edited(
                folder,
                "reranker",
                "config.json",
                "sentence_transformers",
                Map.of("activation_fn", IDENTITY)),
            ModelFiles.of(newest))) {
      Path saved = Files.createTempDirectory(folder, "saved");
      Reranker.load(files).save(saved);
      assertThat(Reranker.load(ModelFiles.of(saved)).withTruncation().score("the cat", PASSAGES))
          .containsExactly(logits, within(1e-5));
    }
  }

  @Test
  void refusesAModelWithSeveralLabels() {
    assertRefused(() -> Reranker.load(files("bert")), "3 labels", "TextClassifier");
  }
}
