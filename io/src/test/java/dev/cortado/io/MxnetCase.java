package dev.cortado.io;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import dev.cortado.graph.Graph;
import dev.cortado.ops.Autocast;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One node with its inputs and expected results, as write_mxnet_references.py describes them. */
record MxnetCase(List<String> lines) {
  static List<MxnetCase> parse(String text) {
    return Stream.of(text.split("(?m)^case ", -1))
        .skip(1)
        .map(part -> new MxnetCase(part.lines().toList()))
        .toList();
  }

  String call() {
    return lines.getFirst();
  }

  String operator() {
    return call().split(";", -1)[0];
  }

  void check() {
    try (var _ = Scope.open()) {
      List<NDArray> expected = arrays("out");
      Function<List<NDArray>, List<NDArray>> function =
          function(arrays("in").size(), expected.size());
      checkCall(function, expected);
      if (Boolean.getBoolean("cortado.compiled")) {
        Graph graph = Graph.compile(function);
        for (int pass = 0; pass < 3; pass++) {
          checkCall(graph::call, expected);
        }
        try (var _ = Autocast.to(DType.FLOAT16)) {
          assertThat(function.apply(arrays("in")).getFirst().shape())
              .as(call())
              .isEqualTo(expected.getFirst().shape());
        }
      }
    }
  }

  private void checkCall(Function<List<NDArray>, List<NDArray>> function, List<NDArray> expected) {
    List<NDArray> inputs = arrays("in");
    for (int i = 0; i < inputs.size(); i++) {
      if (!gradient(i).isEmpty()) {
        inputs.get(i).requireGrad();
      }
    }
    List<NDArray> outputs;
    try (var _ = Autograd.record();
        var _ = Autograd.training(!call().contains("__predict__"))) {
      outputs = function.apply(inputs);
    }
    for (int i = 0; i < expected.size(); i++) {
      assertClose("output " + i, outputs.get(i), expected.get(i));
    }
    NDArray y = outputs.getFirst();
    if (y.requiresGrad()) {
      NDArray weights = NDArray.arange(1, y.size() + 1).cos().reshape(y.shape());
      y.backward(isLoss() ? NDArray.onesLike(y) : weights.to(y.dtype()));
    }
    for (int i = 0; i < inputs.size(); i++) {
      NDArray x = inputs.get(i);
      for (NDArray gradient : gradient(i)) {
        assertClose("gradient " + i, x.hasGrad() ? x.grad() : NDArray.zerosLike(x), gradient);
      }
      for (NDArray after : arrays("after" + i)) {
        assertClose("statistic " + i, x, after);
      }
    }
  }

  /** Integers and non-finite values must be equal, and others close: relatively, above 1. */
  private void assertClose(String what, NDArray actual, NDArray expected) {
    boolean half = lines.stream().anyMatch(line -> line.contains(" float16 "));
    double tolerance = expected.dtype().isFloat() ? (half ? 1e-2 : 1e-4) : 0;
    double[] values = actual.toDoubleArray();
    double[] wanted = expected.toDoubleArray();
    boolean close =
        actual.dtype().equals(expected.dtype()) && actual.shape().equals(expected.shape());
    for (int i = 0; close && i < values.length; i++) {
      close =
          Double.isFinite(wanted[i])
              ? Math.abs(values[i] - wanted[i]) <= tolerance * Math.max(1, Math.abs(wanted[i]))
              : Double.compare(values[i], wanted[i]) == 0;
    }
    if (!close) {
      throw new AssertionError(
          "%s: %s is %s; expected %s"
              .formatted(call(), what, describe(actual), describe(expected)));
    }
  }

  private static String describe(NDArray array) {
    return array.dtype() + " " + array.shape() + " " + Arrays.toString(array.toDoubleArray());
  }

  private Function<List<NDArray>, List<NDArray>> function(int inputs, int outputs) {
    String[] names = IntStream.range(0, inputs).mapToObj(i -> "in" + i).toArray(String[]::new);
    String[] heads = IntStream.range(0, outputs).mapToObj(i -> "y:" + i).toArray(String[]::new);
    Symbols symbols = new Symbols().add("y", call(), names);
    MxnetModel model = (call().contains("__numpy__") ? symbols.inNumpyMode() : symbols).load(heads);
    return arrays ->
        model.forward(
            IntStream.range(0, inputs)
                .boxed()
                .collect(Collectors.toMap(i -> names[i], arrays::get)));
  }

  private boolean isLoss() {
    return lines.getLast().startsWith("loss");
  }

  private List<NDArray> gradient(int input) {
    return arrays((isLoss() ? "loss" : "grad") + input);
  }

  private List<NDArray> arrays(String kind) {
    return lines.stream()
        .skip(1)
        .filter(line -> line.startsWith(kind + " "))
        .map(line -> array(line.split(" ", -1)))
        .toList();
  }

  private static NDArray array(String[] words) {
    long[] sizes =
        Stream.of(words[2].split(",", -1))
            .filter(size -> !size.isEmpty())
            .mapToLong(Long::parseLong)
            .toArray();
    double[] values = Stream.of(words).skip(3).mapToDouble(Double::parseDouble).toArray();
    return NDArray.of(values).reshape(Shape.of(sizes)).to(DType.of(words[1]));
  }
}
