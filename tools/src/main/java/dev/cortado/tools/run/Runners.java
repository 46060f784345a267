package dev.cortado.tools.run;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.Audio;
import dev.cortado.io.AudioReader;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.recognition.LineRecognizer;
import dev.cortado.models.recognition.SpeechRecognizer;
import dev.cortado.models.recognition.Transcript;
import dev.cortado.models.text.Embedder;
import dev.cortado.models.text.Entity;
import dev.cortado.models.text.Reranker;
import dev.cortado.models.text.TextClassifier;
import dev.cortado.models.text.TextGenerator;
import dev.cortado.models.text.TokenClassifier;
import dev.cortado.models.vision.ImageClassifier;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Loads a model for each task, runs it on the inputs and prints the results. */
record Runners(
    ModelFiles files,
    Device device,
    DType dtype,
    Consumer<Layer> shrink,
    boolean truncate,
    List<String> inputs,
    ResultPrinter printer,
    Consumer<String> warn,
    Consumer<String> onFailure) {

  void embed(@Nullable String prompt) {
    Embedder embedder = shrunk(Embedder.load(files, device, dtype), Embedder::network);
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
    Reranker reranker = shrunk(Reranker.load(files, device, dtype), Reranker::network);
    double[] scores = (truncate ? reranker.withTruncation() : reranker).score(query, inputs);
    for (int i = 0; i < inputs.size(); i++) {
      printer.relevance(inputs.get(i), scores[i]);
    }
  }

  void classifyTexts(@Nullable String query) {
    TextClassifier classifier =
        shrunk(TextClassifier.load(files, device, dtype), TextClassifier::network);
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
    List<List<Entity>> entities =
        shrunk(TokenClassifier.load(files, device, dtype), TokenClassifier::network)
            .classify(inputs);
    for (int i = 0; i < inputs.size(); i++) {
      printer.entities(inputs.get(i), entities.get(i));
    }
  }

  void classifyImages() {
    ImageClassifier classifier =
        shrunk(ImageClassifier.load(files, device, dtype), ImageClassifier::network);
    forEachFile(input -> printer.prediction(input, classifier.classify(Path.of(input))));
  }

  void transcribe(RecognizerArguments options, @Nullable Path output) {
    SubtitleOutput subtitles = options.subtitles(output);
    String text = options.textToAlign();
    SpeechRecognizer loaded =
        options.applyTo(
            shrunk(SpeechRecognizer.load(files, device, dtype), SpeechRecognizer::network));
    Predicate<String> canSpell = loaded.isCtc() ? loaded.alphabet()::canSpell : _ -> true;
    SpeechRecognizer recognizer =
        loaded.withDecoding(options.decoding().applyTo(loaded.decoding(), canSpell, warn));
    if (subtitles != null) {
      subtitles.prepare(inputs);
    }
    forEachFile(
        input -> {
          Transcript heard =
              text == null ? transcribe(recognizer, input) : align(recognizer, input, text);
          if (subtitles == null) {
            printer.transcript(input, heard);
          } else {
            subtitles.write(input, heard, printer);
          }
        });
  }

  private static Transcript transcribe(SpeechRecognizer recognizer, String input) {
    try (var reader =
        input.equals("-") ? AudioReader.open(System.in) : AudioReader.open(Path.of(input))) {
      return recognizer.transcribe(reader);
    }
  }

  private static Transcript align(SpeechRecognizer recognizer, String input, String text) {
    return input.equals("-")
        ? recognizer.align(Audio.read(System.in), text)
        : recognizer.align(Path.of(input), text);
  }

  void readLines(RecognizerArguments options) {
    String text = options.textToAlign();
    LineRecognizer loaded =
        shrunk(LineRecognizer.load(files, device, dtype), LineRecognizer::network);
    LineRecognizer recognizer =
        loaded.withDecoding(
            options.decoding().applyTo(loaded.decoding(), loaded.alphabet()::canSpell, warn));
    forEachFile(
        input -> {
          Path file = Path.of(input);
          printer.transcript(
              input, text == null ? recognizer.read(file) : recognizer.align(file, text));
        });
  }

  private <T> T shrunk(T task, Function<T, Layer> network) {
    shrink.accept(network.apply(task));
    return task;
  }

  private void forEachFile(Consumer<String> action) {
    printer.forEachFile(inputs, action, onFailure);
  }

  void generate(GenerationOptions options) {
    TextGenerator generator =
        options.applyTo(shrunk(TextGenerator.load(files, device, dtype), TextGenerator::network));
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
