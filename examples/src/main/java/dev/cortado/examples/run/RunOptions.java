package dev.cortado.examples.run;

import static dev.cortado.examples.run.OutputFolder.CHECKPOINT;
import static dev.cortado.examples.run.OutputFolder.MODEL;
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

/** The options of any training run. */
public class RunOptions {
  private static final Map<String, DType> PRECISIONS =
      Map.of("off", DType.FLOAT32, "float16", DType.FLOAT16, "bfloat16", DType.BFLOAT16);

  @Option(
      names = "--amp",
      paramLabel = "off|float16|bfloat16",
      converter = Precision.class,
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
      description = "The seed of everything random (default: ${DEFAULT-VALUE}).")
  private long seed = 1;

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "Where the checkpoint and other results go (default: runs/${COMMAND-NAME}).")
  private @Nullable Path out;

  @Option(
      names = "--resume",
      description = "Go on from the checkpoint in --out, with the same options and data.")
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
  private @Nullable OutputFolder folder;

  /** Creates options in which {@code --amp} is float16 by default. */
  public RunOptions() {
    this("float16");
  }

  RunOptions(String precision) {
    this.precision = precision;
  }

  /**
   * Gives a run its epochs, checkpoint, progress and log, and what must stay the same for it to
   * resume. Unless it resumes, an earlier run's results in {@code --out} move to a subfolder.
   *
   * @param settings saved in the checkpoint, with the options
   * @param data words for the data that include its {@link Checksum}
   */
  public <T extends RunBuilder<T>> T configure(
      T builder, int epochs, Map<String, String> settings, String data) {
    Map<String, String> metadata = new TreeMap<>(settings);
    metadata.putAll(fixedOptions());
    metadata.put("--epochs", Integer.toString(epochs));
    metadata.put("data", data);
    OutputFolder results = folder();
    if (!resume) {
      List<String> names = new ArrayList<>(List.of(CHECKPOINT, MODEL, REPORT, TENSORBOARD));
      names.addAll(samples.keySet());
      results.setAside(names);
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

  /** Has a file written to {@code --out} when training starts, to try the saved model on. */
  public void addSample(String name, byte[] content) {
    samples.put(name, content);
  }

  /** Call this once the run has been accepted: a refused one must change nothing. */
  void writeSamples() {
    samples.forEach(folder()::write);
  }

  /**
   * Returns {@code --out}, which is this run's from the first call until {@link #releaseFolder}.
   */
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

  /** Tells whether {@code --resume} was given. */
  public boolean resumes() {
    return resume;
  }

  /** Returns the options that change the result. */
  Map<String, String> fixedOptions() {
    return Map.of("--amp", precision, "--seed", Long.toString(seed));
  }

  /** Returns the checkpoint's file. */
  public Path checkpoint() {
    return out().resolve(CHECKPOINT);
  }

  /** Returns the number of epochs asked for, or else the one given. */
  public int epochsOr(int fallback) {
    return epochs == null ? fallback : epochs;
  }

  /** Returns the seed of everything random. */
  public long seed() {
    return seed;
  }

  /** Returns the folder for the results. */
  public Path out() {
    return out == null ? Path.of("runs", exampleName()) : out;
  }

  /** Returns an exception that reports a wrong command line. */
  public ParameterException misuse(String message) {
    return new ParameterException(command().commandLine(), message);
  }

  /** Returns the type to autocast to; float32 stands for off. */
  public DType precision() {
    return Objects.requireNonNull(PRECISIONS.get(precision));
  }

  /** Returns the precision as {@code --amp} names it. */
  String precisionName() {
    return precision;
  }

  String exampleName() {
    return command().name();
  }

  /** Returns where results go. */
  public PrintWriter stdout() {
    return command().commandLine().getOut();
  }

  /** Returns where progress goes. */
  public PrintWriter stderr() {
    return command().commandLine().getErr();
  }

  CommandSpec command() {
    return Objects.requireNonNull(command);
  }

  /** Reads a whole number of at least 1. */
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

  static final class Precision implements ITypeConverter<String> {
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
