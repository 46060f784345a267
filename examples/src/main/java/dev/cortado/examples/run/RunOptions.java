package dev.cortado.examples.run;

import static dev.cortado.examples.run.OutputFolder.CHECKPOINT;
import static dev.cortado.examples.run.OutputFolder.REPORT;
import static dev.cortado.examples.run.OutputFolder.TENSORBOARD;

import dev.cortado.DType;
import dev.cortado.train.RunBuilder;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The options that every training example has, including the one on Spark. */
public class RunOptions {
  private static final Map<String, DType> PRECISIONS =
      Map.of("off", DType.FLOAT32, "float16", DType.FLOAT16, "bfloat16", DType.BFLOAT16);

  @Option(
      names = "--amp",
      paramLabel = "off|float16|bfloat16",
      converter = PrecisionName.class,
      description = "The mixed precision to train in (default: ${DEFAULT-VALUE}).")
  private String precision;

  @Option(
      names = "--epochs",
      paramLabel = "N",
      converter = Count.class,
      description = "Passes over the training data (default: as above).")
  private @Nullable Integer epochs;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "The random seed (default: ${DEFAULT-VALUE}).")
  private long seed = 1;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where the checkpoint and other results go (default: runs/${COMMAND-NAME}).")
  private @Nullable Path out;

  @Option(
      names = "--resume",
      description = "Resume from the checkpoint in --out, with the same options and data.")
  private boolean resume;

  @Option(
      names = "--tensorboard",
      description = "Log for TensorBoard, in tensorboard/ under --out.")
  private boolean tensorBoard;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

  private final Map<String, byte[]> samples = new TreeMap<>();
  private final List<String> otherResults = new ArrayList<>();
  private @Nullable OutputFolder folder;

  public RunOptions() {
    this("float16");
  }

  RunOptions(String precision) {
    this.precision = precision;
  }

  /**
   * Configures a run's epochs, checkpoint and logging, and the metadata that must match for it to
   * resume. Without {@code --resume}, earlier results in {@code --out} move to a subfolder.
   *
   * @param settings saved in the checkpoint together with the options
   * @param data a description of the data with its {@link Checksum}
   */
  public <T extends RunBuilder<T>> T configure(
      T builder, int epochs, Map<String, String> settings, String data) {
    Map<String, String> metadata = new TreeMap<>(settings);
    metadata.putAll(fixedOptions());
    metadata.put("--epochs", Integer.toString(epochs));
    metadata.put("data", data);
    OutputFolder results = folder();
    if (!resume) {
      List<String> names = new ArrayList<>(List.of(CHECKPOINT, REPORT, TENSORBOARD));
      names.addAll(results.modelFiles());
      names.addAll(samples.keySet());
      names.addAll(otherResults);
      results.backUp(names);
    }
    if (tensorBoard) {
      builder.tensorBoard(out().resolve(TENSORBOARD));
    }
    return builder
        .epochs(epochs)
        .checkpoint(checkpoint())
        .resume(resume)
        .metadata(metadata)
        .log(stderr()::println);
  }

  /** Adds a sample input for {@code --model}, to write to {@code --out} once training starts. */
  public void addSample(String name, byte[] content) {
    samples.put(name, content);
  }

  /** Names another result in {@code --out}, which moves with the rest of an earlier run. */
  public void addResult(String name) {
    otherResults.add(name);
  }

  /** Called only after validation, because a rejected run must leave the folder unchanged. */
  void writeSamples() {
    samples.forEach(folder()::write);
  }

  /** Returns {@code --out}, locked from the first call until {@link #releaseFolder}. */
  OutputFolder folder() {
    if (folder == null) {
      folder = new OutputFolder(out(), stderr()::println);
    }
    return folder;
  }

  void releaseFolder() {
    if (folder != null) {
      folder.close();
      folder = null;
    }
  }

  public boolean resumes() {
    return resume;
  }

  /** Returns the options that affect the result, and so must match on resuming. */
  Map<String, String> fixedOptions() {
    return Map.of("--amp", precision, "--seed", Long.toString(seed));
  }

  public Path checkpoint() {
    return out().resolve(CHECKPOINT);
  }

  public int epochsOr(int fallback) {
    return epochs == null ? fallback : epochs;
  }

  public long seed() {
    return seed;
  }

  public Path out() {
    return out == null ? Path.of("runs", exampleName()) : out;
  }

  /** Returns an exception that makes the command exit with status 2. */
  public ParameterException usageError(String message) {
    return new ParameterException(command().commandLine(), message);
  }

  /** Returns the autocast type; float32 means no mixed precision. */
  public DType precision() {
    return Objects.requireNonNull(PRECISIONS.get(precision));
  }

  String precisionName() {
    return precision;
  }

  String exampleName() {
    return command().name();
  }

  /** Returns standard output, for results. */
  public PrintWriter stdout() {
    return command().commandLine().getOut();
  }

  /** Returns standard error, for progress and warnings. */
  public PrintWriter stderr() {
    return command().commandLine().getErr();
  }

  CommandSpec command() {
    return Objects.requireNonNull(command);
  }

  /** Parses a positive integer. */
  public static final class Count implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String value) {
      if (!value.matches("0*[1-9][0-9]{0,8}")) {
        throw new TypeConversionException(
            "expected a whole number from 1 to 999999999 but found '" + value + "'");
      }
      return Integer.valueOf(value);
    }
  }

  static final class PrecisionName implements ITypeConverter<String> {
    @Override
    public String convert(String value) {
      if (!PRECISIONS.containsKey(value)) {
        throw new TypeConversionException(
            "expected off, float16 or bfloat16 but found '" + value + "'");
      }
      return value;
    }
  }
}
