package dev.cortado.tools.run;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.io.ArrayFiles;
import dev.cortado.io.ImportOptions;
import dev.cortado.io.OnnxModel;
import dev.cortado.io.internal.arrays.ArrayFormats;
import dev.cortado.io.internal.file.AtomicFile;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.nn.Layer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs an ONNX model on array files, each of which holds the inputs of one call. */
final class OnnxRunner {
  private final OnnxModel model;
  private final Device device;
  private final DType dtype;
  private final @Nullable Path output;

  /** With no values, it computes the model's outputs. */
  OnnxRunner(
      Path file,
      List<String> values,
      Device device,
      DType dtype,
      Consumer<Layer> shrink,
      @Nullable Path output) {
    this.device = device;
    this.dtype = dtype;
    this.output = output;
    if (output != null) {
      checkOutput(output);
    }
    ImportOptions options = ImportOptions.defaults();
    model =
        OnnxModel.load(
            file, values.isEmpty() ? options : options.outputs(values.toArray(String[]::new)));
    // By default the weights keep the file's types, which may be halves or doubles.
    if (!dtype.equals(DType.FLOAT32)) {
      model.to(dtype);
    }
    shrink.accept(model);
    model.to(device);
  }

  void run(String input, ResultPrinter printer) {
    Map<String, NDArray> arrays =
        input.equals("-") ? ArrayFiles.read(System.in) : ArrayFiles.read(Path.of(input));
    if (output != null && isSameFile(input, output)) {
      throw new CortadoException("--output would overwrite the input " + input);
    }
    Map<String, NDArray> inputs = new LinkedHashMap<>();
    arrays.forEach(
        (stored, array) -> {
          // An .npy file, and an array that numpy.savez got by position, have no name of their own.
          boolean unnamed =
              stored.equals("arr_0") && arrays.size() == 1 && model.inputs().size() == 1;
          String name = unnamed ? model.inputs().getFirst() : stored;
          inputs.put(name, converted(name, array).to(device));
        });
    List<Object> results = model.run(inputs);
    Map<String, NDArray> outputs = new LinkedHashMap<>();
    for (int i = 0; i < results.size(); i++) {
      String name = model.outputs().get(i);
      if (results.get(i) instanceof NDArray array) {
        outputs.put(name, array);
      } else if (results.get(i) instanceof List<?> sequence) {
        for (int item = 0; item < sequence.size(); item++) {
          outputs.put(name + "[" + item + "]", (NDArray) sequence.get(item));
        }
      }
    }
    if (output != null) {
      ArrayFiles.write(output, outputs);
    }
    printer.arrays(input, outputs, output);
  }

  /** NumPy's default float is float64, and few models take that. */
  private NDArray converted(String name, NDArray array) {
    DType declared = model.inputs().contains(name) ? model.type(name).dtype().orElse(null) : null;
    if (declared == null || !declared.isFloat() || !array.dtype().isFloat()) {
      return array;
    }
    return array.to(dtype.equals(DType.FLOAT32) ? declared : dtype);
  }

  /** Fails before the work begins if the result would be lost. */
  private static void checkOutput(Path output) {
    try {
      ArrayFormats.forWriting(output, Map.of("y", NDArray.zeros(1)), Map.of());
      AtomicFile.checkWritable(output);
    } catch (IOException e) {
      throw FileErrors.cannot("write the outputs to " + output, e);
    }
  }

  private static boolean isSameFile(String input, Path output) {
    try {
      return Files.isSameFile(Path.of(input), output);
    } catch (IOException e) {
      return false;
    }
  }
}
