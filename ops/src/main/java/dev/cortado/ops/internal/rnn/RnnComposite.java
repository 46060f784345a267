package dev.cortado.ops.internal.rnn;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.ops.internal.sequence.SequenceLengths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A recurrent layer unrolled into ordinary operators: the kernels' fallback and reference. */
final class RnnComposite {
  private final RnnLayout layout;
  private final List<NDArray> weights;
  private NDArray hidden;
  private NDArray cell;

  private RnnComposite(RnnLayout layout, NDArray[] in, int direction) {
    this.layout = layout;
    int first = layout.firstWeight() + direction * layout.weightsPerDirection();
    weights = Arrays.asList(in).subList(first, first + layout.weightsPerDirection());
    hidden = in[RnnLayout.FIRST_STATE].get(direction);
    cell = in[layout.firstWeight() - 1].get(direction);
  }

  static List<NDArray> run(RnnLayout layout, NDArray[] in) {
    layout.check(in);
    SequenceLengths.checkRange(in[1], 0, in[0].size(0));
    NDArray lengths = in[1].to(in[0].device()).unsqueeze(1);
    List<NDArray> outputs = new ArrayList<>();
    List<NDArray> hiddens = new ArrayList<>();
    List<NDArray> cells = new ArrayList<>();
    for (int direction = 0; direction < layout.directions(); direction++) {
      RnnComposite unrolled = new RnnComposite(layout, in, direction);
      outputs.add(unrolled.unroll(in[0], lengths, direction == 1));
      hiddens.add(unrolled.hidden);
      cells.add(unrolled.cell);
    }
    return List.of(NDArray.concat(outputs, 2), NDArray.stack(hiddens, 0), NDArray.stack(cells, 0))
        .subList(0, 1 + layout.states());
  }

  private NDArray unroll(NDArray x, NDArray lengths, boolean reverse) {
    NDArray zero = NDArray.zeros(Shape.of(), x.dtype(), x.device());
    if (x.size(0) == 0 || x.size(1) == 0) {
      return hidden.unsqueeze(0).slice(0, 0, 0).reshape(x.size(0), x.size(1), hidden.size(1));
    }
    NDArray[] outputs = new NDArray[(int) x.size(0)];
    for (int i = 0; i < outputs.length; i++) {
      int t = reverse ? outputs.length - 1 - i : i;
      NDArray running = lengths.gt(t);
      NDArray next = step(x.get(t), running, zero);
      hidden = NDArray.where(running, next, hidden);
      outputs[t] = NDArray.where(running, next, zero);
    }
    return NDArray.stack(List.of(outputs), 0);
  }

  /**
   * Returns the next hidden state, and updates the cell state of unfinished samples. Finished ones
   * compute with zeros, so that NaN in their input or state reaches no gradient.
   */
  private NDArray step(NDArray frame, NDArray running, NDArray zero) {
    NDArray previous = NDArray.where(running, hidden, zero);
    NDArray x = affine(NDArray.where(running, frame, zero), 0);
    NDArray h = affine(previous, 1);
    NDArray sum = x.add(h);
    return switch (layout.cell()) {
      case TANH -> sum.tanh();
      case RELU -> sum.relu();
      case GRU -> {
        NDArray n = gate(sum, 0).sigmoid().mul(gate(h, 2)).add(gate(x, 2)).tanh();
        yield gate(sum, 1).sigmoid().mul(previous.sub(n)).add(n);
      }
      case LSTM -> {
        NDArray next =
            gate(sum, 1)
                .sigmoid()
                .mul(NDArray.where(running, cell, zero))
                .add(gate(sum, 0).sigmoid().mul(gate(sum, 2).tanh()));
        double low = layout.options().clipMin();
        double high = layout.options().clipMax();
        // Without bounds, clip would still give NaN a gradient of 0.
        next = Double.isFinite(low) || Double.isFinite(high) ? next.clip(low, high) : next;
        cell = NDArray.where(running, next, cell);
        NDArray output = gate(sum, 3).sigmoid().mul(next.tanh());
        yield layout.projected() ? output.matmul(weights.getLast().transpose()) : output;
      }
    };
  }

  private NDArray affine(NDArray input, int index) {
    NDArray product = input.matmul(weights.get(index).transpose());
    return layout.bias() ? product.add(weights.get(2 + index)) : product;
  }

  private NDArray gate(NDArray gates, int index) {
    long size = gates.size(1) / layout.cell().gates();
    int block = layout.options().gateOrder().indexOf(index);
    return gates.slice(1, block * size, (block + 1) * size);
  }
}
