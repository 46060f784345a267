package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.HostValue;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;

/** Constants, and the operators that read no elements. */
final class OnnxValueOps extends OnnxFamily {
  OnnxValueOps() {
    startFamily("Constants and sizes");
    add("Constant", 1, "", OnnxValueOps::constant);
    addMulti("Identity", 1, "input", 1, _ -> c -> List.of(c.value(0)));
    addMulti("Shape", 1, "data", 1, _ -> shape(0, Long.MAX_VALUE));
    addMulti(
        "Shape",
        15,
        "data",
        1,
        a -> shape(a.integer("start", 0), a.integer("end", Long.MAX_VALUE)));
    addMulti(
        "Size", 1, "data", 1, _ -> c -> List.of(HostValue.scalar(c.shape(0).size(), DType.INT64)));
  }

  private static Body constant(OnnxAttributes a) {
    List<String> given =
        List.of("value", "sparse_value", "value_float", "value_floats", "value_int", "value_ints")
            .stream()
            .filter(a::has)
            .toList();
    if (given.size() != 1) {
      throw new CortadoException(
          "it has the attributes " + a.node().attributes().keySet() + "; expected one, of numbers");
    }
    String name = given.getFirst();
    Supplier<NDArray> value =
        switch (name) {
          case "value_float" -> () -> NDArray.of(new float[] {(float) a.number(name)}).reshape();
          case "value_floats" -> () -> NDArray.of(a.numbers(name)).to(DType.FLOAT32);
          case "value_int" -> () -> NDArray.of(new long[] {a.integer(name)}).reshape();
          case "value_ints" -> () -> NDArray.of(a.integers(name));
          default -> a.tensor(name)::copy;
        };
    return c -> value.get().to(c.device());
  }

  private static MultiBody shape(long start, long end) {
    return c -> {
      long[] sizes = c.shape(0).toArray();
      int from = clamp(start, sizes.length);
      int to = Math.max(from, clamp(end, sizes.length));
      return List.of(HostValue.vector(Arrays.copyOfRange(sizes, from, to)));
    };
  }

  private static int clamp(long axis, int rank) {
    return Math.clamp(axis < 0 ? axis + rank : axis, 0, rank);
  }
}
