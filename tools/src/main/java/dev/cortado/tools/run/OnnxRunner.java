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
  private final @Nullable DType dtype;
  private final @Nullable Path output;

  /** With no values, it computes the model's outputs. With no type, it keeps the file's. */
  OnnxRunner(
      Path file,
      List<String> values,
      Device device,
      @Nullable DType dtype,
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
    if (dtype != null) {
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
    named(arrays).forEach((name, array) -> inputs.put(name, converted(name, array).to(device)));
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

  /** An .npy file, and the arrays that numpy.savez got by position, have no names of their own. */
  private Map<String, NDArray> named(Map<String, NDArray> arrays) {
    Map<String, NDArray> named = new LinkedHashMap<>();
    for (String name : model.inputs()) {
      NDArray array = arrays.get("arr_" + named.size());
      if (array == null || arrays.containsKey(name)) {
        return arrays;
      }
      named.put(name, array);
    }
    return named.size() == arrays.size() ? named : arrays;
  }

  /** NumPy's default types are float64 and int64, whatever a model takes. */
  private NDArray converted(String name, NDArray array) {
    DType declared = model.inputs().contains(name) ? model.type(name).dtype().orElse(null) : null;
    if (declared == null || declared.equals(array.dtype())) {
      return array;
    } else if (array.dtype().isFloat() && declared.isFloat()) {
      return array.to(dtype == null || model.parameters().isEmpty() ? declared : dtype);
    }
    // Bytes for floats may be an image that is yet to be scaled, so the model refuses them.
    boolean image = array.dtype().equals(DType.UINT8) && declared.isFloat();
    NDArray other = array.to(declared);
    return !image && other.to(DType.FLOAT64).eq(array.to(DType.FLOAT64)).all().item() == 1
        ? other
        : array;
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
