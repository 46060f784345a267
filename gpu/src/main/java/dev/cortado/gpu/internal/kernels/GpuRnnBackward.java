package dev.cortado.gpu.internal.kernels;

import static dev.cortado.gpu.internal.kernels.GpuRnn.transposed;

import dev.cortado.Shape;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.CellPrograms;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.RnnKernel.Weights;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Launches rnn_backward.cu for each time step, then large products for the weights and for x. */
final class GpuRnnBackward {
  private final GpuRnn pass;
  private final Launcher launcher;
  private final RnnKernel.Backward kernel;
  private final KernelSource source;

  // Each has a row per frame, with the directions concatenated. A leading d marks a gradient.
  private final View dInputGates;
  private final View dHiddenGates;
  private final View dProjected;
  private final View unprojected;

  GpuRnnBackward(GpuRnn pass, RnnKernel.Backward kernel) {
    this.pass = pass;
    this.kernel = kernel;
    launcher = pass.launcher;
    RnnKernel.Options options = pass.layer.options();
    Program program = CellPrograms.backward(options, pass.stored, pass.projected);
    source =
        pass.source("rnn_backward", "cell_gradient", program, 2)
            .constant("PROJECTED", pass.projected ? 1 : 0);
    dInputGates = pass.perFrame(pass.stored, pass.gateRows);
    dHiddenGates =
        options.cell() == CellType.GRU ? pass.perFrame(pass.stored, pass.gateRows) : dInputGates;
    dProjected = pass.perFrame(pass.stored, pass.projected ? pass.outputs : 0);
    unprojected = pass.perFrame(pass.stored, pass.projected ? pass.cells : 0);
  }

  void run() {
    runSteps();
    View xGradient = kernel.xGradient();
    if (xGradient != null) {
      pass.multiply(dInputGates, pass.stacked(Weights::input), pass.frames(xGradient));
    }
    View x = pass.scratch.dense(pass.stored, pass.steps * pass.samples, pass.features);
    GpuRnn.clearPadding(launcher, pass.layer, pass.layer.x(), x);
    View previous = previousStates();
    for (int direction = 0; direction < pass.directions; direction++) {
      Weights result = kernel.weightGradients().get(direction);
      View dInput = columnsOf(dInputGates, direction);
      View dHidden = columnsOf(dHiddenGates, direction);
      pass.multiply(transposed(dInput), x, result.input());
      pass.multiply(transposed(dHidden), columnsOf(previous, direction), result.hidden());
      View inputBias = result.inputBias();
      View hiddenBias = result.hiddenBias();
      if (inputBias != null && hiddenBias != null) {
        GpuReduction.sum(launcher, dInput, inputBias);
        GpuReduction.sum(launcher, dHidden, hiddenBias);
      }
      View projection = result.projection();
      if (projection != null) {
        View dOutput = columnsOf(dProjected, direction);
        pass.multiply(transposed(dOutput), columnsOf(unprojected, direction), projection);
      }
    }
  }

  private void runSteps() {
    Kernel.Matmul product = pass.wide ? gateProducts() : null;
    long[] weights = pass.wide ? new long[2] : transposedWeights(Weights::hidden);
    long[] projections = transposedWeights(Weights::projection);
    View carried = pass.copy(kernel.lastGradient().hidden(), pass.computed);
    View lastCell = kernel.lastGradient().cell();
    View dCell = lastCell == null ? null : pass.copy(lastCell, pass.computed);
    View[] gates = {pass.state(pass.gateRows), pass.state(pass.gateRows)};
    for (long step = pass.steps - 1; step >= -1; step--) {
      long[] flow = {
        kernel.outputGradient().address(),
        weights[0],
        weights[1],
        (product == null ? gates[Math.floorMod(step + 1, 2)] : product.output()).address(),
        carried.address()
      };
      if (pass.projected || step < 0) {
        pass.launch(
            pass.call(source.withKernel("rnn_hidden_gradient"))
                .with(step)
                .with(flow)
                .pointers(dProjected),
            pass.outputs);
      }
      if (step >= 0) {
        pass.launch(
            pass.call(source.withKernel("rnn_step_gradient"))
                .with(step)
                .with(flow)
                .pointers(gates[Math.floorMod(step, 2)])
                .with(projections)
                .pointers(kernel.reserve(), dCell, dInputGates, dHiddenGates, unprojected)
                .pointers(product == null ? null : product.a()),
            pass.cells);
        if (product != null) {
          pass.multiply(product.a(), product.b(), product.output());
        }
      }
    }
    GpuMap.copy(launcher, carried, kernel.initialGradient().hidden());
    View initialCell = kernel.initialGradient().cell();
    if (dCell != null && initialCell != null) {
      GpuMap.copy(launcher, dCell, initialCell);
    }
  }

  /** Returns a product for each direction and gate, which fills a device better than their sum. */
  private Kernel.Matmul gateProducts() {
    long count = pass.directions * pass.gateRows / pass.cells;
    Shape weights = Shape.of(count, pass.cells, pass.cells);
    return new Kernel.Matmul(
        pass.scratch.dense(pass.stored, count, pass.samples, pass.cells),
        pass.stacked(Weights::hidden).restride(weights, View.rowMajorStrides(weights), 0),
        null,
        pass.scratch.dense(pass.computed, count, pass.samples, pass.cells));
  }

  /** Transposes a weight once, so that every step reads it contiguously. */
  private long[] transposedWeights(Function<Weights, @Nullable View> which) {
    return pass.perDirection(
        weights -> {
          View matrix = which.apply(weights);
          return matrix == null ? null : pass.copy(transposed(matrix), pass.stored);
        });
  }

  private View previousStates() {
    View states = pass.perFrame(pass.stored, pass.outputs);
    if (states.shape().size() > 0) {
      pass.call(source.withKernel("rnn_earlier_states"))
          .pointers(pass.layer.initial().hidden(), kernel.output(), states)
          .forEach(states.shape().size());
    }
    return states;
  }

  private View columnsOf(View rows, int direction) {
    long width = rows.shape().size(1) / pass.directions;
    return rows.restride(
        Shapes.withSize(rows.shape(), 1, width), rows.strides(), direction * width);
  }
}
