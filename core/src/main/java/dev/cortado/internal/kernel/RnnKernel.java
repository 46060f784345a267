package dev.cortado.internal.kernel;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One recurrent layer over whole sequences, in one direction or both. All views are contiguous, and
 * all but the lengths have one float type.
 *
 * <p>Sizes: T steps, N samples, I inputs, H cells, P outputs (H unless projected), D directions and
 * G gates.
 */
public sealed interface RnnKernel extends Kernel {
  /**
   * The cell, and the bounds that an LSTM's cell state is clipped to, which may be infinite.
   *
   * @param onnxOrder whether the weights hold the gates i, o, f, g or z, r, n, as an imported
   *     model's do, and not in the order of {@link CellType}
   */
  record Options(CellType cell, double clipMin, double clipMax, boolean onnxOrder) {
    public Options(CellType cell, double clipMin, double clipMax) {
      this(cell, clipMin, clipMax, false);
    }

    /** Returns the gate, numbered as by {@link CellType}, of each block of a weight's rows. */
    public List<Integer> gateOrder() {
      if (onnxOrder && cell.gates() > 1) {
        return cell == CellType.LSTM ? List.of(0, 3, 1, 2) : List.of(1, 0, 2);
      }
      return List.of(0, 1, 2, 3).subList(0, cell.gates());
    }
  }

  /** One direction's weights: (G H, I), (G H, P), biases of (G H) and a projection (P, H). */
  record Weights(
      View input,
      View hidden,
      @Nullable View inputBias,
      @Nullable View hiddenBias,
      @Nullable View projection) {
    List<View> views() {
      return Kernel.present(input, hidden, inputBias, hiddenBias, projection);
    }
  }

  /** The hidden state (D, N, P) and, for an LSTM, the cell state (D, N, H). */
  record State(View hidden, @Nullable View cell) {}

  /**
   * The arguments of both passes.
   *
   * @param x (T, N, I)
   * @param lengths (N), int64, in any order
   * @param hostLengths the same on the CPU, if the backend {@link Backend#wantsHostLengths wants}
   *     them and the caller has them there
   */
  record Layer(
      Options options,
      View x,
      View lengths,
      @Nullable View hostLengths,
      State initial,
      List<Weights> weights) {
    /** Creates a layer whose lengths are only on its device. */
    public Layer(Options options, View x, View lengths, State initial, List<Weights> weights) {
      this(options, x, lengths, null, initial, weights);
    }

    /** Returns H times the cell's {@link CellType#savedValues}. */
    public long savedPerFrame() {
      View state = initial.cell == null ? initial.hidden : initial.cell;
      return options.cell.savedValues() * state.shape().size(2);
    }

    List<View> views() {
      List<View> views = Kernel.present(x, lengths, hostLengths, initial.hidden, initial.cell);
      weights.forEach(direction -> views.addAll(direction.views()));
      return views;
    }
  }

  Layer layer();

  @Nullable View reserve();

  @Override
  default List<View> hostInputs() {
    return Kernel.present(layer().hostLengths);
  }

  /**
   * The forward pass.
   *
   * @param output (T, N, D P), 0 past each length
   * @param reserve (T, N, D, {@link Backend#savedPerFrame}), the saved activations, in a
   *     backend-specific layout; null if no backward pass will follow
   */
  record Forward(Layer layer, View output, State last, @Nullable View reserve)
      implements RnnKernel {
    @Override
    public List<View> inputs() {
      return layer.views();
    }

    @Override
    public List<View> outputs() {
      return Kernel.present(output, last.hidden, last.cell, reserve);
    }
  }

  /** The backward pass. It skips the gradient of x if xGradient is null. */
  record Backward(
      Layer layer,
      View output,
      View reserve,
      View outputGradient,
      State lastGradient,
      @Nullable View xGradient,
      State initialGradient,
      List<Weights> weightGradients)
      implements RnnKernel {
    @Override
    public List<View> inputs() {
      List<View> views = layer.views();
      views.addAll(
          Kernel.present(output, reserve, outputGradient, lastGradient.hidden, lastGradient.cell));
      return views;
    }

    @Override
    public List<View> outputs() {
      List<View> views = Kernel.present(xGradient, initialGradient.hidden, initialGradient.cell);
      weightGradients.forEach(direction -> views.addAll(direction.views()));
      return views;
    }
  }
}
