package dev.cortado.examples.run;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.Memory;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The options for training in a single process. */
public class TrainingOptions extends RunOptions {
  @Option(names = "--data", paramLabel = "PATH", description = "Your own data, laid out as above.")
  private @Nullable Path data;

  @Option(
      names = "--patience",
      paramLabel = "N",
      converter = Count.class,
      description =
          "Stop after N epochs without a better validation score, and keep the best weights.")
  private @Nullable Integer patience;

  @Option(
      names = "--device",
      paramLabel = "cpu|gpu|gpu:N",
      converter = CpuOrGpu.class,
      description = "Where the model runs (default: ${DEFAULT-VALUE}).")
  private Device device = Device.cpu();

  TrainingOptions() {}

  /** Creates options with a default for {@code --amp}, such as "off". */
  public TrainingOptions(String precision) {
    super(precision);
  }

  /** Throws if the device is missing. Call it before the data is read, to fail fast. */
  public void checkDevice() {
    var _ = Memory.of(device);
  }

  public Optional<Path> data() {
    return Optional.ofNullable(data);
  }

  public Device device() {
    return device;
  }

  public Optional<Integer> patience() {
    return Optional.ofNullable(patience);
  }

  @Override
  Map<String, String> fixedOptions() {
    Map<String, String> fixed = new TreeMap<>(super.fixedOptions());
    patience().ifPresent(epochs -> fixed.put("--patience", epochs.toString()));
    return fixed;
  }

  static final class CpuOrGpu implements ITypeConverter<Device> {
    @Override
    public Device convert(String value) {
      try {
        Device device = Device.parse(value);
        if (device.equals(Device.cpu()) || device.type().equals("gpu")) {
          return device;
        }
      } catch (CortadoException _) {
        // Reported below, like an unknown device type.
      }
      throw new TypeConversionException("expected cpu, gpu or gpu:N but found '" + value + "'");
    }
  }
}
