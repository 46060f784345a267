package dev.cortado.io.internal.onnx;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Types;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A list of nodes that grows, each after its inputs. */
final class Nodes {
  /**
   * The operator that a node is part of, and its inputs, from whose sizes its numbers come.
   *
   * @param name "" outside any operator
   */
  record Origin(String name, List<Value> operands) {
    static final Origin NONE = new Origin("", List.of());
  }

  private final List<Node> list = new ArrayList<>();
  private final List<Origin> origins = new ArrayList<>();
  private final Map<Value, Shape> shapes = new HashMap<>();
  private final @Nullable Map<Node, Integer> places;
  private final List<Value> checks = new ArrayList<>();
  private Origin origin = Origin.NONE;

  private Nodes(@Nullable Map<Node, Integer> places) {
    this.places = places;
  }

  /** Keeps equal nodes apart, since at other sizes they may not be equal. */
  static Nodes forTrace() {
    return new Nodes(null);
  }

  /** Adds each distinct node once. */
  static Nodes merging() {
    return new Nodes(new HashMap<>());
  }

  int count() {
    return list.size();
  }

  Node get(int place) {
    return list.get(place);
  }

  Origin originOf(int place) {
    return origins.get(place);
  }

  Origin origin() {
    return origin;
  }

  void setOrigin(Origin next) {
    origin = next;
  }

  /** Returns the zeros that {@link #require} has made, on which the outputs must wait. */
  List<Value> checks() {
    return checks;
  }

  /**
   * Makes the model fail unless all of some bools are true. ONNX has no assertion, but an index out
   * of bounds is an error, and runtimes report it with the node's name.
   */
  void require(Value holds, String complaint) {
    Value violations =
        add("ReduceSum", Map.of("keepdims", 0), cast(add("Not", holds), DType.INT64));
    Origin outer = origin;
    String prefix = outer.name.isEmpty() ? "" : outer.name + ": ";
    Value zero = longs(0);
    origin = new Origin(prefix + complaint, List.of());
    checks.add(add("Gather", zero, violations));
    origin = outer;
  }

  /** Returns a value unchanged, but only once some checks have passed. */
  Value after(List<Value> passed, Value x) {
    if (passed.isEmpty()) {
      return x;
    }
    Value shape = passed.stream().distinct().reduce(shape(x), (sum, zero) -> add("Add", sum, zero));
    return reshape(x, shape);
  }

  /** Returns indices, which ONNX would count from the end if they were negative. */
  Value checkedIndices(Value indices) {
    // A sort's own indices are valid.
    if (!get(indices.node()).operator().equals("TopK")) {
      require(compare("GreaterOrEqual", indices, whole(indices.type(), 0)), "an index is negative");
    }
    return indices;
  }

  /** Notes that a value is that of an array, whose sizes Java code may have read. */
  Value note(Value value, Shape shape) {
    shapes.put(value, shape);
    return value;
  }

  @Nullable Shape shapeOf(Value value) {
    return shapes.get(value);
  }

  List<Value> outputsOf(int place) {
    return list.get(place).outputs(place);
  }

  List<Value> add(Node node) {
    int place = places == null ? list.size() : places.computeIfAbsent(node, _ -> list.size());
    if (place == list.size()) {
      list.add(node);
      origins.add(origin);
    }
    return outputsOf(place);
  }

  /** Adds a node whose result has the type of its first input. */
  Value add(String operator, Value... inputs) {
    return add(operator, Map.of(), inputs);
  }

  /** Adds a node whose result has the type of its first input. */
  Value add(String operator, Map<String, ?> attributes, Value... inputs) {
    return add(inputs[0].type(), operator, attributes, inputs);
  }

  Value add(DType type, String operator, Map<String, ?> attributes, Value... inputs) {
    return add(new Node(operator, List.of(inputs), attributes, List.of(type), null)).getFirst();
  }

  Value leaf(DType type, Leaf leaf) {
    return add(new Node("", List.of(), Map.of(), List.of(type), leaf)).getFirst();
  }

  Value constant(DType type, Shape shape, MemorySegment values) {
    return leaf(type, Leaf.Constant.of(type, shape, values));
  }

  /** Returns an int64 vector. */
  Value longs(long... values) {
    return constant(DType.INT64, Shape.of(values.length), MemorySegment.ofArray(values));
  }

  /** Returns a 0-d int64. */
  Value whole(long value) {
    return whole(DType.INT64, value);
  }

  /** Returns a 0-d value of any type. */
  Value whole(DType type, long value) {
    if (type.isFloat()) {
      return real(type, (double) value);
    }
    return cast(constant(DType.INT64, Shape.of(), MemorySegment.ofArray(new long[] {value})), type);
  }

  /** Returns a 0-d value of any type. */
  Value real(DType type, double value) {
    return type == DType.FLOAT32
        ? constant(type, Shape.of(), MemorySegment.ofArray(new float[] {(float) value}))
        : cast(
            constant(DType.FLOAT64, Shape.of(), MemorySegment.ofArray(new double[] {value})), type);
  }

  Value zeros(DType type, Shape shape) {
    return expand(whole(type, 0), shape);
  }

  Value cast(Value x, DType type) {
    return x.type() == type ? x : add(type, "Cast", Map.of("to", Schema.code(type)), x);
  }

  Value isNaN(Value x) {
    return add(DType.BOOL, "IsNaN", Map.of(), x);
  }

