package dev.cortado.examples.recognition;

import dev.cortado.Device;
import dev.cortado.Memory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** The command line of an example that trains in one process, or runs a saved model. */
public final class Options extends RunOptions {
  @Option(
      names = "--device",
      paramLabel = "cpu|gpu|gpu:N",
      converter = Place.class,
      description = "Where the model runs (default: ${DEFAULT-VALUE}).")
  private Device device = Device.cpu();

  @Option(
      names = "--model",
      paramLabel = "DIR",
      description = "Do not train: run the model saved in DIR on each FILE.")
  private @Nullable Path model;

  @Parameters(paramLabel = "FILE", description = "A file for the saved model to read.")
  private List<Path> files = new ArrayList<>();

  /** Tells whether to train or to run a saved model, and refuses a mixture of the two. */
  public boolean trains() {
    if (model == null) {
      if (!files.isEmpty()) {
        throw misuse("to read " + files.getFirst() + " add --model DIR; to train use --data DIR");
      }
      requireDevice();
      return true;
    }
    for (OptionSpec given : command().commandLine().getParseResult().matchedOptions()) {
      if (!List.of("--model", "--device").contains(given.longestName())) {
        throw misuse(given.longestName() + " is for training and cannot go with --model");
      }
    }
    if (files.isEmpty()) {
      throw misuse("--model " + model + " must be followed by the files to read");
    }
    requireDevice();
    return false;
  }

  /** Throws if the device is missing, before any time goes into reading data. */
  private void requireDevice() {
    var _ = Memory.of(device);
  }

  Device device() {
    return device;
  }

  Path model() {
    return Objects.requireNonNull(model);
  }

  List<Path> files() {
    return files;
  }

  static final class Place implements ITypeConverter<Device> {
    @Override
    public Device convert(String value) {
      if (value.matches("gpu:[0-9]{1,9}")) {
        return Device.gpu(Integer.parseInt(value.substring("gpu:".length())));
      }
      return switch (value) {
        case "cpu" -> Device.cpu();
        case "gpu" -> Device.gpu(0);
        default ->
            throw new TypeConversionException(
                "expected cpu, gpu or gpu:N but found '" + value + "'");
      };
    }
  }
}
