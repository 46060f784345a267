package dev.cortado.internal.kernel;

import dev.cortado.DType;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.RnnKernel.Options;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The elementwise part of each RNN cell's step, and its gradient, for every backend. Only the saved
 * values are in the stored type; everything else stays in the computed one.
 */
public final class CellPrograms {
  private static final ProgramCache FORWARD = new ProgramCache();
  private static final ProgramCache BACKWARD = new ProgramCache();

  /** The outputs of a forward step: the new states, and what the backward step will need. */
  private record Step(List<Expr> states, List<Expr> saved) {}

  private CellPrograms() {}

  /**
   * Inputs: each gate's part from the input, each gate's part from the hidden state, and the cell
   * state of an LSTM or else the hidden state. Outputs: the hidden state before any projection, the
   * cell state of an LSTM, and the saved values if asked for.
   */
  public static Program forward(Options options, DType stored, boolean saves) {
    return FORWARD.get(
        List.of(options, stored, saves),
        builder -> {
          DType type = Types.computed(stored);
          List<Expr> x = byGate(options, builder.inputs(type, options.cell().gates()));
          List<Expr> h = byGate(options, builder.inputs(type, options.cell().gates()));
          Expr state = builder.input(type);
          Step step =
              switch (options.cell()) {
                case LSTM -> lstm(options, x, h, state);
                case GRU -> gru(x, h, state);
                case TANH -> plain(sum(x, h, 0).tanh());
                case RELU -> plain(sum(x, h, 0).relu());
              };
          step.states.forEach(value -> builder.output(value.flushTiny(type), type));
          if (saves) {
            step.saved.forEach(value -> builder.output(value, stored));
          }
        });
  }

  private static Step lstm(Options options, List<Expr> x, List<Expr> h, Expr previous) {
    Expr i = sum(x, h, 0).sigmoid();
    Expr f = sum(x, h, 1).sigmoid();
    Expr g = sum(x, h, 2).tanh();
    Expr o = sum(x, h, 3).sigmoid();
    Expr cell = clip(options, f.fma(previous, i.mul(g)));
    return new Step(List.of(o.mul(cell.tanh()), cell), List.of(i, f, g, o, previous));
  }

  private static Step gru(List<Expr> x, List<Expr> h, Expr previous) {
    Expr r = sum(x, h, 0).sigmoid();
    Expr z = sum(x, h, 1).sigmoid();
    Expr n = r.fma(h.get(2), x.get(2)).tanh();
    return new Step(List.of(z.fma(previous.sub(n), n)), List.of(r, z, n, h.get(2), previous));
  }

  private static Step plain(Expr hidden) {
    return new Step(List.of(hidden), List.of(hidden));
  }

  /**
   * Inputs: the gradient of the hidden state before any projection, that of an LSTM's cell state,
   * and the saved values. Outputs: the gradient of each gate's part from the input; for a GRU, that
   * of each part from the hidden state; for an LSTM or a GRU, the gradient that flows to the
   * previous state directly, not through a weight; and, if projected, the hidden state before the
   * projection.
   */
  public static Program backward(Options options, DType stored, boolean projected) {
    return BACKWARD.get(
        List.of(options, stored, projected),
        builder -> {
          DType type = Types.computed(stored);
          Expr dh = builder.input(type);
          Expr dc = builder.input(type);
          List<Expr> saved = builder.inputs(stored, options.cell().savedValues());
          Expr h = saved.getFirst();
          List<Expr> outputs =
              switch (options.cell()) {
                case LSTM -> lstmGradient(options, dh, dc, saved).subList(0, projected ? 6 : 5);
                case GRU -> gruGradient(dh, saved);
                case TANH -> List.of(dh.mul(h.tanhDerivative()));
                case RELU -> List.of(h.le(0).select(dh.constant(0), dh));
              };
          byBlock(options, outputs).forEach(value -> builder.output(value.flushTiny(type), type));
        });
  }

  /** Reorders values from the order of the weights' blocks to that of the gates. */
  private static List<Expr> byGate(Options options, List<Expr> blocks) {
    return IntStream.range(0, blocks.size())
        .mapToObj(gate -> blocks.get(options.gateOrder().indexOf(gate)))
        .toList();
  }

  /** Reorders the gates' gradients, which lead the outputs, to the order of the weights' blocks. */
  private static List<Expr> byBlock(Options options, List<Expr> outputs) {
    int gates = options.cell().gates();
    List<Expr> ordered = new ArrayList<>(outputs);
    for (int i = 0; i < (options.cell() == CellType.GRU ? 2 * gates : gates); i++) {
      ordered.set(i, outputs.get(i - i % gates + options.gateOrder().get(i % gates)));
    }
    return ordered;
  }

  private static List<Expr> lstmGradient(Options options, Expr dh, Expr dcLater, List<Expr> saved) {
    Expr i = saved.get(0);
    Expr f = saved.get(1);
    Expr g = saved.get(2);
    Expr o = saved.get(3);
    Expr previous = saved.get(4);
    Expr unclipped = f.fma(previous, i.mul(g));
    Expr squashed = clip(options, unclipped).tanh();
    Expr dc = dh.mul(o).fma(squashed.tanhDerivative(), dcLater);
    if (clips(options)) {
      dc =
          unclipped
              .ge(options.clipMin())
              .and(unclipped.le(options.clipMax()))
              .select(dc, dc.constant(0));
    }
    return List.of(
        dc.mul(g).mul(i.sigmoidDerivative()),
        dc.mul(previous).mul(f.sigmoidDerivative()),
        dc.mul(i).mul(g.tanhDerivative()),
        dh.mul(squashed).mul(o.sigmoidDerivative()),
        dc.mul(f),
        o.mul(squashed));
  }

  private static List<Expr> gruGradient(Expr dh, List<Expr> saved) {
    Expr r = saved.get(0);
    Expr z = saved.get(1);
    Expr n = saved.get(2);
    Expr dn = dh.mul(z.constant(1).sub(z)).mul(n.tanhDerivative());
    Expr dr = dn.mul(saved.get(3)).mul(r.sigmoidDerivative());
    Expr dz = dh.mul(saved.get(4).sub(n)).mul(z.sigmoidDerivative());
    return List.of(dr, dz, dn, dr, dz, dn.mul(r), dh.mul(z));
  }

  private static boolean clips(Options options) {
    return Double.isFinite(options.clipMin()) || Double.isFinite(options.clipMax());
  }

  private static Expr clip(Options options, Expr cell) {
    return clips(options)
        ? cell.max(cell.constant(options.clipMin())).min(cell.constant(options.clipMax()))
        : cell;
  }

  private static Expr sum(List<Expr> x, List<Expr> h, int gate) {
    return x.get(gate).add(h.get(gate));
  }
}
