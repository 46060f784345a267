package dev.cortado.gpu.internal.kernels;

import dev.cortado.Shape;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.CellPrograms;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.RnnKernel.Weights;
import dev.cortado.internal.kernel.View;

/** Launches rnn_forward.cu: one large product for all inputs, and then a launch for each step. */
final class GpuRnnForward {
  private static final String BAD_LENGTH =
      "the length of sample %2$s is %1$s; expected 0 to %3$s, the number of steps";

  private GpuRnnForward() {}

  static void run(GpuRnn pass, RnnKernel.Forward forward) {
    if (pass.samples == 0) {
      return;
    }
    Launcher launcher = pass.launcher;
    RnnKernel.Layer layer = pass.layer;
    Program program = CellPrograms.forward(layer.options(), pass.stored, true);
    KernelSource source = pass.source("rnn_forward", "cell_step", program, program.inputs().size());
    pass.call(source.withKernel("rnn_check"))
        .with(launcher.errors.codeOfFormat(BAD_LENGTH))
        .with(launcher.errors.address())
        .forEach(pass.samples);

    View fromInput = inputGates(pass);
    View initialCell = layer.initial().cell();
    View cell = initialCell == null ? null : pass.copy(initialCell, pass.computed);
    View hidden = pass.copy(layer.initial().hidden(), pass.computed);
    View next = pass.state(pass.cells);
    Kernel.Matmul product = pass.wide ? hiddenProduct(pass) : null;
    for (long step = 0; step < pass.steps; step++) {
      if (product != null) {
        pass.multiply(product.a(), product.b(), product.output());
      }
      pass.launch(
          pass.call(source.withKernel("rnn_step"))
              .with(step)
              .pointers(hidden, next, pass.projected ? null : forward.output())
              .with(pass.perDirection(Weights::hidden))
              .with(pass.perDirection(Weights::inputBias))
              .with(pass.perDirection(Weights::hiddenBias))
              .pointers(fromInput, cell, forward.reserve())
              .pointers(
                  product == null ? null : product.output(), product == null ? null : product.a()),
          pass.cells);
      if (pass.projected) {
        pass.launch(
            pass.call(source.withKernel("rnn_project"))
                .with(step)
                .pointers(next, hidden, forward.output())
                .with(pass.perDirection(Weights::projection)),
            pass.outputs);
      } else {
        View swap = hidden;
        hidden = next;
        next = swap;
      }
    }
    GpuMap.copy(launcher, hidden, forward.last().hidden());
    View lastCell = forward.last().cell();
    if (cell != null && lastCell != null) {
      GpuMap.copy(launcher, cell, lastCell);
    }
  }

  /** Returns the product of the hidden states, which each step rewrites, and their weights. */
  private static Kernel.Matmul hiddenProduct(GpuRnn pass) {
    long[] strides = {pass.gateRows * pass.cells, 1, pass.cells};
    return new Kernel.Matmul(
        pass.copy(pass.layer.initial().hidden(), pass.stored),
        pass.stacked(Weights::hidden)
            .restride(Shape.of(pass.directions, pass.cells, pass.gateRows), strides, 0),
        null,
        pass.state(pass.gateRows));
  }

  /** The result has the compute type, since it must not be rounded. */
  private static View inputGates(GpuRnn pass) {
    View x = pass.frames(pass.layer.x());
    View gates = pass.perFrame(pass.computed, pass.gateRows);
    pass.multiply(x, GpuRnn.transposed(pass.stacked(Weights::input)), gates);
    return gates;
  }
}
