package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.io.internal.imported.HostValue;
import dev.cortado.io.internal.imported.NodeCall;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Sequences of arrays, and optionals. An optional that has a value is just that value. */
final class OnnxSequenceOps extends OnnxFamily {
  OnnxSequenceOps() {
    startFamily("Sequences and optionals");
    addValue(
        "SequenceEmpty",
        11,
        "",
        a -> {
          a.dtype("dtype", DType.FLOAT32);
          return _ -> List.of();
        });
    addValue("SequenceConstruct", 11, "inputs...", _ -> NodeCall::inputs);
    addValue(
        "SequenceLength",
        11,
        "sequence",
        _ -> c -> HostValue.scalar(c.sequence(0).size(), DType.INT64));
    addValue(
        "SequenceAt", 11, "sequence #position", _ -> c -> c.sequence(0).get(position(c, 1, 1)));
    addValue(
        "SequenceInsert",
        11,
        "sequence tensor #position?",
        _ -> c -> c.sequence(0).insert(position(c, 2, 0), c.input(1)));
    addValue(
        "SequenceErase",
        11,
        "sequence #position?",
        _ -> c -> c.sequence(0).erase(position(c, 1, 1)));
    addValue("SplitToSequence", 11, "input #split?", OnnxSequenceOps::split);
    addValue("ConcatFromSequence", 11, "sequence", OnnxSequenceOps::concat);
    addValue(
        "Optional",
        15,
        "input?",
        a -> {
          a.ignore("type");
          return c -> c.has(0) ? c.value(0) : Optional.empty();
        });
    addValue(
        "OptionalHasElement",
        15,
        "input?",
        _ -> c -> HostValue.scalar(isPresent(c) ? 1 : 0, DType.BOOL));
    addValue("OptionalGetElement", 15, "input", _ -> OnnxSequenceOps::element);
  }

  /** Adds an operator of one output, which need not be an array. */
  private void addValue(
      String name,
      int since,
      String inputs,
      Function<OnnxAttributes, Function<NodeCall, Object>> translator) {
    addMulti(name, since, inputs, 1, translator.andThen(body -> c -> List.of(body.apply(c))));
  }

  /** Returns an index into the first input. The last, and the default, is so far from its end. */
  private static int position(NodeCall c, int input, int fromEnd) {
    int size = c.sequence(0).size();
    long position = c.integer(input, size - fromEnd);
    if (position < -size || position > size - fromEnd) {
      throw new CortadoException(
          "the position %d is outside a sequence of %d arrays".formatted(position, size));
    }
    return (int) (position < 0 ? position + size : position);
  }

  private static Function<NodeCall, Object> split(OnnxAttributes a) {
    int axis = a.axis("axis", 0);
    boolean keep = a.flag("keepdims", true);
    return c -> {
      NDArray x = c.input(0);
      if (c.has(1) && c.shape(1).rank() > 0) {
        return x.split(axis, c.longs(1));
      }
      return x.size(axis) == 0
          ? List.of()
          : c.has(1) || keep ? x.split(axis, c.integer(1, 1)) : x.unbind(axis);
    };
  }

  private static Function<NodeCall, Object> concat(OnnxAttributes a) {
    int axis = a.axis("axis");
    boolean stack = a.flag("new_axis", false);
    return c ->
        stack
            ? NDArray.stack(c.sequence(0).arrays(), axis)
            : NDArray.concat(c.sequence(0).arrays(), axis);
  }

  private static boolean isPresent(NodeCall c) {
    return c.has(0) && !(c.value(0) instanceof Optional);
  }

  private static Object element(NodeCall c) {
    if (!isPresent(c)) {
      throw new CortadoException("the optional is empty; expected one with a value");
    }
    return c.value(0);
  }
}
