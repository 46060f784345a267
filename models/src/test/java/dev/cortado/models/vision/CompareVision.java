package dev.cortado.models.vision;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.Prediction;
import dev.cortado.models.internal.config.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The Java side of {@code compare_vision.py}, which writes the folder that this takes. */
final class CompareVision {
  private CompareVision() {}

  public static void main(String[] args) {
    Path work = Path.of(args[0]);
    for (Config model : Config.readList(work.resolve("models.json"))) {
      try (var _ = Scope.open()) {
        compare(
            work,
            model.string("source"),
            model.strings("images"),
            work.resolve(model.string("name")));
      }
    }
  }

  private static void compare(Path work, String source, List<String> names, Path folder) {
    ModelFiles files =
        Files.isDirectory(Path.of(source))
            ? ModelFiles.of(Path.of(source))
            : ModelFiles.fetch(source);
    ImageClassifier classifier = ImageClassifier.load(files);
    List<Path> images = names.stream().map(work.resolve("images")::resolve).toList();
    NDArray given = ArrayFiles.read(folder.resolve("expected.safetensors")).get("pixels");
    NDArray pixels = NDArray.stack(images.stream().map(classifier::preprocess).toList(), 0);
    double[] scores = classifier.classify(images).stream().mapToDouble(Prediction::score).toArray();
    ImageClassifier newHead = ImageClassifier.withNewHead(files, List.of("ant", "bee", "cat"));
    newHead.save(folder.resolve("saved"));
    ArrayFiles.write(
        folder.resolve("actual.safetensors"),
        Map.of(
            "pixels", pixels,
            "from_pixels", classifier.network().forward(given.slice(0, 0, 2)),
            "from_files", classifier.network().forward(pixels),
            "scores", NDArray.of(scores),
            "new_head", newHead.network().forward(given.slice(0, 0, 1))));
  }
}
