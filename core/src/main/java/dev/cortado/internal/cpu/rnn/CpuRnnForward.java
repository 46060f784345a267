package dev.cortado.internal.cpu.rnn;

import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.matmul.Gemm;
import dev.cortado.internal.cpu.matmul.Panels;
import dev.cortado.internal.cpu.rnn.RnnPlan.SampleRange;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.CellPrograms;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The forward pass of one direction of a recurrent layer. States stay in the compute type. */
public final class CpuRnnForward {
  private final RnnKernel.Forward kernel;
  private final RnnPlan plan;
  private final PackedBatch batch;
  private final RnnKernel.Weights weights;
  private final RowKernel cell;
  private final RowKernel narrow;
  private final Panels recurrent;
  private final @Nullable Panels projection;
  private final List<Runnable> packing = new ArrayList<>();
  private final Matrix hiddenBias;
  private final Matrix zeros;
  private final Matrix fromInput;
  private final Matrix fromHidden;
  private final Matrix hidden;
  private final Matrix unprojected;
  private final Matrix carried;
  private final Matrix output;
  private final @Nullable Matrix saved;

  public static void run(RnnKernel.Forward kernel) {
    try (KernelWorkspace workspace = new KernelWorkspace()) {
      RnnPlan plan = new RnnPlan(kernel.layer(), workspace);
      Matrix x = plan.packedInput();
      List<CpuRnnForward> directions = new ArrayList<>();
      for (int direction = 0; direction < plan.directions; direction++) {
        directions.add(new CpuRnnForward(kernel, plan, direction));
      }
      plan.multiplyForEachDirection(direction -> directions.get(direction).multiplyInput(x));
      plan.forEachDirection(direction -> directions.get(direction).packing.forEach(Runnable::run));
      plan.forEachRange(
          directions.getFirst().cell.scratchBytes(),
          (range, scratch) -> directions.get(range.direction()).runSequences(range, scratch));
      plan.batch.zeroPadding(kernel.output());
    }
  }

  private CpuRnnForward(RnnKernel.Forward kernel, RnnPlan plan, int direction) {
    this.kernel = kernel;
    this.plan = plan;
    batch = plan.batch;
    weights = plan.layer.weights().get(direction);
    View reserve = kernel.reserve();
    saved = reserve == null ? null : plan.saved(reserve, direction);
    cell =
        RowKernel.dense(CellPrograms.forward(plan.layer.options(), plan.stored, saved != null), 0);
    narrow = RowKernel.dense(Program.cast(plan.type, plan.stored), 0);
    recurrent = plan.transposed(weights.hidden(), packing);
    View projecting = weights.projection();
    projection = projecting == null ? null : plan.transposed(projecting, packing);
    hiddenBias = plan.addend(weights.hiddenBias(), plan.gateSize);
    zeros = plan.addend(null, plan.outputSize);
    // An LSTM's gates can overwrite their pre-activations, which saves a pass over memory.
    boolean inPlace =
        plan.cell == CellType.LSTM
            && plan.stored == plan.type
            && plan.gateSize % GemmTiles.MAX_LANES == 0;
    fromInput = saved != null && inPlace ? saved : plan.perFrame(plan.gateSize);
    fromHidden = plan.cell == CellType.GRU ? plan.perSample(plan.gateSize) : hiddenBias;
    hidden = plan.perSample(plan.outputSize);
    unprojected = plan.projected ? plan.perSample(plan.cells) : hidden;
    carried = plan.cell == CellType.LSTM ? plan.perSample(plan.cells) : hidden;
    output = Matrix.rowsOf(kernel.output()).from(0, direction * plan.outputSize);
  }

  private void multiplyInput(Matrix x) {
    View bias = weights.inputBias();
    Matrix w = Matrix.rowsOf(weights.input()).transposed();
    Matrix addend = bias == null ? null : Matrix.repeating(bias);
    Gemm.multiply(batch.rows(), plan.gateSize, plan.inputSize, x, w, addend, fromInput);
  }

  private void runSequences(SampleRange range, long scratch) {
    plan.load(plan.layer.initial().hidden(), range, hidden);
    plan.load(plan.layer.initial().cell(), range, carried);
    int steps = batch.length(range.first());
    CellOperands operands = new CellOperands(plan.cells);
    for (int i = 0; i < steps; i++) {
      // In reverse, a short sample keeps its initial state until its last frame is reached.
      runStep(range, range.direction() == 0 ? i : steps - 1 - i, operands, scratch);
    }
    plan.store(hidden, range, kernel.last().hidden());
    plan.store(carried, range, kernel.last().cell());
  }

  private void runStep(SampleRange range, int step, CellOperands operands, long scratch) {
    int first = range.first();
    int end = Math.min(range.end(), batch.running(step));
    long row = batch.row(step, first);
    if (plan.cell == CellType.GRU) {
      recurrent.multiply(end - first, hidden.from(first, 0), hiddenBias, fromHidden.from(first, 0));
    } else {
      // Other cells only need the sum of both parts, and the GEMM hides the cache misses.
      Matrix sums = fromInput.from(row, 0);
      recurrent.multiply(end - first, hidden.from(first, 0), sums, sums);
    }
    int gates = plan.cell.gates();
    operands.add(fromInput, row, gates).add(fromHidden, first, gates);
    operands.add(carried, first, 1).add(unprojected, first, 1);
    operands.add(carried, first, plan.cell == CellType.LSTM ? 1 : 0);
    if (saved != null) {
      operands.add(saved, row, plan.cell.savedValues());
    }
    operands.run(cell, end - first, scratch);
    if (projection != null) {
      projection.multiply(end - first, unprojected.from(first, 0), zeros, hidden.from(first, 0));
    }
    for (int rank = first; rank < end; rank++) {
      long to = output.at(batch.paddedRow(step, rank), 0);
      narrow.run(new long[] {hidden.at(rank, 0), to}, plan.outputSize, 0);
    }
  }
}
