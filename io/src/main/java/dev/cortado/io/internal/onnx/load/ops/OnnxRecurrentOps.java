package dev.cortado.io.internal.onnx.load.ops;

import static dev.cortado.DType.INT64;
import static java.lang.Double.NEGATIVE_INFINITY;
import static java.lang.Double.POSITIVE_INFINITY;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Sequences;
import dev.cortado.ops.internal.rnn.RnnLayout;
import dev.cortado.ops.internal.rnn.RnnOperator;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** LSTM, GRU and RNN. Our kernels read the weights in place, in ONNX's order of gates. */
final class OnnxRecurrentOps extends OnnxFamily {
  private static final int BIAS = 3;
  private static final int LENGTHS = 4;
  private static final int FIRST_STATE = 5;
  private static final int PEEPHOLES = 7;

  /** Replaces the product of x with the transpose of a weight: 0 the input's, 1 the state's. */
  interface Multiplier {
    NDArray apply(NDArray x, NDArray weight, int direction, int index);
  }

  /** A node's attributes. The size is 0 if only the weights give it. */
  record Layer(List<RecurrentCell> cells, boolean reverse, boolean batchFirst, int size) {
    static Layer of(OnnxAttributes a, CellType type) {
      String direction = a.choice("direction", "forward", "reverse", "bidirectional");
      return new Layer(
          RecurrentCell.of(a, type, direction.equals("bidirectional") ? 2 : 1),
          direction.equals("reverse"),
          a.flag("layout", false),
          a.size("hidden_size", 0));
    }

    /** Returns the node's outputs, given its weights (D, G H, I) and (D, G H, H). */
    List<NDArray> run(NodeCall c, NDArray input, NDArray hidden, @Nullable Multiplier multiplier) {
      OperatorChecks.hasRank("the input", c.input(0), 3, "a batch of sequences");
      NDArray x = timeFirst(c.input(0));
      CellType type = cells.getFirst().type();
      long units = size > 0 ? size : hidden.size(-1);
      long rows = type.gates() * units;
      NodeCall.requireShape(1, input, Shape.of(cells.size(), rows, x.size(2)));
      NodeCall.requireShape(2, hidden, Shape.of(cells.size(), rows, units));
      List<List<NDArray>> weights = new ArrayList<>();
      for (int d = 0; d < cells.size(); d++) {
        weights.add(new ArrayList<>(List.of(input.get(d), hidden.get(d))));
        if (c.has(BIAS)) {
          weights.get(d).addAll(c.weight(BIAS, cells.size(), 2 * rows).get(d).chunk(0, 2));
        }
      }
      Shape shape = Shape.of(cells.size(), x.size(1), units);
      List<NDArray> states = new ArrayList<>();
      for (int i = FIRST_STATE; i <= FIRST_STATE + (type == CellType.LSTM ? 1 : 0); i++) {
        states.add(
            c.has(i)
                ? NodeCall.requireShape(i, timeFirst(c.input(i)), shape).to(x.dtype())
                : NDArray.zeros(shape, x.dtype(), x.device()));
      }
      NDArray lengths = c.inputOrNull(LENGTHS);
      Optional<CellType> kernel = cells.getFirst().kernelType();
      List<NDArray> results =
          kernel.isPresent()
                  && kernel.equals(cells.getLast().kernelType())
                  && !c.has(PEEPHOLES)
                  && multiplier == null
              ? onKernel(kernel.get(), x, lengths, states, weights)
              : unrolled(c, x, states, weights, multiplier);
      List<NDArray> outputs = new ArrayList<>();
      NDArray y = results.getFirst().unflatten(2, cells.size(), units);
      outputs.add(batchFirst ? y.transpose(0, 1) : y.transpose(1, 2));
      for (NDArray last : results.subList(1, 1 + states.size())) {
        // ONNX Runtime gives an empty sequence no state, even if it had an initial one.
        outputs.add(
            timeFirst(lengths == null ? last : last.maskedFill(lengths.eq(0).unsqueeze(1), 0)));
      }
      return outputs;
    }

