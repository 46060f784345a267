package dev.cortado.io.internal.onnx.load.patterns;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.io.internal.imported.ImportedGraph.ValueRef;
import dev.cortado.io.internal.imported.NodeCall;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Some nodes that together compute one layer.
 *
 * @param operands the values that the body reads, which are the first inputs of its call
 * @param body returns null for inputs on which the layer would differ from the nodes
 */
record Match(String layer, List<ValueRef> operands, Function<NodeCall, @Nullable NDArray> body) {
  /** Returns whether arrays have one float type, or will have after autocast. */
  static boolean haveOneFloatType(NDArray... arrays) {
    boolean autocast = ThreadState.current().autocast() != null;
    for (NDArray array : arrays) {
      DType type = array.dtype();
      if (!type.isFloat() || !(autocast || type.equals(arrays[0].dtype()))) {
        return false;
      }
    }
    return true;
  }

  /** Returns whether casts to some types would leave an array as it is, or autocast decides. */
  static boolean areNoOps(List<DType> casts, NDArray x, NodeCall c) {
    boolean autocast = ThreadState.current().autocast() != null;
    return casts.stream()
        .map(c::type)
        .allMatch(type -> type.equals(x.dtype()) || (autocast && type.equals(DType.FLOAT32)));
  }
}
