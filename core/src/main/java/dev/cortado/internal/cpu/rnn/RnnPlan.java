package dev.cortado.internal.cpu.rnn;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.Workers;
import dev.cortado.internal.cpu.matmul.Panels;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.List;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The sizes of a recurrent layer and how its work is split, for both passes.
 *
 * <p>Work that does not depend on the previous step is one large product over all frames. The rest
 * is split by direction and by sample, so each thread runs whole sequences with no barrier between
 * steps. Rows never interact there, so the split cannot change a result.
 */
final class RnnPlan {
  /** The samples that one thread runs in one direction: the ranks in [first, end). */
  record SampleRange(int direction, int first, int end) {}

  interface Task {
    void run(SampleRange range, long scratch);
  }

  final RnnKernel.Layer layer;
  final CellType cell;
  final PackedBatch batch;
  final DType stored;
  final DType type;
  final int directions;
  final long inputSize;
  final long cells;
  final long gateSize;
  final long outputSize;
  final boolean projected;

  private final KernelWorkspace workspace;
  private final GemmTiles tiles;

  RnnPlan(RnnKernel.Layer layer, KernelWorkspace workspace) {
    this.layer = layer;
    this.workspace = workspace;
    RnnKernel.Weights weights = layer.weights().getFirst();
    cell = layer.options().cell();
    batch = new PackedBatch(layer.lengths(), layer.x().shape().size(0));
    stored = layer.x().dtype();
    type = Types.computed(stored);
    tiles = GemmTiles.of(type);
    directions = layer.weights().size();
    inputSize = layer.x().shape().size(2);
    gateSize = weights.hidden().shape().size(0);
    cells = gateSize / cell.gates();
    outputSize = weights.hidden().shape().size(1);
    projected = weights.projection() != null;
  }

  Matrix perFrame(long columns) {
    return workspace.matrix(type, batch.rows(), columns);
  }

  Matrix perGate(long columns) {
    return workspace.matrix(type, gateSize, columns);
  }

  /** Returns a matrix of zeros with a row for each sample, by rank. */
  Matrix perSample(long columns) {
    Matrix matrix = workspace.matrix(type, batch.samples(), columns);
    Raw.zero(matrix.address(), batch.samples() * matrix.rowStride());
    return matrix;
  }

  /** Returns a bias, or zeros if there is none, as an addend for {@link Panels#multiply}. */
  Matrix addend(@Nullable View bias, long columns) {
    Matrix row = workspace.zeros(type, columns);
    if (bias != null) {
      Matrix.repeating(bias).copyTo(row, 1, columns);
    }
    return row;
  }

  /** Allocates a packed right-hand side. */
  Panels panels(long depth, long columns) {
    return Panels.at(workspace.bytes(Panels.bytes(tiles, depth, columns)), tiles, depth, columns);
  }

  /**
   * Returns a weight's transpose as a packed right-hand side. Unless that was kept from an earlier
   * call, it is still empty, and the action that fills it is added to a list.
   */
  Panels transposed(View weight, List<Runnable> packing) {
    long depth = weight.shape().size(1);
    long columns = weight.shape().size(0);
    Matrix b = Matrix.rowsOf(weight).transposed();
    Storage kept =
        Derived.find(
            List.of(RnnPlan.class, tiles),
            List.of(weight),
            Panels.bytes(tiles, depth, columns),
            address -> Panels.at(address, tiles, depth, columns).pack(b));
    if (kept != null) {
      return Panels.at(workspace.keep(kept), tiles, depth, columns);
    }
    Panels empty = panels(depth, columns);
    packing.add(() -> empty.pack(b));
    return empty;
  }

  /** Tells whether a padded array can be used as packed rows without a copy. */
  boolean isPacked(View padded) {
    return padded.dtype() == type && !batch.hasPadding();
  }

  /** Returns the input's frames as rows of the compute type. */
  Matrix packedInput() {
    if (isPacked(layer.x())) {
      return Matrix.rowsOf(layer.x());
    }
    Matrix rows = perFrame(inputSize);
    batch.pack(layer.x(), rows);
    return rows;
  }

  /** Returns one direction's saved values, with a row for each frame. */
  Matrix saved(View reserve, int direction) {
    return Matrix.rowMajor(reserve.address(), stored, cell.savedValues() * cells)
        .from(direction * batch.rows(), 0);
  }

  /** Returns one sample's row of a state (D, N, size). */
  Matrix stateRow(View state, int direction, int rank) {
    return Matrix.rowsOf(state).from((long) direction * batch.samples() + batch.sample(rank), 0);
  }

  /** Copies a range of a state, if present, to rows ordered by rank. */
  void load(@Nullable View state, SampleRange range, Matrix rows) {
    for (int rank = range.first; state != null && rank < range.end; rank++) {
      stateRow(state, range.direction, rank).copyTo(rows.from(rank, 0), 1, state.shape().size(-1));
    }
  }

  /** The inverse of {@link #load}. */
  void store(Matrix rows, SampleRange range, @Nullable View state) {
    for (int rank = range.first; state != null && rank < range.end; rank++) {
      rows.from(rank, 0).copyTo(stateRow(state, range.direction, rank), 1, state.shape().size(-1));
    }
  }

  /** Runs an action for each direction in parallel. */
  void forEachDirection(IntConsumer action) {
    Workers.run(
        directions,
        Workers.threadsFor(4.0 * directions * gateSize * outputSize),
        0,
        (direction, _) -> action.accept(direction));
  }

  /**
   * Runs each direction's large products. With as many threads as directions, each thread takes
   * one: it then packs less, and has the rows in its own cache for the time steps.
   */
  void multiplyForEachDirection(IntConsumer action) {
    int threads = Workers.threads() == directions ? threads() : 1;
    Workers.run(directions, threads, 0, (direction, _) -> action.accept(direction));
  }

  private int threads() {
    return Workers.threadsFor(
        (double) directions * batch.rows() * gateSize * (outputSize + 64) * 2 / tiles.lanes());
  }

  /** Splits the samples of each direction among threads, skipping empty ranges. */
  void forEachRange(long scratchBytes, Task task) {
    int threads = threads();
    int parts = Math.clamp(batch.samples(), 1, Math.ceilDiv(threads, directions));
    int[] bounds = batch.split(parts);
    Workers.run(
        directions * parts,
        threads,
        scratchBytes,
        (index, scratch) -> {
          int part = index / directions;
          if (bounds[part] < bounds[part + 1]) {
            task.run(new SampleRange(index % directions, bounds[part], bounds[part + 1]), scratch);
          }
        });
  }
}
