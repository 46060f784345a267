package dev.cortado.graph.internal.capture;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.graph.internal.plan.DeadCodeElimination;
import dev.cortado.graph.internal.plan.Plan;
import dev.cortado.graph.internal.plan.PlanStep;
import dev.cortado.graph.internal.state.JavaState;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.DeferredKernels;
import dev.cortado.internal.array.Leaf;
import dev.cortado.internal.array.Tape;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A call that runs eagerly while it is captured. If its results are on the tape, the capture
 * continues through their first backward pass, and only then yields a {@link Variant}.
 */
final class CapturingCall {
  /** Whether the function ran its own backward pass, and was not itself recorded. */
  final boolean isTrainingStep;

  final Tape.Segment segment;
  final JavaState javaState;
  private final List<NDArray> inputs;
  private final CaptureTracer tracer;
  private final List<View> inputViews = new ArrayList<>();
  private final List<NDArray> outputs = new ArrayList<>();
  private final List<Variant.Output> capturedOutputs = new ArrayList<>();
  private final List<GradientUse> gradients;
  private final boolean hasBackwardInside;
  private final @Nullable String javaProblem;
  private final Consumer<Variant> onVariant;
  private final boolean fusion;
  private final int forwardSteps;
  private final Set<Storage> forwardBuffers;
  private final Set<Storage> forwardGiven;
  private final Set<Storage> written;

  /** Runs the function; its results join the current scope, and are not yet on the tape. */
  CapturingCall(
      UnaryOperator<List<NDArray>> function,
      List<NDArray> inputs,
      JavaStateWatcher watcher,
      boolean fusion,
      Consumer<Variant> onVariant) {
    this.inputs = inputs;
    this.fusion = fusion;
    this.onVariant = onVariant;
    JavaState before = watcher.beforeCapture();
    tracer = new CaptureTracer(inputs, before::observeStack);
    long mark = RecordedCall.TAPE.mark();
    // A profiler times kernels as they are launched, and unchecked code may use other threads.
    boolean defers = ThreadState.current().observer() == null && before.obstacle() == null;
    try (var _ = defers ? new DeferredKernels() : null;
        Scope scope = Scope.open()) {
      // Their own holds distinguish the inputs from closed-over arrays on the same storage.
      List<NDArray> own = inputs.stream().<NDArray>map(Array::alias).toList();
      own.forEach(
          input -> inputViews.add(tracer.external.addGiven("input" + inputViews.size(), input)));
      List<NDArray> results = tracer.trace(() -> function.apply(own));
      List<View> views = tracer.capturedViews(results.toArray(new NDArray[0]));
      gradients = tracer.external.finishGradients();
      hasBackwardInside = tracer.ranBackward();
      isTrainingStep = hasBackwardInside && ThreadState.current().tape() == null;
      segment = RecordedCall.TAPE.since(mark, isTrainingStep ? List.of() : results);
      for (int i = 0; i < results.size(); i++) {
        Tape.Link link = linkOfResult(i, Array.of(results.get(i)));
        boolean isExternal = link != null && !RecordedCall.TAPE.isAfter(mark, link);
        capturedOutputs.add(
            new Variant.Output(
                views.get(i),
                link != null && isExternal ? LinkOrigin.of(link, inputs) : null,
                segment.produced(results.get(i)),
                segment.feedsOtherOutput(results.get(i))));
        outputs.add(scope.keep(isExternal ? Array.alias(results.get(i)) : results.get(i).detach()));
      }
    } catch (RuntimeException | Error e) {
      tracer.releaseTape();
      throw e;
    }
    JavaStateWatcher.FinalState after = watcher.afterCapture(before, tracer.obstacle());
    javaState = after.state();
    javaProblem = after.problem();
    tracer.javaState.set(javaState);
    forwardSteps = tracer.log.size();
    forwardBuffers = tracer.log.buffers();
    forwardGiven = Set.copyOf(tracer.external.names.keySet());
    written = forwardPlan(List.of()).givenWritten();
  }

  private Tape.@Nullable Link linkOfResult(int number, Array result) {
    tracer.external.use(result);
    if (result.link() instanceof Leaf leaf && tracer.external.wasCreatedInside(leaf)) {
      throw new CortadoException(
          "Graph: cannot capture result %s, on which the function called requireGrad(), since all replays would share one gradient; return its detach(), or call requireGrad() outside"
              .formatted(number));
    }
    return result.link();
  }

