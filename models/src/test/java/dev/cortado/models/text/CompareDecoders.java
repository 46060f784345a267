package dev.cortado.models.text;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.ArrayFiles;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The Java half of compare_decoders.py. Its arguments are the work folder and the models. */
final class CompareDecoders {
  private static final double TOLERANCE = 1e-4;

  private CompareDecoders() {}

  static void main(String[] arguments) {
    boolean passed = true;
    for (String name : Arrays.copyOfRange(arguments, 1, arguments.length)) {
      Path model = Path.of(name);
      Path work = Path.of(arguments[0]).resolve(model.getFileName());
      TextGenerator generator =
          TextGenerator.load(
              Files.isDirectory(model) ? ModelFiles.of(model) : ModelFiles.fetch(name));
      IO.println(name);
      try (var _ = Scope.open()) {
        passed &=
            compareLogits(
                generator.network(), ArrayFiles.read(work.resolve("expected.safetensors")));
      }
      for (Config each : Config.readList(work.resolve("greedy.json"))) {
        Completion completion = generator.withMaxTokens(64).generate(each.string("prompt"));
        boolean same =
            Arrays.equals(completion.ids(), each.integers("ids"))
                && completion.text().equals(each.string("text"));
        IO.println(
            "  %d greedy tokens and their text are the same: %s"
                .formatted(completion.ids().length, same));
        passed &= same;
      }
      generator.save(work.resolve("saved"));
    }
    System.exit(passed ? 0 : 1);
  }

  private static boolean compareLogits(TextNetwork network, Map<String, NDArray> expected) {
    double worst = 0;
    for (String side : List.of("left", "right")) {
      NDArray mask = expected.get(side + ".mask");
      NDArray logits = network.forward(expected.get(side + ".ids"), mask);
      double error = TinyDecoders.error(logits, expected.get(side + ".logits"), mask);
      IO.println("  padded on the %s: %.1e of the largest logit".formatted(side, error));
      worst = Math.max(worst, error);
    }
    NDArray ids = expected.get("long.ids");
    NDArray last = network.forward(ids, NDArray.onesLike(ids)).get(0, -1);
    double error = TinyDecoders.error(last, expected.get("long.logits"), NDArray.scalar(1));
    IO.println("  after %d tokens: %.1e".formatted(ids.size(), error));
    return Math.max(worst, error) < TOLERANCE;
  }
}
