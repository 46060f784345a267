package dev.cortado.examples;

import dev.cortado.io.Conll;
import dev.cortado.io.TaggedSentence;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.text.TokenClassifier;
import dev.cortado.models.text.TrainingBatch;
import dev.cortado.models.text.TrainingSet;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.ops.Rng;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Saves the new head and the batches that the example fine-tune draws for a seed, so that
 * fine_tune.py can train on the same. The arguments are MODEL, TRAIN.conll, SEED and a folder.
 */
final class RecordFineTuning {
  private RecordFineTuning() {}

  public static void main(String[] arguments) throws IOException {
    List<TaggedSentence> sentences = Conll.read(Path.of(arguments[1]));
    long seed = Long.parseLong(arguments[2]);
    Path folder = Path.of(arguments[3]);
    Rng.seed(seed);
    TokenClassifier tagger =
        TokenClassifier.withNewHead(
            ModelFiles.resolve(arguments[0]), TaggedSentence.labelsOf(sentences));
    tagger.save(folder);
    List<String> lines = new ArrayList<>();
    try (DataLoader<TrainingBatch> loader = TrainingSet.of(tagger, sentences).loader(16, seed)) {
      for (int epoch = 0; epoch < 3; epoch++) {
        for (TrainingBatch batch : loader) {
          List<String> ids =
              batch.tokens().encodings().stream().map(e -> Arrays.toString(e.ids())).toList();
          lines.add("[" + ids + ", " + Arrays.toString(batch.targets().toLongArray()) + "]");
        }
      }
    }
    Files.write(folder.resolve("batches.jsonl"), lines);
  }
}
