package dev.cortado.examples.recognition;

import dev.cortado.DType;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;
import picocli.CommandLine.TypeConversionException;

/** The options of any training run. */
public class RunOptions {
  @Option(
      names = "--amp",
      paramLabel = "off|float16|bfloat16",
      converter = Precision.class,
      description = "The mixed precision to train in (default: float16).")
  private DType precision = DType.FLOAT16;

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
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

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
    return precision;
  }

  /** Returns the precision as {@code --amp} names it. */
  String precisionName() {
    return precision.equals(DType.FLOAT32) ? "off" : precision.name();
  }

  /** Tells whether to go on from the checkpoint. */
  public boolean resumes() {
    return resume;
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

  static final class Precision implements ITypeConverter<DType> {
    @Override
    public DType convert(String value) {
      return switch (value) {
        case "off" -> DType.FLOAT32;
        case "float16" -> DType.FLOAT16;
        case "bfloat16" -> DType.BFLOAT16;
        default ->
            throw new TypeConversionException(
                "expected off, float16 or bfloat16 but found '" + value + "'");
      };
    }
  }
}
