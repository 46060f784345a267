package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Functional;
import dev.cortado.ops.internal.quantized.QuantizedWeight;
import java.util.Arrays;
import java.util.List;
import java.util.function.BinaryOperator;

/** Gathers and scatters, whose negative indices count from the end, and selection by value. */
final class OnnxIndexOps extends OnnxFamily {
  OnnxIndexOps() {
    startFamily("Indexing");
    add("Gather", 1, "data !indices", a -> gather(a.axis("axis", 0)));
    add("GatherElements", 11, "data !indices", a -> gatherElements(a.axis("axis", 0)));
    add("GatherND", 11, "data !indices", a -> gatherNd(a.axis("batch_dims", 0)));
    add("Scatter", 9, "data !indices updates", a -> scatterElements(a.axis("axis", 0), "none"));
    add(
        "ScatterElements",
        11,
        "data !indices updates",
        a -> scatterElements(a.axis("axis", 0), reduction(a)));
    add("ScatterND", 11, "data !indices updates", a -> scatterNd(reduction(a)));
    unary("NonZero", 9, x -> x.nonzero().transpose());
    add("Compress", 9, "input condition", OnnxIndexOps::compress);
  }

  /** Resolves negative indices. One that is out of range stays so. */
  static NDArray fromEnd(NDArray indices, long size) {
    return NDArray.where(indices.lt(0), indices.add(size), indices);
  }

  /** Returns the second input as indices of an axis, with no work if none can be negative. */
  private static NDArray indices(NodeCall c, int axis) {
    boolean resolved = c.isOnHost(1) && Arrays.stream(c.longs(1)).allMatch(index -> index >= 0);
    return resolved ? c.input(1) : fromEnd(c.input(1), c.input(0).size(axis));
  }

  private static Body gather(int axis) {
    return c -> {
      if (QuantizedWeight.of(c.input(0)) != null) {
        return Functional.embedding(indices(c, 0), c.input(0));
      }
      return c.isOnHost(1) && c.shape(1).rank() == 0
          ? c.input(0).select(axis, c.integer(1))
          : c.input(0).take(axis, indices(c, axis));
    };
  }

  private static Body gatherElements(int axis) {
    return c -> c.input(0).gather(axis, indices(c, axis));
  }

  private static Body gatherNd(int batchAxes) {
    return c -> c.input(0).index(coordinates(c.input(0), c.input(1), batchAxes));
  }

  /** Returns an index array for each batch axis, and for each entry of the indices' last axis. */
  private static NDArray[] coordinates(NDArray x, NDArray indices, int batchAxes) {
    if (batchAxes < 0 || batchAxes >= indices.rank() || indices.size(-1) > x.rank() - batchAxes) {
      throw new CortadoException(
          "indices of the shape %s with %d batch axes do not fit data of the shape %s"
              .formatted(indices.shape(), batchAxes, x.shape()));
    }
    Shape points = Shapes.part(indices.shape(), 0, indices.rank() - 1);
    NDArray[] perAxis = new NDArray[batchAxes + (int) indices.size(-1)];
    Arrays.setAll(
        perAxis,
        axis ->
            axis < batchAxes
                ? Factories.arange(x.size(axis), x.device())
                    .reshape(Shapes.line(points, axis, x.size(axis)))
                : fromEnd(indices.select(-1, axis - batchAxes), x.size(axis)));
    return perAxis;
  }

  private static String reduction(OnnxAttributes a) {
    return a.choice("reduction", "none", "add", "mul", "max", "min");
  }

  private static Body scatterElements(int axis, String reduction) {
    return c -> {
      NDArray x = c.input(0);
      NDArray indices = indices(c, axis);
      NDArray updates = NodeCall.requireShape(2, c.input(2), indices.shape());
      return switch (reduction) {
        case "none" -> x.scatter(axis, indices, updates);
        case "add" -> x.scatterAdd(axis, indices, updates);
        default ->
            scatter(x, x.rank(), numbered(x, x.rank()).gather(axis, indices), updates, reduction);
      };
    };
  }

  private static Body scatterNd(String reduction) {
    return c -> {
      NDArray x = c.input(0);
      NDArray[] coordinates = coordinates(x, c.input(1), 0);
      int axes = coordinates.length;
      long[] points = Shapes.part(c.input(1).shape(), 0, c.input(1).rank() - 1).toArray();
      Shape picked = Shape.of(Shapes.splice(x.shape().toArray(), 0, axes, points));
      NDArray updates = NodeCall.requireShape(2, c.input(2), picked);
      return reduction.equals("none")
          ? x.indexPut(List.of(coordinates), updates)
          : scatter(x, axes, numbered(x, axes).index(coordinates), updates, reduction);
    };
  }

  /** Numbers the entries of the leading axes in row-major order. */
  private static NDArray numbered(NDArray x, int axes) {
    Shape leading = Shapes.part(x.shape(), 0, axes);
    return Factories.arange(leading.size(), x.device()).reshape(leading);
  }

  /** Combines updates with the entries of the leading axes that have these numbers. */
  private static NDArray scatter(
      NDArray x, int axes, NDArray numbers, NDArray updates, String reduction) {
    long width = Shapes.part(x.shape(), axes, x.rank()).size();
    NDArray rows = x.reshape(Shapes.part(x.shape(), 0, axes).size(), width);
    NDArray targets = numbers.reshape(numbers.size());
    NDArray values = updates.reshape(numbers.size(), width);
    NDArray result =
        switch (reduction) {
          case "add" -> rows.indexAdd(0, targets, values);
          case "mul" -> combine(rows, targets, values, NDArray::mul);
          case "max" -> combine(rows, targets, values, NDArray::maximum);
          default -> combine(rows, targets, values, NDArray::minimum);
        };
    return result.reshape(x.shape());
  }

  /**
   * Only sums have a kernel. The others sort the updates by their row, and scan each run in log n
   * steps, so that its last update, the one that a copy keeps, has them all.
   */
  private static NDArray combine(
      NDArray rows, NDArray targets, NDArray updates, BinaryOperator<NDArray> f) {
    NDArray order = targets.argsort(0);
    NDArray sorted = targets.take(0, order);
    NDArray values = updates.take(0, order);
    long count = targets.size();
    for (long gap = 1; gap < count; gap *= 2) {
      NDArray sameRow = sorted.slice(0, gap, count).eq(sorted.slice(0, 0, -gap)).unsqueeze(1);
      NDArray later = values.slice(0, gap, count);
      NDArray joined = NDArray.where(sameRow, f.apply(values.slice(0, 0, -gap), later), later);
      values = NDArray.concat(List.of(values.slice(0, 0, gap), joined), 0);
    }
    return rows.indexCopy(0, sorted, f.apply(rows.take(0, sorted), values));
  }

  private static Body compress(OnnxAttributes a) {
    boolean flat = !a.has("axis");
    int axis = a.axis("axis", 0);
    return c -> {
      NDArray x = flat ? c.input(0).reshape(c.input(0).size()) : c.input(0);
      OperatorChecks.hasRank("the condition", c.input(1), 1, "a vector");
      return x.take(axis, c.input(1).slice(0, 0, x.size(axis)).nonzero().squeeze(1));
    };
  }
}