    private List<NDArray> onKernel(
        CellType type,
        NDArray x,
        @Nullable NDArray lengths,
        List<NDArray> states,
        List<List<NDArray>> weights) {
      List<NDArray> in = new ArrayList<>(states);
      in.addFirst(lengths != null ? lengths : NDArray.full(Shape.of(x.size(1)), x.size(0), INT64));
      in.addFirst(reverse ? reversed(x, lengths) : x);
      weights.forEach(in::addAll);
      var options = new RnnKernel.Options(type, NEGATIVE_INFINITY, POSITIVE_INFINITY, true);
      var layout = new RnnLayout(options, cells.size(), weights.getFirst().size() > 2, false);
      var results =
          new ArrayList<>(RnnOperator.of(type).applyAll(layout, in.toArray(NDArray[]::new)));
      results.set(0, reverse ? reversed(results.getFirst(), lengths) : results.getFirst());
      return results;
    }

    private List<NDArray> unrolled(
        NodeCall c,
        NDArray x,
        List<NDArray> states,
        List<List<NDArray>> weights,
        @Nullable Multiplier multiplier) {
      NDArray lengths = c.inputOrNull(LENGTHS);
      List<List<NDArray>> directions = new ArrayList<>();
      for (int d = 0; d < cells.size(); d++) {
        int direction = d;
        List<NDArray> peepholes =
            c.has(PEEPHOLES)
                ? c.weight(PEEPHOLES, cells.size(), 3 * states.getFirst().size(2))
                    .get(d)
                    .chunk(0, 3)
                : List.of();
        var products =
            new RecurrentCell.Products(
                product(weights.get(d), d, 0, multiplier),
                product(weights.get(d), d, 1, multiplier),
                peepholes);
        UnaryOperator<NDArray> order =
            reverse || d == 1 ? steps -> reversed(steps, lengths) : steps -> steps;
        List<NDArray> initial = states.stream().map(state -> state.get(direction)).toList();
        List<NDArray> results = cells.get(d).unroll(order.apply(x), lengths, initial, products);
        results.set(0, order.apply(results.getFirst()));
        directions.add(results);
      }
      return IntStream.rangeClosed(0, states.size())
          .mapToObj(
              i -> {
                List<NDArray> parts = directions.stream().map(results -> results.get(i)).toList();
                return i == 0 ? NDArray.concat(parts, 2) : NDArray.stack(parts, 0);
              })
          .toList();
    }

    private static RecurrentCell.Product product(
        List<NDArray> weights, int direction, int index, @Nullable Multiplier multiplier) {
      long units = weights.get(1).size(1);
      return (x, first, end) -> {
        NDArray weight = weights.get(index).slice(0, first * units, end * units);
        NDArray y =
            multiplier == null
                ? Functional.linear(x, weight)
                : multiplier.apply(x, weight, direction, index);
        return weights.size() > 2
            ? y.add(weights.get(index + 2).slice(0, first * units, end * units))
            : y;
      };
    }

    private NDArray timeFirst(NDArray x) {
      return batchFirst ? x.transpose(0, 1) : x;
    }

    private static NDArray reversed(NDArray x, @Nullable NDArray lengths) {
      return lengths == null ? x.flip(0) : Sequences.reverse(x, lengths);
    }
  }

  OnnxRecurrentOps() {
    startFamily("Recurrent layers");
    String inputs = "x input_weight hidden_weight bias? lengths? !hidden?";
    addMulti("RNN", 1, inputs, 2, a -> body(a, CellType.TANH));
    addMulti("GRU", 1, inputs, 2, a -> body(a, CellType.GRU));
    addMulti("LSTM", 1, inputs + " !cell? peepholes?", 3, a -> body(a, CellType.LSTM));
  }

  private static MultiBody body(OnnxAttributes a, CellType type) {
    if (a.version() < 7) {
      a.ignore("output_sequence"); // It only permits leaving out the first output.
    }
    Layer layer = Layer.of(a, type);
    return c -> layer.run(c, c.input(1), c.input(2), null);
  }
}
