package dev.cortado.examples;

import dev.cortado.examples.recognition.Recipe;
import dev.cortado.examples.rendering.LineRenderer;
import dev.cortado.models.recognition.AbsentClasses;
import dev.cortado.models.recognition.Alphabet;
import dev.cortado.models.recognition.CtcBatch;
import dev.cortado.models.recognition.CtcDataset;
import dev.cortado.models.recognition.Evaluation;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.Sample;
import dev.cortado.nn.data.DataLoader;
import dev.cortado.ops.Rng;
import dev.cortado.train.Trainer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * Prints the table of docs/recognition-training.md: what a line recognizer forgets when it is
 * fine-tuned on lines that lack most of its letters, and what {@link AbsentClasses} restores.
 */
final class MeasureForgetting {
  private static final String OLD = "ABCDEFGHIJKLMNOPQRSTUVWX0123456789";
  private static final String NEW = "0123456789ABYZ";

  private final LineRenderer renderer = new LineRenderer(7);
  private final Random random = new Random(1);
  private final List<Sample> oldTest = lines(150, OLD);
  private final List<Sample> newTest = lines(100, NEW);

  void main() {
    Rng.seed(1);
    LineRecognizer old = Ocr.model(Alphabet.of(List.of(OLD + " ")), false);
    train(old, CtcDataset.of(old, lines(2500, OLD)), Ocr.recipe(9, 8));
    print("trained", old);

    LineRecognizer tuned = old.withAlphabet(old.alphabet().extendedBy(List.of(NEW)));
    CtcDataset training = CtcDataset.of(tuned, lines(120, NEW));
    AbsentClasses absent = AbsentClasses.of(training, old.alphabet());
    train(tuned, training, Ocr.recipe(20, 4).forFineTuning(1e-3));
    print("fine-tuned", tuned);
    print("restored by " + absent.restore(CtcDataset.of(tuned, lines(40, NEW))), tuned);

    LineRecognizer mixed = old.withAlphabet(tuned.alphabet());
    train(
        mixed, CtcDataset.of(mixed, lines(120, OLD + "YZ")), Ocr.recipe(20, 4).forFineTuning(1e-3));
    print("fine-tuned on all characters", mixed);
  }

  private void print(String stage, LineRecognizer model) {
    IO.println(
        stage
            + ": old "
            + Evaluation.of(model, oldTest)
            + ", new "
            + Evaluation.of(model, newTest));
  }

  private static void train(LineRecognizer model, CtcDataset lines, Recipe recipe) {
    try (DataLoader<CtcBatch> loader =
        recipe.augmentation().apply(lines).loader(recipe.batchSize(), 1)) {
      Trainer.builder(
              model.network(),
              recipe.optimizer(model.network(), loader.batchCount()),
              loader,
              CtcBatch::losses)
          .epochs(recipe.epochs())
          .log(_ -> {})
          .build()
          .fit();
    }
  }

  private List<Sample> lines(int count, String characters) {
    List<Sample> lines = new ArrayList<>();
    while (lines.size() < count) {
      StringBuilder words = new StringBuilder();
      for (int word = 2 + random.nextInt(2); word > 0; word--) {
        random
            .ints(2 + random.nextInt(4), 0, characters.length())
            .forEach(i -> words.append(characters.charAt(i)));
        words.append(' ');
      }
      String text = words.toString().strip();
      lines.add(Sample.of(text, renderer.render(text).toArray(), text));
    }
    return lines;
  }
}
