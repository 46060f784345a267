package dev.cortado.graph.internal.capture;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.DeferredKernels;
import dev.cortado.internal.array.ModeSensitivity;
import dev.cortado.internal.array.Observer;
import dev.cortado.internal.array.ThreadState;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The implementation of {@code Graph}: decides whether a call is replayed, captured or eager. */
public final class CompiledFunction {
  /** The operator name under which a replay appears in profiles and on the tape. */
  static final String NAME = "graph";

  private final Function<List<NDArray>, List<NDArray>> function;
  private final boolean fusion;
  private final JavaStateWatcher watcher;
  private final ModeSensitivity modes = new ModeSensitivity();
  private final VariantCache cache;

  /** Keeps gradients unchanged from the choice of a variant that uses them until its replay. */
  private final Object gradientLock = new Object();

  private volatile boolean isTrainingStep;

  /** The listener gets the latest capture, and the reason, whenever a call was not a replay. */
  public CompiledFunction(
      Function<List<NDArray>, List<NDArray>> function,
      boolean fusion,
      boolean checksJavaState,
      BiConsumer<Variant, String> listener) {
    this.function = function;
    this.fusion = fusion;
    watcher = new JavaStateWatcher(checksJavaState ? function : null);
    cache = new VariantCache(listener);
  }

  public long captureCount() {
    return cache.captures();
  }

  public List<NDArray> call(@Nullable List<NDArray> inputs) {
    List<NDArray> given = checked("input", inputs);
    ThreadState state = ThreadState.current();
    if (state.tracer() != null || state.isInsideOperator() || state.dataflow() != null) {
      return runEagerly(given, Array::alias);
    }
    // This call may be inside another graph's, and the writes of a replay bypass the deferral.
    DeferredKernels.stop();
    return modes.call(given, () -> replayOrCapture(given, state));
  }

  private List<NDArray> replayOrCapture(List<NDArray> given, ThreadState state) {
    CallSignature signature = CallSignature.of(given, state);
    Variant variant = cache.find(signature, given);
    if (variant == null) {
      return capture(signature, given);
    } else if (variant.boundary.gradients().isEmpty()) {
      return observedReplay(variant, signature, given, state.observer());
    }
    synchronized (gradientLock) {
      variant = cache.find(signature, given);
      return variant == null
          ? capture(signature, given)
          : observedReplay(variant, signature, given, state.observer());
    }
  }

  private List<NDArray> apply(List<NDArray> inputs) {
    return checked("result", function.apply(inputs));
  }

  private List<NDArray> runEagerly(List<NDArray> inputs, UnaryOperator<NDArray> toResult) {
    try (Scope scope = Scope.open()) {
      List<NDArray> own = inputs.stream().<NDArray>map(Array::alias).toList();
      return apply(own).stream().map(output -> scope.keep(toResult.apply(output))).toList();
    }
  }

  /** As in a replay, a training step holds the gradient lock and detaches its results. */
  private List<NDArray> runUncaptured(List<NDArray> inputs) {
    if (!isTrainingStep || ThreadState.current().tape() != null) {
      return runEagerly(inputs, Array::alias);
    }
    synchronized (gradientLock) {
      return runEagerly(inputs, NDArray::detach);
    }
  }

  private static List<NDArray> checked(String role, @Nullable List<NDArray> arrays) {
    if (arrays == null) {
      throw new CortadoException(
          "Graph: the list of " + role + "s is null; expected a list of arrays");
    }
    for (int i = 0; i < arrays.size(); i++) {
      if (arrays.get(i) == null || arrays.get(i).isReleased()) {
        throw new CortadoException(
            "Graph: %s %s is %s; expected a live array"
                .formatted(role, i, arrays.get(i) == null ? "null" : "released"));
      }
    }
    return List.copyOf(arrays);
  }

  private List<NDArray> observedReplay(
      Variant variant, CallSignature signature, List<NDArray> inputs, @Nullable Observer observer) {
    return observer == null
        ? replay(variant, signature, inputs)
        : List.of(
            observer.forward(
                NAME,
                inputs.toArray(new NDArray[0]),
                () -> replay(variant, signature, inputs).toArray(new NDArray[0])));
  }

  private List<NDArray> replay(Variant variant, CallSignature signature, List<NDArray> inputs) {
    watcher.countReplay();
    if (variant.backward == null) {
      return variant.forward(inputs, List.of());
    }
    RecordedCall call =
        new RecordedCall(this::apply, inputs, seeded -> cache.expectSeeds(signature, seeded));
    try {
      return call.replay(variant);
    } catch (RuntimeException e) {
      call.release();
      throw e;
    }
  }

  private List<NDArray> capture(CallSignature signature, List<NDArray> inputs) {
    String whyEager = watcher.whyEager();
    if (whyEager != null) {
      cache.countEagerCall(whyEager);
      return runUncaptured(inputs);
    }
    if (!cache.admits(signature)) {
      cache.countEagerCall("the graph has many captures, and calls like this one are rare");
      ThreadState state = ThreadState.current();
      boolean defers = !isTrainingStep && state.tape() == null && state.observer() == null;
      try (var _ = defers ? new DeferredKernels() : null) {
        return runUncaptured(inputs);
      }
    }
    String reason = cache.beginCapture(signature, inputs);
    RecordedCall call = new RecordedCall(this::apply, inputs, _ -> {});
    Consumer<Variant> onVariant = variant -> cache.add(signature, variant, reason);
    CapturingCall run;
    try {
      run =
          new CapturingCall(in -> modes.learn(() -> apply(in)), inputs, watcher, fusion, onVariant);
    } catch (RuntimeException e) {
      call.release();
      throw e;
    }
    isTrainingStep = run.isTrainingStep;
    if (run.isRecorded()) {
      call.adopt(run);
    } else {
      call.release();
      run.finish();
    }
    return run.outputs();
  }
}
