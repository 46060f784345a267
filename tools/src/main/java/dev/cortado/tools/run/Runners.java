package dev.cortado.tools.run;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.text.Embedder;
import dev.cortado.models.text.Entity;
import dev.cortado.models.text.Reranker;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.text.TokenClassifier;
import dev.cortado.models.vision.ImageClassifier;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Loads a model for each task, runs it on the inputs and prints the results. */
record Runners(
    ModelFiles files,
    Device device,
    DType dtype,
    boolean truncate,
    List<String> inputs,
    ResultPrinter printer) {

  void embed(@Nullable String prompt) {
    Embedder embedder = Embedder.load(files, device, dtype);
    embedder =
        prompt == null
            ? embedder
            : embedder.withPrompt(embedder.prompts().getOrDefault(prompt, prompt));
    NDArray vectors = (truncate ? embedder.withTruncation() : embedder).embed(inputs);
    for (int i = 0; i < inputs.size(); i++) {
      printer.embedding(inputs.get(i), vectors.get(i).toFloatArray());
    }
  }

  void rerank(String query) {
    Reranker reranker = Reranker.load(files, device, dtype);
    double[] scores = (truncate ? reranker.withTruncation() : reranker).score(query, inputs);
    for (int i = 0; i < inputs.size(); i++) {
      printer.relevance(inputs.get(i), scores[i]);
    }
  }

  void classifyTexts(@Nullable String query) {
    TextClassifier classifier = TextClassifier.load(files, device, dtype);
    classifier = truncate ? classifier.withTruncation() : classifier;
    List<Prediction> best =
        query == null
            ? classifier.classify(inputs)
            : classifier.classify(Collections.nCopies(inputs.size(), query), inputs);
    for (int i = 0; i < inputs.size(); i++) {
      printer.prediction(inputs.get(i), best.get(i));
    }
  }

  void classifyTokens() {
    List<List<Entity>> entities = TokenClassifier.load(files, device, dtype).classify(inputs);
    for (int i = 0; i < inputs.size(); i++) {
      printer.entities(inputs.get(i), entities.get(i));
    }
  }

  /** Reports a file that cannot be read, and goes on to the next. */
  void classifyImages(Consumer<String> onFailure) {
    ImageClassifier classifier = ImageClassifier.load(files, device, dtype);
    for (String input : inputs) {
      try {
        printer.prediction(input, classifier.classify(Path.of(input)));
      } catch (CortadoException e) {
        String message = String.valueOf(e.getMessage());
        printer.failure(input, message);
        onFailure.accept(message);
      }
    }
  }

  void generate(GenerationOptions options) {
    TextGenerator generator = options.applyTo(TextGenerator.load(files, device, dtype));
    generator = truncate ? generator.withTruncation() : generator;
    for (String input : inputs) {
      // The prompt is shown with the first piece, so that a refused one prints nothing.
      StringBuilder pending = new StringBuilder(input);
      var completion =
          generator.generate(
              input,
              piece -> {
                String text = pending.append(piece).toString();
                pending.setLength(0);
                return printer.piece(text);
              });
      if (!printer.piece(pending.toString())) {
        return;
      }
      printer.completion(input, completion);
    }
  }
}