  /** Fusion and reordering assume that buffers alias only as they did during the capture. */
  private List<Guard> guards() {
    List<Guard> guards = new ArrayList<>();
    Set<Storage> closedOver = Set.copyOf(tracer.external.closedOver.keySet());
    boolean hasSideEffects = !gradients.isEmpty() || !written.isEmpty();
    for (int i = 0; i < inputs.size(); i++) {
      int number = i;
      View first = Array.viewOf(inputs.get(i));
      Storage storage = first.hold().storage();
      long offset = first.offset();
      Tape.Link link = Array.of(inputs.get(i)).link();
      if (closedOver.contains(storage)) {
        guards.add(
            new Guard(
                "input " + i + " is no longer an array that the function also closes over",
                now ->
                    storageOf(now.get(number)).equals(storage)
                        && Array.viewOf(now.get(number)).offset() == offset
                        && Objects.equals(Array.of(now.get(number)).link(), link)));
      } else if (hasSideEffects) {
        guards.add(
            new Guard(
                "input " + i + " shares memory with an array that the function closes over",
                now -> !closedOver.contains(storageOf(now.get(number)))));
      }
      if (hasBackwardInside && link != null && !(link instanceof Leaf)) {
        String change = "the function's backward pass may go into the tape of input " + i;
        guards.add(Guard.broken(change + "; detach() it"));
      }
    }
    for (GradientUse use : gradients) {
      guards.add(
          new Guard(
              "a gradient is present that was absent, or the other way round",
              use::startsAsCaptured));
      guards.add(new Guard(GradientUse.ALIASES_INPUT, use::isDisjointFrom));
    }
    return List.copyOf(guards);
  }

  private static Storage storageOf(NDArray array) {
    return Array.of(array).hold().storage();
  }

  List<NDArray> outputs() {
    return List.copyOf(outputs);
  }

  boolean isRecorded() {
    return capturedOutputs.stream().anyMatch(Variant.Output::recorded);
  }

  Variant.Boundary boundary() {
    return new Variant.Boundary(
        List.copyOf(inputViews),
        List.copyOf(tracer.external.closedOver.values()),
        written,
        gradients,
        List.copyOf(capturedOutputs),
        Map.copyOf(tracer.external.names));
  }

  /** Ends the capture of a call whose results are not on the tape. */
  void finish() {
    tracer.releaseTape();
    publish(forwardPlan(List.of()), null);
  }

  /** Ends the capture by running the backward pass, and returns the gradient of each source. */
  @Nullable NDArray[] finishWithBackward(@Nullable NDArray[] incoming) {
    @Nullable NDArray[] seeds = new NDArray[incoming.length];
    List<@Nullable View> seedViews = new ArrayList<>();
    @Nullable NDArray[] results = new NDArray[segment.sources().size()];
    List<@Nullable View> resultViews = new ArrayList<>();
    try (Scope scope = Scope.open()) {
      for (int i = 0; i < seeds.length; i++) {
        NDArray given = incoming[i];
        // A copy is dense and aliases nothing, so any later seed can be copied to its layout.
        NDArray seed = given == null ? null : CaptureTracer.copyOf(given);
        seeds[i] = seed;
        seedViews.add(seed == null ? null : tracer.external.addGiven("seed" + i, seed));
      }
      @Nullable NDArray[] sums = tracer.trace(() -> segment.backward(seeds, segment.sources()));
      for (int i = 0; i < results.length; i++) {
        NDArray sum = sums[i];
        resultViews.add(sum == null ? null : tracer.capturedViews(sum).getFirst());
        results[i] = sum == null ? null : scope.keep(sum.detach());
      }
    } finally {
      tracer.releaseTape();
    }
    Set<Storage> given = new HashSet<>(forwardBuffers);
    given.addAll(tracer.external.names.keySet());
    List<View> present = Kernel.present(resultViews.toArray(new View[0]));
    Plan backward =
        DeadCodeElimination.apply(tracer.log.plan(forwardSteps, tracer.log.size(), given, present));
    Map<Storage, View> saved = new LinkedHashMap<>();
    Stream.concat(
            backward.steps().stream().flatMap(step -> step.kernel().inputs().stream()),
            present.stream())
        .filter(view -> forwardBuffers.contains(PlanStep.bufferOf(view)))
        .forEach(view -> saved.putIfAbsent(PlanStep.bufferOf(view), view));
    List<Variant.Source> sources =
        segment.sources().stream()
            .map(it -> new Variant.Source(LinkOrigin.of(it.link(), inputs), it.shape(), it.dtype()))
            .toList();
    List<View> savedViews = List.copyOf(saved.values());
    int kernels = tracer.log.size() - forwardSteps;
    publish(
        forwardPlan(savedViews),
        new Variant.BackwardPass(backward, kernels, savedViews, seedViews, sources, resultViews));
    return results;
  }

  /** Frees the tape of a call that will have no backward pass. */
  void abandon() {
    tracer.releaseTape();
  }

  private Plan forwardPlan(List<View> saved) {
    List<View> results = new ArrayList<>();
    capturedOutputs.forEach(output -> results.add(output.view()));
    for (GradientUse use : gradients) {
      GradientUse.State after = use.after();
      results.addAll(after == null ? List.of() : after.views());
    }
    results.addAll(saved);
    return tracer.log.plan(0, forwardSteps, forwardGiven, results);
  }

  private void publish(Plan forward, Variant.@Nullable BackwardPass backward) {
    List<Guard> permanent = new ArrayList<>(tracer.external.permanentGuards.values());
    if (tracer.external.hasLeakedArray()) {
      permanent.addFirst(Guard.broken(VariantCache.LEAKED_ARRAY));
    } else if (tracer.hasFailedKernel()) {
      permanent.addFirst(Guard.broken("an operator failed during the last capture"));
    }
    if (javaProblem != null) {
      permanent.add(Guard.broken(javaProblem));
    }
    onVariant.accept(
        new Variant(boundary(), javaState, permanent, guards(), forward, backward, fusion));
  }
}
