package dev.cortado.io.internal.onnx;

import static dev.cortado.internal.array.Array.viewOf;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import dev.cortado.internal.op.CallTracer;
import dev.cortado.internal.op.Operator;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Turns one eager run into nodes. An operator with a rule becomes what the rule says. Any other is
 * followed into its parts, and in the end into its kernels, so most operators need no rule.
 */
final class Recording implements CallTracer {
  private final Nodes nodes = Nodes.forTrace();
  private final Refusals refusals = new Refusals(nodes);
  private final Bindings bindings;
  private final KernelNodes kernels;

  Recording(Weights weights) {
    bindings = new Bindings(nodes, weights, refusals);
    kernels = new KernelNodes(nodes, bindings, refusals);
  }

  /** Runs a function on arrays that nothing else can see. */
  Trace run(Function<List<NDArray>, List<NDArray>> function, List<NDArray> inputs) {
    for (int i = 0; i < inputs.size(); i++) {
      NDArray input = inputs.get(i);
      bindings.addBase(viewOf(input), nodes.leaf(input.dtype(), new Leaf.Input(i)));
    }
    ThreadState state = ThreadState.current();
    List<NDArray> results;
    try (var _ = state.saveModes()) {
      state.tracer = this;
      results = function.apply(inputs);
    }
    if (results == null
        || results.isEmpty()
        || results.stream().anyMatch(result -> result == null || result.isReleased())) {
      throw new CortadoException(
          "the function returned nothing, null or a released array; expected one array or more");
    }
    return Trace.of(nodes, results.stream().map(result -> bindings.read(viewOf(result))).toList());
  }

  Refusals refusals() {
    return refusals;
  }

  @Override
  public <A> NDArray[] call(
      Operator<A> operator, A attributes, NDArray[] inputs, Supplier<NDArray[]> run) {
    String outer = nodes.origin();
    nodes.setOrigin(outer.isEmpty() ? operator.name() : outer);
    try {
      for (NDArray input : inputs) {
        bindings.meet(viewOf(input));
      }
      Rules.Rule<A> rule = Rules.ALL.find(operator, attributes, inputs);
      if (rule == null) {
        return operator.hasTwin() ? operator.compose(attributes, inputs) : run.get();
      }
      NDArray[] outputs = Tracer.outside(run);
      rule.apply(new Site<>(nodes, bindings, attributes, List.of(inputs), List.of(outputs)));
      return outputs;
    } finally {
      nodes.setOrigin(outer);
    }
  }

  @Override
  public void allocated(View view) {
    bindings.addBase(view);
  }

  @Override
  public void shared(View view, Hold share) {
    bindings.addShare(view, share);
  }

  @Override
  public void launching(Kernel kernel) {
    if (!kernel.outputs().stream().allMatch(bindings::isMade)) {
      refusals.add("writes to an array that it closes over (pass state in, and return it)");
      // The run ends here, so that the user's array stays as it is.
      refusals.throwIfAny();
    }
  }

  @Override
  public void launched(Kernel kernel) {
    kernels.add(kernel);
  }

  @Override
  public void uploaded(View view, MemorySegment values) {
    bindings.write(view, nodes.constant(view.dtype(), view.shape(), values));
  }

  @Override
  public void drawn(View view, long key, LongSupplier draw) {
    bindings.addRandomKey(view);
  }

  @Override
  public void reading() {
    refusals.add(
        nodes.origin().isEmpty()
            ? "reads values in Java, with item(), toFloatArray() or the like"
            : "reads values on the host, and has no ONNX form");
  }

  @Override
  public NDArray[] operate(UnaryOperator<NDArray[]> forward, NDArray[] inputs) {
    return forward.apply(inputs);
  }

  @Override
  public void touching(
      dev.cortado.internal.array.Leaf leaf, @Nullable NDArray gradient, @Nullable NDArray scale) {
    refusals.add("uses gradients");
    // The run ends here, so that they stay as they are.
    refusals.throwIfAny();
  }

  @Override
  public void askedForLink(Array array) {}

  @Override
  public void recorded(Runnable spend) {}

  @Override
  public void dependsOn(Object owner, String change, BooleanSupplier holds) {}
}
