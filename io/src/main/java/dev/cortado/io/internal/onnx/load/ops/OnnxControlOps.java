package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.io.internal.imported.ArraySequence;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.ImportedGraph;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.imported.Subgraph;
import dev.cortado.io.internal.onnx.proto.OnnxFile;
import dev.cortado.io.internal.onnx.proto.OnnxSchema;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** The operators that call subgraphs. The nodes inside those may still run on the host. */
final class OnnxControlOps extends OnnxFamily {
  private static final HostValue TRUE = HostValue.scalar(1, DType.BOOL);

  OnnxControlOps() {
    startFamily("Control flow");
    addRandom("If", 1, "#condition", ANY, OnnxControlOps::branch);
    addRandom("Loop", 1, "#count? #condition? state?...", ANY, OnnxControlOps::loop);
    addRandom("Scan", 8, "#lengths? inputs...", ANY, OnnxControlOps::batchedScan);
    addRandom("Scan", 9, "inputs...", ANY, OnnxControlOps::scan);
    addRandom("SequenceMap", 17, "sequence others?...", ANY, OnnxControlOps::map);
  }

  private static MultiBody branch(OnnxAttributes a) {
    ImportedGraph yes = graph(a, "then_branch", 0, a.outputCount());
    ImportedGraph no = graph(a, "else_branch", 0, a.outputCount());
    return c -> c.subgraph(c.integer(0) != 0 ? yes : no).call(List.of());
  }

  private static MultiBody loop(OnnxAttributes a) {
    int states = Math.max(0, a.inputCount() - 2);
    ImportedGraph graph = graph(a, "body", 2 + states, 1 + Math.max(states, a.outputCount()));
    // The values that the body captures follow the inputs, so a call cannot tell which it has.
    boolean counted = a.hasInput(0);
    boolean conditional = a.hasInput(1);
    return c -> {
      long count = counted ? c.integer(0) : Long.MAX_VALUE;
      List<Object> carried = new ArrayList<>(List.of(conditional ? c.value(1) : TRUE));
      carried.addAll(values(c, 2, states));
      Subgraph body = c.subgraph(graph);
      List<List<NDArray>> steps = lists(graph.outputs().size() - carried.size());
      for (long i = 0; i < count && isTrue(c.read(carried.getFirst())); i++) {
        List<Object> arguments = new ArrayList<>(List.of(HostValue.scalar(i, DType.INT64)));
        arguments.addAll(carried);
        carried = collect(c, body.call(arguments), steps);
      }
      List<Object> outputs = new ArrayList<>(carried.subList(1, carried.size()));
      steps.forEach(list -> outputs.add(stack(a, c, list, 1 + outputs.size(), 0)));
      return outputs;
    };
  }

  private static MultiBody scan(OnnxAttributes a) {
    Scan scan = new Scan(a, a.inputCount());
    return c -> scan.run(c, values(c, 0, scan.states), arrays(c, scan.states, scan.inputs));
  }

  /** The first version scans axis 1 of each sample in a batch, up to the sample's length. */
  private static MultiBody batchedScan(OnnxAttributes a) {
    Scan scan = new Scan(a, a.inputCount() - 1);
    return c -> {
      List<NDArray> all = arrays(c, 1, scan.states + scan.inputs);
      long batch = commonLength(all.stream().map(x -> x.size(0)).toList());
      long longest = all.getLast().size(1);
      long[] lengths = c.has(0) ? c.longs(0) : null;
      if (lengths != null
          && (lengths.length != batch
              || Arrays.stream(lengths).anyMatch(n -> n < 0 || n > longest))) {
        throw new CortadoException(
            "expected %d sequence lengths from 0 to %d".formatted(batch, longest));
      }
      List<List<NDArray>> samples = lists(scan.graph.outputs().size());
      for (int n = 0; n < batch; n++) {
        int sample = n;
        long length = lengths == null ? longest : lengths[n];
        List<NDArray> own = all.stream().map(x -> x.select(0, sample)).toList();
        List<NDArray> inputs =
            own.stream().skip(scan.states).map(x -> x.slice(0, 0, length)).toList();
        List<Object> outputs = scan.run(c, own.subList(0, scan.states), inputs);
        for (int i = 0; i < outputs.size(); i++) {
          NDArray y = c.array(outputs.get(i));
          samples.get(i).add(i < scan.states ? y : y.pad(0, 0, longest - length));
        }
      }
      return samples.stream().map(list -> NDArray.stack(list, 0)).toList();
    };
  }

  private static final class Scan {
    final int inputs;
    final int states;
    final ImportedGraph graph;
    private final OnnxAttributes a;
    private final int[] inputAxes;
    private final int[] inputDirections;
    private final int[] outputAxes;
    private final int[] outputDirections;

    Scan(OnnxAttributes a, int given) {
      this.a = a;
      inputs = a.size("num_scan_inputs");
      a.require(inputs <= given, "num_scan_inputs", "at most " + given);
      states = given - inputs;
      graph = graph(a, "body", given, Math.max(states, a.outputCount()));
      int outputs = graph.outputs().size() - states;
      boolean first = a.version() < 9;
      inputDirections = each(first ? "directions" : "scan_input_directions", inputs);
      inputAxes = first ? new int[inputs] : each("scan_input_axes", inputs);
      outputAxes = first ? new int[outputs] : each("scan_output_axes", outputs);
      outputDirections = first ? new int[outputs] : each("scan_output_directions", outputs);
    }