  /** Returns a 0-d bool that is true if a value is not finite, or if their sum overflows. */
  Value mayHoldNonFinite(Value x) {
    Value sum = add("ReduceSum", Map.of("keepdims", 0), x);
    return isNaN(add("Sub", sum, sum));
  }

  /** Returns a value in the type that Cortado computes it in. */
  Value widen(Value x) {
    return cast(x, Types.computed(x.type()));
  }

  /** Like {@link #widen}, but bools become integers, which ONNX can add and order. */
  Value asNumber(Value x) {
    return x.type() == DType.BOOL ? cast(x, DType.INT32) : widen(x);
  }

  Value compare(String operator, Value a, Value b) {
    return add(DType.BOOL, operator, Map.of(), a, b);
  }

  /** Chooses between two values of a computed type. */
  Value where(Value condition, Value a, Value b) {
    // ONNX Runtime has no Where for bools.
    return a.type() == DType.BOOL
        ? add("Or", add("And", condition, a), add("And", add("Not", condition), b))
        : add(a.type(), "Where", Map.of(), condition, a, b);
  }

  Value reshape(Value x, long... sizes) {
    return reshape(x, longs(sizes));
  }

  Value reshape(Value x, Value sizes) {
    return add("Reshape", Map.of("allowzero", 1), x, sizes);
  }

  Value expand(Value x, Shape shape) {
    return shape.rank() == 0 ? x : add("Expand", x, longs(shape.toArray()));
  }

  Value unsqueeze(Value x, long... axes) {
    return axes.length == 0 ? x : add("Unsqueeze", x, longs(axes));
  }

  Value transpose(Value x, List<Integer> order) {
    // ONNX Runtime takes any Transpose before a Gemm for one that swaps the axes.
    boolean isIdentity = IntStream.range(0, order.size()).allMatch(axis -> order.get(axis) == axis);
    return isIdentity ? x : add("Transpose", Map.of("perm", List.copyOf(order)), x);
  }

  Value slice(Value x, int axis, long start, long end, long step) {
    return add("Slice", x, longs(start), longs(end), longs(axis), longs(step));
  }

  Value take(Value x, int axis, Value indices) {
    return add("Gather", Map.of("axis", axis), x, indices);
  }

  Value concat(List<Value> parts, int axis) {
    return parts.size() == 1
        ? parts.getFirst()
        : add("Concat", Map.of("axis", axis), parts.toArray(new Value[0]));
  }

  /** Applies one of ONNX's reductions; with no axes, there is nothing to do. */
  Value reduce(String operator, Value x, boolean keep, long... axes) {
    return axes.length == 0 ? x : add(operator, Map.of("keepdims", keep ? 1 : 0), x, longs(axes));
  }

  /**
   * Returns a value, or if a 0-d condition holds, what a function makes of it and of another. The
   * function's nodes run only then.
   */
  Value amendIf(Value condition, Value value, List<Value> others, Amendment amendment) {
    List<Value> inputs = new ArrayList<>(List.of(condition, value));
    inputs.addAll(others);
    var branches =
        Map.of(
            "then_branch", branch(inputs, amendment),
            "else_branch", branch(inputs, (inner, same, _) -> inner.add("Identity", same)));
    return add(value.type(), "If", branches, inputs.toArray(new Value[0]));
  }

  interface Amendment {
    Value apply(Nodes nodes, Value value, List<Value> others);
  }

  private static Node.Branch branch(List<Value> inputs, Amendment body) {
    Nodes inner = forTrace();
    List<Value> leaves =
        IntStream.range(1, inputs.size())
            .mapToObj(i -> inner.leaf(inputs.get(i).type(), new Leaf.Input(i)))
            .toList();
    Value result = body.apply(inner, leaves.getFirst(), leaves.subList(1, leaves.size()));
    return new Node.Branch(List.copyOf(inner.list), result);
  }

  /** ONNX Runtime drops a Transpose before a product with a vector, so vectors become matrices. */
  Value matmul(Value a, int rankOfA, Value b, int rankOfB) {
    Value product =
        add("MatMul", rankOfA == 1 ? unsqueeze(a, 0) : a, rankOfB == 1 ? unsqueeze(b, 1) : b);
    long[] added =
        LongStream.of(-2, -1).filter(axis -> (axis == -2 ? rankOfA : rankOfB) == 1).toArray();
    return added.length == 0 ? product : add("Squeeze", product, longs(added));
  }

  /** Returns the vector of all sizes, as they are when the model runs. */
  Value shape(Value x) {
    return add(DType.INT64, "Shape", Map.of(), x);
  }

  /** Returns the vector of the sizes of some axes, as they are when the model runs. */
  Value sizes(Value x, int from, int to) {
    return add(DType.INT64, "Shape", Map.of("start", from, "end", to), x);
  }

  /** Returns the 0-d size of an axis that is counted from the front. */
  Value size(Value x, int axis) {
    return add("Squeeze", sizes(x, axis, axis + 1));
  }

  /** Returns 0, 1, 2 and so on, to before a 0-d count. */
  Value range(Value count) {
    return add("Range", whole(0), count, whole(1));
  }

  /** Returns each element's place in row-major order. */
  Value positions(Shape shape) {
    Value all = range(whole(shape.size()));
    return shape.rank() == 1 ? all : reshape(all, shape.toArray());
  }
}
