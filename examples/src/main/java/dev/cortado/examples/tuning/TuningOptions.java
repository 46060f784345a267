package dev.cortado.examples.tuning;

import dev.cortado.examples.run.RunOptions;
import dev.cortado.examples.run.TrainingOptions;
import dev.cortado.nn.Layer;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that choose a pretrained model, its data and how it is tuned. */
public final class TuningOptions {
  /** The folder in {@code --out} that holds the whole model. */
  public static final String MODEL = "model";

  /** The folder in {@code --out} that holds LoRA's adapter. */
  public static final String ADAPTER = "adapter";

  @Option(
      names = "--model",
      paramLabel = "NAME|DIR",
      description = "The pretrained model, on the hub or in a folder (default: ${DEFAULT-VALUE}).")
  private String model = "sentence-transformers/all-MiniLM-L6-v2";

  @Option(
      names = "--validation",
      paramLabel = "FILE",
      description = "The data to validate on (default: a random tenth of --data).")
  private @Nullable Path validation;

  @Option(names = "--lora", description = "Train low-rank adapters and the head, not every weight.")
  private boolean lora;

  @Option(
      names = "--learning-rate",
      paramLabel = "RATE",
      description =
          "The peak learning rate (default: 0.0002, or 0.001 with --lora). In full, a model of"
              + " BERT-base's size needs about 0.00005.")
  private @Nullable Double learningRate;

  @Option(
      names = "--batch-size",
      paramLabel = "N",
      converter = RunOptions.Count.class,
      description = "The samples in a step (default: ${DEFAULT-VALUE}).")
  private int batchSize = 16;

  @Option(names = "--truncate", description = "Cut the texts that are too long for the model.")
  private boolean truncate;

  @Mixin private final DataOptions files = new DataOptions();

  /** Reads the data, and only then the model, which may have to be downloaded. */
  public Task load(TrainingOptions options) {
    check(options);
    options.addResult(MODEL);
    options.addResult(ADAPTER);
    Path data = options.data().orElse(null);
    if (data == null) {
      return new TaggingTask(SyntheticSentences.generate(options.seed()), model);
    }
    if (files.isConll(data)) {
      return new TaggingTask(split(data, files::readSentences), model);
    }
    List<String> skipped = new ArrayList<>();
    return new TextTask(
        split(data, file -> files.readTexts(file, skipped)), skipped, model, truncate);
  }

  private void check(TrainingOptions options) {
    if (validation != null && options.data().isEmpty()) {
      throw options.usageError("--validation needs --data");
    }
    if (!(learningRate() > 0 && Double.isFinite(learningRate()))) {
      throw options.usageError("--learning-rate must be a positive number");
    }
    Path result = options.out().resolve(MODEL).toAbsolutePath().normalize();
    File folder = new File(model);
    if (folder.isDirectory() && folder.toPath().toAbsolutePath().normalize().equals(result)) {
      throw options.usageError("--model is where this run would save; give it another --out");
    }
    options.checkDevice();
  }

  private <S> Split<S> split(Path data, Function<Path, List<S>> read) {
    return validation == null
        ? Split.holdingOut(read.apply(data))
        : new Split<>(read.apply(data), read.apply(validation), "from --validation");
  }

  public boolean lora() {
    return lora;
  }

  public int batchSize() {
    return batchSize;
  }

  public double learningRate() {
    if (learningRate != null) {
      return learningRate;
    }
    return lora ? 1e-3 : 2e-4;
  }

  /** Returns the options that must be the same for a run to resume. */
  public Map<String, String> settings() {
    return Map.of(
        "--model", model,
        "--lora", Boolean.toString(lora),
        "--learning-rate", Double.toString(learningRate()),
        "--batch-size", Integer.toString(batchSize));
  }

  public String summary(Layer network) {
    long trained =
        network.parameters().values().stream()
            .filter(parameter -> !parameter.isFrozen())
            .mapToLong(parameter -> parameter.data().size())
            .sum();
    return String.format(
        Locale.ROOT, "%s %s; %,d weights train", model, lora ? "with LoRA" : "in full", trained);
  }
}
