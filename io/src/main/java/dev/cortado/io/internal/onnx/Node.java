package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An ONNX operator with its arguments, or a leaf.
 *
 * @param attributes integers, floats, strings, branches, and lists of integers or strings
 * @param types those of the outputs
 */
record Node(
    String operator,
    List<Value> inputs,
    Map<String, ?> attributes,
    List<DType> types,
    @Nullable Leaf leaf) {

  /** One side of an If. Its input leaves stand for the inputs of that node. */
  record Branch(List<Node> nodes, Value result) {}

  /** Returns the node's outputs, given its place in a list. */
  List<Value> outputs(int place) {
    return types.size() == 1
        ? List.of(new Value(place, 0, types.getFirst()))
        : IntStream.range(0, types.size())
            .mapToObj(index -> new Value(place, index, types.get(index)))
            .toList();
  }

  Node withInputs(UnaryOperator<Value> replacement) {
    List<Value> replaced =
        inputs.stream()
            .map(input -> input.equals(Value.ABSENT) ? input : replacement.apply(input))
            .toList();
    return new Node(operator, replaced, attributes, types, leaf);
  }

  /** Tells whether two nodes are equal, but for the values of a constant. */
  boolean hasFormOf(Node other) {
    if (leaf instanceof Leaf.Constant own && other.leaf instanceof Leaf.Constant theirs) {
      return own.type() == theirs.type() && own.shape().equals(theirs.shape());
    }
    return equals(other);
  }
}
