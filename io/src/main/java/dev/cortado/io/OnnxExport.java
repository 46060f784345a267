package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.onnx.export.ExportRequest;
import dev.cortado.io.internal.onnx.export.Exporter;
import dev.cortado.nn.Layer;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.UnaryLayer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Writes a function of arrays as an ONNX model of opset 18.
 *
 * {@snippet :
 * OnnxExport.of(in -> List.of(model.forward(in.get(0), in.get(1))))
 *     .input("frames", frames, Map.of(0, "time", 1, "batch"))
 *     .input("lengths", lengths, Map.of(0, "batch"))
 *     .output("logits")
 *     .namesFrom(model)
 *     .write(Path.of("model.onnx"));
 * }
 *
 * <p>The function is called in prediction (eval) mode, without recording or autocast: once on the
 * examples, and then at many sizes of each dynamic axis, on placeholders without values. The arrays
 * that it closes over become the model's weights.
 *
 * <p>The model fails at sizes that the export has not verified. An axis has no upper limit if only
 * Cortado's operators and layers use its size. If the function itself reads the size, every size is
 * checked: those in its {@link #range}, or else up to 4,096 or twice the example's size.
 */
public final class OnnxExport {
  private final Function<List<NDArray>, List<NDArray>> function;
  private final List<ExportRequest.Input> inputs = new ArrayList<>();
  private final List<ExportRequest.Output> outputs = new ArrayList<>();
  private final Set<String> usedNames = new HashSet<>();
  private final Map<String, ExportRequest.Range> ranges = new HashMap<>();
  private final List<Layer> layers = new ArrayList<>();
  private final Map<String, String> metadata = new LinkedHashMap<>();

  private OnnxExport(Function<List<NDArray>, List<NDArray>> function) {
    this.function = function;
  }

  /** Starts the export of a function, which gets the inputs in the order they are added. */
  public static OnnxExport of(Function<List<NDArray>, List<NDArray>> function) {
    return new OnnxExport(Arguments.notNull("OnnxExport", "the function", function));
  }

  /** Starts the export of a layer's forward pass, with weights named after its parameters. */
  public static OnnxExport of(UnaryLayer layer) {
    return of(in -> List.of(layer.forward(onlyInput(in)))).namesFrom(layer);
  }

  /** Adds an input with the example's type and fixed shape. */
  public OnnxExport input(String name, NDArray example) {
    return input(name, example, Map.of());
  }

  /** Adds an input whose named axes are dynamic. Axes with the same name have the same size. */
  public OnnxExport input(String name, NDArray example, Map<Integer, String> dynamicAxes) {
    Shape shape = Arguments.notNull("OnnxExport", "the example", example).shape();
    Map<Integer, String> axes = ExportRequest.normalizeAxes(name, requireNames(dynamicAxes), shape);
    inputs.add(new ExportRequest.Input(claimName(name), example, axes));
    return this;
  }

  /**
   * Names the function's next result. The defaults are "output0", "output1" and so on. An axis that
   * has the size of a dynamic input axis gets that axis's name.
   */
  public OnnxExport output(String name) {
    return output(name, Map.of());
  }

  /** Names the function's next result and some of its axes. */
  public OnnxExport output(String name, Map<Integer, String> dynamicAxes) {
    Map<Integer, String> axes = requireNames(dynamicAxes);
    outputs.add(new ExportRequest.Output(claimName(name), axes));
    return this;
  }

  /**
   * Limits a dynamic axis to an inclusive range; the model fails at other sizes. If the function
   * reads the size, the export checks every size in the range, up to 500,000 of them.
   */
  public OnnxExport range(String axis, long least, long most) {
    requireName("an axis", axis);
    if (least < 0 || most < Math.max(2, least)) {
      throw new CortadoException(
          "OnnxExport: got the range %d to %d; expected a rising one, from 0 or more to 2 or more"
              .formatted(least, most));
    }
    ranges.put(axis, new ExportRequest.Range(least, most));
    return this;
  }

  /** Names the exported weights after a layer's parameters and buffers. */
  public OnnxExport namesFrom(Layer layer) {
    layers.add(Arguments.notNull("OnnxExport", "the layer", layer));
    return this;
  }

  /** Adds an entry to the model's metadata, such as an alphabet. */
  public OnnxExport metadata(String key, String value) {
    metadata.put(
        requireName("a metadata entry", key),
        Arguments.notNull("OnnxExport", "the metadata's value", value));
    return this;
  }

  /**
   * Writes the model. The file is replaced atomically, so a failure leaves the old one intact.
   *
   * @throws CortadoException listing all that ONNX cannot express; or if the function depends on a
   *     dynamic size in a way that cannot be expressed, or needs 2 GiB or more
   */
  public void write(Path path) {
    Map<String, NDArray> names = new LinkedHashMap<>();
    for (Layer layer : layers) {
      // A quantized weight's codes are a buffer of the same name.
      Map<String, Parameter> stored = new LinkedHashMap<>(layer.parameters());
      stored.putAll(layer.buffers());
      stored.forEach((name, part) -> names.putIfAbsent(name, part.data()));
    }
    ExportRequest request = new ExportRequest(function, inputs, outputs, ranges, names, metadata);
    try {
      Exporter.export(request, Arguments.notNull("OnnxExport", "the path", path));
    } catch (IOException e) {
      throw failure(path, FileErrors.reason(e), e);
    } catch (CortadoException e) {
      throw failure(path, String.valueOf(e.getMessage()), e);
    }
  }

  private static CortadoException failure(Path path, String reason, Exception cause) {
    return new CortadoException(
        FileErrors.printable("cannot export ONNX to " + path + ": " + reason), cause);
  }

  private static NDArray onlyInput(List<NDArray> inputs) {
    if (inputs.size() != 1) {
      throw new CortadoException("there are " + inputs.size() + " inputs; expected 1 for a layer");
    }
    return inputs.getFirst();
  }

  private String claimName(String name) {
    if (!usedNames.add(requireName("an input or output", name))) {
      throw new CortadoException(
          "OnnxExport: the name %s is taken; expected a new one for each input and output"
              .formatted(FileErrors.printable(FileErrors.quote(name))));
    }
    return name;
  }

  private static Map<Integer, String> requireNames(Map<Integer, String> axes) {
    Arguments.notNull("OnnxExport", "the map of axes", axes)
        .forEach(
            (axis, name) ->
                requireName("axis " + Arguments.notNull("OnnxExport", "an axis", axis), name));
    return Map.copyOf(axes);
  }

  private static String requireName(String what, String name) {
    if (Arguments.notNull("OnnxExport", "the name of " + what, name).isEmpty()) {
      throw new CortadoException(
          "OnnxExport: " + what + " has no name; expected one character or more");
    }
    return name;
  }
}
