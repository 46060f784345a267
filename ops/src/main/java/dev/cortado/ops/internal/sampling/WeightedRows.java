package dev.cortado.ops.internal.sampling;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Axes;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.ShapeTracer;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.op.Call;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Saved;
import dev.cortado.internal.operators.Formula;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.UnaryOperator;

/**
 * Weighted sums of a table's rows: {@code sums[p] = sum over t of weights[p, t] * table[rows[p,
 * t]]}. Only a tile of the gathered rows exists at a time, and none is saved for the backward pass.
 *
 * <p>The table, the weights and the gradient of the sums meet in one trilinear form. Each step here
 * is its derivative by one of them, so the three are each other's gradients, to any order.
 */
public final class WeightedRows {
  private static final int TABLE = 0;
  private static final int WEIGHTS = 1;
  private static final int SUMS = 2;

  /** The elements gathered at once: few enough for a CPU's cache, and enough to keep a GPU busy. */
  private static final long CPU_TILE = 1 << 18;

  private static final long DEVICE_TILE = 1 << 24;

  /** Unused taps have the weight 0, and must not spread the NaN or infinity that they point at. */
  private static final Formula PRODUCT = new Formula(t -> t.a().mul(t.b()).absorbedBy(t.b()));

  /** The operand that a step computes. The step's inputs are the other two, and the rows. */
  private record Derivative(int operand, long tableRows) {}

  private static final Operator<Derivative> STEP =
      Operator.step(
          "weighted_rows",
          (wanted, in) ->
              Scopes.keeping(
                  () ->
                      switch (wanted.operand) {
                        case TABLE -> spread(wanted.tableRows, in[2], in[0], in[1]);
                        case WEIGHTS -> dots(in[0], in[2], in[1]);
                        default -> gather(in[0], in[2], in[1]);
                      }),
          WeightedRows::gradient);

  private WeightedRows() {}

  /** Maps a float32 or float64 table (rows, C) to the sums (..., C), for taps (..., T). */
  public static NDArray sums(NDArray table, Taps taps) {
    NDArray rows = taps.indices().flatten(0, -2);
    NDArray weights = taps.weights().to(table.dtype()).flatten(0, -2);
    return STEP.apply(new Derivative(SUMS, table.size(0)), table, weights, rows)
        .reshape(Shapes.withSize(taps.indices().shape(), taps.indices().rank() - 1, table.size(1)));
  }

  /** Adds the adjoint of {@link #sums} to a table, in place and unrecorded. */
  public static void addTo(NDArray table, NDArray rows, NDArray weights, NDArray sums) {
    long tile = tile(rows, table);
    for (long start = 0; start < rows.size(0); start += tile) {
      try (var _ = Scope.open()) {
        NDArray terms =
            PRODUCT.map(
                table.dtype(),
                sums.slice(0, start, start + tile).unsqueeze(1),
                weights.slice(0, start, start + tile).unsqueeze(2));
        NDArray updates = terms.flatten(0, 1);
        NDArray indices = rows.slice(0, start, start + tile).flatten().unsqueeze(1);
        View spread = Array.viewOf(indices).broadcastTo(updates.shape());
        Launch.run(new Kernel.ScatterAdd(Array.viewOf(updates), 0, spread, Array.viewOf(table)));
      }
    }
  }

  /** Joins a function of each tile of points, given its gathered rows and its part of an array. */
  public static NDArray byTile(
      NDArray table, NDArray rows, NDArray perPoint, BinaryOperator<NDArray> function) {
    // An export tries sizes up to 2^30, and needs the same steps at each of them.
    long tile = tile(rows, table);
    if (rows.size(0) <= tile || Tracer.current() instanceof ShapeTracer) {
      return function.apply(table.take(0, rows), perPoint);
    }
    List<NDArray> parts = new ArrayList<>();
    for (long start = 0; start < rows.size(0); start += tile) {
      try (Scope scope = Scope.open()) {
        NDArray gathered = table.take(0, rows.slice(0, start, start + tile));
        parts.add(scope.keep(function.apply(gathered, perPoint.slice(0, start, start + tile))));
      }
    }
    return NDArray.concat(parts, 0);
  }

  private static long tile(NDArray rows, NDArray table) {
    long elements = table.device().equals(Device.cpu()) ? CPU_TILE : DEVICE_TILE;
    return Math.max(1, elements / Math.max(1, rows.size(1) * table.size(1)));
  }

  private static NDArray gather(NDArray table, NDArray rows, NDArray weights) {
    return byTile(
        table,
        rows,
        weights,
        (gathered, part) -> PRODUCT.reduce(Reduction.SUM, Axes.of(1), gathered, part.unsqueeze(2)));
  }

  private static NDArray dots(NDArray table, NDArray rows, NDArray sums) {
    return byTile(
        table,
        rows,
        sums,
        (gathered, part) -> PRODUCT.reduce(Reduction.SUM, Axes.of(2), gathered, part.unsqueeze(1)));
  }

  private static NDArray spread(long tableRows, NDArray rows, NDArray weights, NDArray sums) {
    NDArray table = NDArray.zeros(Shape.of(tableRows, sums.size(1)), sums.dtype(), sums.device());
    addTo(table, rows, weights, sums);
    return table;
  }

  private static UnaryOperator<NDArray> gradient(Call<Derivative> call, int input) {
    int output = call.attributes().operand;
    int operand = input < output ? input : input + 1;
    boolean outputIsFirst = output < TABLE + WEIGHTS + SUMS - output - operand;
    Derivative wanted = new Derivative(operand, call.attributes().tableRows);
    Saved other = call.saveInput(1 - input);
    Saved rows = call.saveInput(2);
    return g ->
        outputIsFirst
            ? STEP.apply(wanted, g, other.get(), rows.get())
            : STEP.apply(wanted, other.get(), g, rows.get());
  }
}