    private int[] each(String name, int count) {
      int[] values = a.has(name) ? a.axes(name) : new int[count];
      a.require(values.length == count, name, count + " values");
      boolean flags = Arrays.stream(values).allMatch(value -> value == 0 || value == 1);
      a.require(flags || name.endsWith("axes"), name, "zeros and ones");
      return values;
    }

    List<Object> run(NodeCall c, List<?> initial, List<NDArray> scanned) {
      // One unbind has one gradient, where a select for each step would have a whole array each.
      List<List<NDArray>> slices = new ArrayList<>();
      for (int i = 0; i < inputs; i++) {
        List<NDArray> parts = scanned.get(i).unbind(inputAxes[i]);
        slices.add(inputDirections[i] == 0 ? parts : parts.reversed());
      }
      long length = commonLength(slices.stream().map(parts -> (long) parts.size()).toList());
      Subgraph body = c.subgraph(graph);
      List<List<NDArray>> steps = lists(outputAxes.length);
      List<Object> carried = new ArrayList<>(initial);
      for (int t = 0; t < length; t++) {
        for (List<NDArray> parts : slices) {
          carried.add(parts.get(t));
        }
        carried = collect(c, body.call(carried), steps);
      }
      for (int i = 0; i < steps.size(); i++) {
        List<NDArray> list = outputDirections[i] == 0 ? steps.get(i) : steps.get(i).reversed();
        carried.add(stack(a, c, list, states + i, outputAxes[i]));
      }
      return carried;
    }
  }

  private static MultiBody map(OnnxAttributes a) {
    ImportedGraph graph = graph(a, "body", a.inputCount(), a.outputCount());
    return c -> {
      List<Object> inputs = values(c, 0, a.inputCount());
      long length = c.sequence(0).size();
      commonLength(
          inputs.stream()
              .map(x -> x instanceof ArraySequence all ? (long) all.size() : length)
              .toList());
      Subgraph body = c.subgraph(graph);
      List<List<NDArray>> results = lists(graph.outputs().size());
      for (int i = 0; i < length; i++) {
        int index = i;
        List<Object> arguments =
            inputs.stream().map(x -> x instanceof ArraySequence all ? all.get(index) : x).toList();
        collect(c, body.call(arguments), results);
      }
      return results;
    };
  }

  private static ImportedGraph graph(OnnxAttributes a, String name, int inputs, int outputs) {
    ImportedGraph graph = a.get(name, ImportedGraph.class);
    if (graph.inputs().size() != inputs || graph.outputs().size() < outputs) {
      throw new CortadoException(
          "its %s has %d inputs and %d outputs; expected %d and %d"
              .formatted(name, graph.inputs().size(), graph.outputs().size(), inputs, outputs));
    }
    return graph;
  }

  /** Appends a call's last outputs to the lists, and returns those before them. */
  private static List<Object> collect(NodeCall c, List<Object> outputs, List<List<NDArray>> lists) {
    int carried = outputs.size() - lists.size();
    for (int i = 0; i < lists.size(); i++) {
      lists.get(i).add(c.array(outputs.get(carried + i)));
    }
    return new ArrayList<>(outputs.subList(0, carried));
  }

  /** Stacks what the body gave as one output. Without any steps, only the file knows its type. */
  private static NDArray stack(
      OnnxAttributes a, NodeCall c, List<NDArray> steps, int output, int axis) {
    if (!steps.isEmpty()) {
      return NDArray.stack(steps, axis);
    }
    OnnxFile.ValueType type =
        a.node().attributes().get(ImportedGraph.METADATA) instanceof OnnxFile.Notes notes
            ? notes.bodyOutputs().get(output)
            : OnnxFile.ValueType.UNKNOWN;
    List<Object> declared = type.sizes() == null ? List.of() : type.sizes();
    long[] sizes = declared.stream().mapToLong(size -> size instanceof Long n ? n : 0).toArray();
    DType dtype = c.type(OnnxSchema.dtype(type.element()).orElse(DType.FLOAT32));
    NDArray empty = NDArray.zeros(Shape.of(Shapes.splice(sizes, 0, 0, 0)), dtype, c.device());
    return type.sizes() == null ? empty : empty.moveAxis(0, axis);
  }

  private static boolean isTrue(HostValue condition) {
    if (condition.shape().size() != 1) {
      throw new CortadoException(
          "its condition has the shape " + condition.shape() + "; expected one element");
    }
    return condition.longs()[0] != 0;
  }

  private static long commonLength(List<Long> lengths) {
    if (Collections.frequency(lengths, lengths.getFirst()) != lengths.size()) {
      throw new CortadoException("its inputs have the lengths " + lengths + "; expected one");
    }
    return lengths.getFirst();
  }

  private static List<Object> values(NodeCall c, int first, int count) {
    return IntStream.range(first, first + count).mapToObj(c::value).toList();
  }

  private static List<NDArray> arrays(NodeCall c, int first, int count) {
    return IntStream.range(first, first + count).mapToObj(c::input).toList();
  }

  private static List<List<NDArray>> lists(int count) {
    return IntStream.range(0, count).<List<NDArray>>mapToObj(_ -> new ArrayList<>()).toList();
  }
}
