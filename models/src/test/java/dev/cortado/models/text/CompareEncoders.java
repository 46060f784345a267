package dev.cortado.models.text;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.sentence.SentenceConfig;
import dev.cortado.models.internal.sentence.SentenceNetwork;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** Compares real models with what compare_encoders.py wrote to a folder, and saves them there. */
final class CompareEncoders {
  private static final double TOLERANCE = 1e-4;

  /** A network's output on a padded batch, and a task's labels and numbers on texts. */
  private record Result(NDArray output, List<String> labels, NDArray numbers) {}

  private CompareEncoders() {}

  public static void main(String[] arguments) throws IOException {
    boolean passed = true;
    try (Stream<Path> files = Files.list(Path.of(arguments[0]))) {
      for (Path file : files.filter(f -> f.toString().endsWith(".json")).sorted().toList()) {
        try (var _ = Scope.open()) {
          passed &= compare(file.toString().replaceFirst("\\.json$", ""));
        }
      }
    }
    System.exit(passed ? 0 : 1);
  }

  private static boolean compare(String stem) {
    Config expected = Config.read(Path.of(stem + ".json"));
    Map<String, NDArray> batch = ArrayFiles.read(Path.of(stem + ".safetensors"));
    Result result = run(expected, batch, Path.of(stem));
    NDArray output = Objects.requireNonNull(batch.get("output"));
    // The vectors of padding mean nothing, and rounding alone changes some models' by 2e-4.
    NDArray mask = Objects.requireNonNull(batch.get("attention_mask"));
    NDArray kept = output.rank() == 3 ? mask.unsqueeze(2) : NDArray.ones(1);
    double network = error(result.output().mul(kept), output.mul(kept));
    boolean labels = result.labels().equals(expected.strings("labels"));
    double task = labels ? error(result.numbers(), NDArray.of(expected.numbers("numbers"))) : 1;
    System.out.printf(
        "%-50s network %.1e, task %.1e%n", Path.of(stem).getFileName(), network, task);
    if (!labels) {
      System.out.println(result.labels() + ", expected " + expected.strings("labels"));
    }
    return network < TOLERANCE && task < TOLERANCE;
  }

  private static Result run(Config test, Map<String, NDArray> batch, Path saved) {
    ModelFiles files = ModelFiles.resolve(test.string("model"));
    List<String> texts = test.strings("texts");
    NDArray ids = Objects.requireNonNull(batch.get("input_ids"));
    NDArray mask = Objects.requireNonNull(batch.get("attention_mask"));
    NDArray types = batch.getOrDefault("token_type_ids", NDArray.zerosLike(ids));
    return switch (test.string("task")) {
      case "embed" -> {
        Embedder task = Embedder.load(files).withTruncation();
        task.save(saved);
        NDArray tokens =
            new SentenceNetwork(
                    files, SentenceConfig.ofEmbedder(files), Device.cpu(), DType.FLOAT32)
                .encoder()
                .tokens(ids, mask.to(DType.BOOL), types, null);
        yield new Result(tokens, List.of(), task.embed(texts).flatten());
      }
      case "rerank" -> {
        Reranker task = Reranker.load(files);
        task.save(saved);
        NDArray scores = NDArray.of(task.score(test.string("query"), texts));
        yield new Result(task.network().forward(ids, mask, types), List.of(), scores);
      }
      case "classify" -> {
        TextClassifier task = TextClassifier.load(files);
        task.save(saved);
        List<Prediction> found = task.classify(texts);
        yield new Result(
            task.network().forward(ids, mask, types),
            found.stream().map(Prediction::label).toList(),
            NDArray.of(found.stream().mapToDouble(Prediction::score).toArray()));
      }
      default -> {
        TokenClassifier task = TokenClassifier.load(files);
        task.save(saved);
        List<Entity> found = task.classify(texts).stream().flatMap(List::stream).toList();
        yield new Result(
            task.network().forward(ids, mask, types),
            found.stream().map(e -> e.label() + " " + e.start() + " " + e.end()).toList(),
            NDArray.of(found.stream().mapToDouble(Entity::score).toArray()));
      }
    };
  }

  /** Returns the largest difference, as a fraction of the largest expected value. */
  private static double error(NDArray actual, NDArray expected) {
    return actual.sub(expected).abs().max().item() / expected.abs().max().item();
  }
}
