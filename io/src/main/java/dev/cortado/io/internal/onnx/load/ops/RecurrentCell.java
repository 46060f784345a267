package dev.cortado.io.internal.onnx.load.ops;

import static java.lang.Double.POSITIVE_INFINITY;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.ops.Activations;
import dev.cortado.ops.Sequences;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One direction of an LSTM, a GRU or an RNN, with the options that our kernels lack. It unrolls
 * into ordinary operators.
 *
 * @param coupled whether an LSTM's forget gate is one minus its input gate
 * @param resetsFirst whether a GRU resets the hidden state before it multiplies it
 */
record RecurrentCell(
    CellType type,
    List<Activation> activations,
    double clip,
    boolean coupled,
    boolean resetsFirst) {

  record Activation(String name, UnaryOperator<NDArray> function) {}

  /** Multiplies by the weights of the gates from first to end, exclusive, and adds their biases. */
  interface Product {
    NDArray apply(NDArray x, int first, int end);
  }

  /** A direction's products with the input and the hidden state, and its peepholes if any. */
  record Products(Product input, Product hidden, List<NDArray> peepholes) {}

  /** Returns a node's cell for each direction. */
  static List<RecurrentCell> of(OnnxAttributes a, CellType type, int directions) {
    List<String> defaults = defaults(type);
    int count = defaults.size();
    List<String> names = a.strings("activations");
    if (names.isEmpty()) {
      names = Collections.nCopies(directions, defaults).stream().flatMap(List::stream).toList();
    }
    // The default of RNN has two names, whatever the direction.
    boolean complete = names.size() == count * directions || (count == 1 && names.size() == 2);
    a.require(complete, "activations", count + " for each direction");
    var alphas = Arrays.stream(a.numbers("activation_alpha")).iterator();
    var betas = Arrays.stream(a.numbers("activation_beta")).iterator();
    List<Activation> all = new ArrayList<>();
    for (String given : names) {
      String name = given.toLowerCase(Locale.ROOT);
      all.add(new Activation(name, function(a, name, alphas, betas)));
    }
    double clip = a.number("clip", POSITIVE_INFINITY);
    a.require(clip > 0, "clip", "more than 0");
    boolean coupled = type == CellType.LSTM && a.flag("input_forget", false);
    boolean resetsFirst = type == CellType.GRU && a.integer("linear_before_reset", 0) == 0;
    return IntStream.range(0, directions)
        .mapToObj(d -> all.subList(d * count, (d + 1) * count))
        .map(own -> new RecurrentCell(type, own, clip, coupled, resetsFirst))
        .toList();
  }

  private static List<String> defaults(CellType type) {
    return switch (type) {
      case LSTM -> List.of("sigmoid", "tanh", "tanh");
      case GRU -> List.of("sigmoid", "tanh");
      case TANH -> List.of("tanh");
      case RELU -> List.of("relu");
    };
  }

  /** Each function takes the next alpha and beta only if it has them. */
  private static UnaryOperator<NDArray> function(
      OnnxAttributes a,
      String name,
      PrimitiveIterator.OfDouble alphas,
      PrimitiveIterator.OfDouble betas) {
    boolean both = List.of("affine", "scaledtanh", "hardsigmoid").contains(name);
    boolean one = both || List.of("leakyrelu", "thresholdedrelu", "elu").contains(name);
    double usualAlpha = name.equals("leakyrelu") ? 0.01 : name.equals("hardsigmoid") ? 0.2 : 1;
    double usualBeta = name.equals("affine") ? 0 : name.equals("hardsigmoid") ? 0.5 : 1;
    double alpha = one && alphas.hasNext() ? alphas.nextDouble() : usualAlpha;
    double beta = both && betas.hasNext() ? betas.nextDouble() : usualBeta;
    return switch (name) {
      case "sigmoid" -> NDArray::sigmoid;
      case "tanh" -> NDArray::tanh;
      case "relu" -> NDArray::relu;
      case "affine" -> x -> x.mul(alpha).add(beta);
      case "leakyrelu" -> x -> Activations.leakyRelu(x, alpha);
      case "thresholdedrelu" -> x -> x.maskedFill(x.lt(alpha), 0);
      case "scaledtanh" -> x -> x.mul(beta).tanh().mul(alpha);
      case "hardsigmoid" -> x -> x.mul(alpha).add(beta).clip(0.0, 1.0);
      case "elu" -> x -> Activations.elu(x, alpha);
      case "softsign" -> Activations::softsign;
      case "softplus" -> Activations::softplus;
      default -> throw a.invalid("activations", "functions that the specification lists");
    };
  }

  /** Returns the kernel's cell that equals this one without peepholes. */
  Optional<CellType> kernelType() {
    List<String> names = activations.stream().map(Activation::name).toList();
    return Stream.of(type, CellType.RELU)
        .filter(cell -> defaults(cell).equals(names))
        .filter(_ -> clip == POSITIVE_INFINITY && !coupled && !resetsFirst)
        .findFirst();
  }

  /** Returns the output (T, N, H) for x (T, N, I), and then the last states (N, H). */
  List<NDArray> unroll(NDArray x, @Nullable NDArray lengths, List<NDArray> initial, Products p) {
    List<NDArray> outputs = new ArrayList<>();
    List<NDArray> states = initial;
    // Padding may hold anything, and must not reach a gradient.
    NDArray masked = lengths == null ? x : Sequences.mask(x, lengths);
    for (NDArray frame : p.input.apply(masked, 0, type.gates()).unbind(0)) {
      try (Scope scope = Scope.open()) {
        List<NDArray> next = step(frame, states, p);
        if (lengths != null) {
          NDArray running = lengths.gt(outputs.size()).unsqueeze(1);
          List<NDArray> stepped = next;
          List<NDArray> before = states;
          next =
              IntStream.range(0, next.size())
                  .mapToObj(i -> NDArray.where(running, stepped.get(i), before.get(i)))
                  .toList();
        }
        states = next.stream().map(scope::keep).toList();
        outputs.add(states.getFirst());
      }
    }
    NDArray y =
        outputs.isEmpty()
            ? states.getFirst().unsqueeze(0).slice(0, 0, 0)
            : NDArray.stack(outputs, 0);
    List<NDArray> results = new ArrayList<>(states);
    results.addFirst(lengths == null ? y : Sequences.mask(y, lengths));
    return results;
  }

  private List<NDArray> step(NDArray frame, List<NDArray> states, Products p) {
    NDArray hidden = states.getFirst();
    List<NDArray> x = frame.chunk(1, type.gates());
    int gates = resetsFirst ? 2 : type.gates();
    List<NDArray> h = p.hidden.apply(hidden, 0, gates).chunk(1, gates);
    if (type == CellType.GRU) {
      NDArray update = activate(0, x.get(0).add(h.get(0)));
      NDArray reset = activate(0, x.get(1).add(h.get(1)));
      NDArray recalled =
          resetsFirst ? p.hidden.apply(reset.mul(hidden), 2, 3) : reset.mul(h.get(2));
      NDArray candidate = activate(1, x.get(2).add(recalled));
      return List.of(hidden.sub(candidate).mul(update).add(candidate));
    } else if (type != CellType.LSTM) {
      return List.of(activate(0, x.get(0).add(h.get(0))));
    }
    BiFunction<Integer, NDArray, NDArray> gate =
        (i, cell) -> {
          NDArray sum = x.get(i).add(h.get(i));
          return activate(0, p.peepholes.isEmpty() ? sum : sum.add(p.peepholes.get(i).mul(cell)));
        };
    NDArray previous = states.get(1);
    NDArray input = gate.apply(0, previous);
    NDArray forget = coupled ? input.rsub(1) : gate.apply(2, previous);
    NDArray cell = forget.mul(previous).add(input.mul(activate(1, x.get(3).add(h.get(3)))));
    // As in ONNX Runtime, the cell state is not clipped.
    return List.of(gate.apply(1, cell).mul(activations.get(2).function.apply(cell)), cell);
  }

  private NDArray activate(int index, NDArray x) {
    return activations
        .get(index)
        .function
        .apply(clip < POSITIVE_INFINITY ? x.clip(-clip, clip) : x);
  }
}
