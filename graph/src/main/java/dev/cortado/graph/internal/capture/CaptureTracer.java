package dev.cortado.graph.internal.capture;

import dev.cortado.NDArray;
import dev.cortado.graph.internal.state.JavaState;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.array.DeferredKernels;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.Leaf;
import dev.cortado.internal.array.Observation;
import dev.cortado.internal.array.Observer;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.Backend;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Hold;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Records everything that a replay must repeat or check, while a function runs eagerly. */
final class CaptureTracer implements Tracer, Observer {
  final KernelLog log = new KernelLog();
  final ExternalState external;

  /** The Java state in which the capture is valid, set when the function returns. */
  final AtomicReference<JavaState> javaState = new AtomicReference<>(JavaState.NONE);

  private final List<Runnable> tapeReleases = new ArrayList<>();
  private final Map<Long, View> keys = new HashMap<>();
  private final Runnable onOperator;
  private @Nullable String operator;
  private @Nullable String obstacle;
  private boolean suspended;
  private boolean insideForward;
  private boolean readOnHost;
  private boolean launching;
  private boolean kernelFailed;
  private boolean ranBackward;

  CaptureTracer(List<NDArray> inputs, Runnable onOperator) {
    this.onOperator = onOperator;
    external = new ExternalState(log, inputs);
  }

  <T> T trace(Supplier<T> code) {
    try (var _ = Observation.start(this);
        var _ = ThreadState.current().saveModes().tracer(this)) {
      return code.get();
    }
  }

  /** Returns whether a kernel threw, which makes the rest of the capture depend on values. */
  boolean hasFailedKernel() {
    return kernelFailed || launching;
  }

  /** Returns why the function's kernels cannot be replayed, or null. */
  @Nullable String obstacle() {
    return obstacle;
  }

  @Override
  public boolean giveUp(String reason) {
    obstacle = obstacle == null ? reason : obstacle;
    return true;
  }

  boolean ranBackward() {
    return ranBackward;
  }

  /** Frees the arrays that the function's tape nodes saved for backward. */
  void releaseTape() {
    tapeReleases.forEach(Runnable::run);
    tapeReleases.clear();
  }

  @Override
  public NDArray[] forward(String name, NDArray[] inputs, Supplier<NDArray[]> call) {
    if (suspended) {
      return call.get();
    } else if (operator == null) {
      onOperator.run();
    }
    for (NDArray input : inputs) {
      external.use(Array.of(input));
    }
    return withOperatorName(name, call);
  }

  @Override
  public @Nullable NDArray[] backward(
      String name, @Nullable NDArray[] incoming, Supplier<@Nullable NDArray[]> call) {
    ranBackward = true;
    return withOperatorName("backward of " + name, call);
  }

  /** Kernels take the name of the outermost call, which is the one that the user knows. */
  private <T> T withOperatorName(String name, Supplier<T> call) {
    String outer = operator;
    operator = outer == null ? name : outer;
    try {
      return call.get();
    } finally {
      operator = outer;
    }
  }

  private String name() {
    return Objects.requireNonNullElse(operator, "write");
  }

  @Override
  public NDArray[] runForward(UnaryOperator<NDArray[]> forward, NDArray[] inputs) {
    int start = log.size();
    ThreadState state = ThreadState.current();
    HostCall call =
        new HostCall(forward, state.isGradientWanted(), state.peekTraining(), javaState::get);
    // A custom operator calls other operators, and each tracks its own host reads.
    boolean outerInside = insideForward;
    boolean outerRead = readOnHost;
    insideForward = true;
    readOnHost = false;
    try {
      NDArray[] outputs = forward.apply(inputs);
      return readOnHost ? replaceWithHostCall(call, start, inputs, outputs) : outputs;
    } catch (RuntimeException e) {
      kernelFailed |= readOnHost;
      throw e;
    } finally {
      insideForward = outerInside;
      readOnHost = outerRead;
    }
  }

  @Override
  public NDArray callAtEachReplay(UnaryOperator<NDArray> code, NDArray input) {
    UnaryOperator<NDArray[]> forward = inputs -> new NDArray[] {code.apply(inputs[0])};
    NDArray result;
    suspended = true;
    try {
      result = Tracer.outside(() -> code.apply(input));
    } finally {
      suspended = false;
    }
    NDArray output = Array.allocate(result.shape(), result.dtype(), result.device());
    Tracer.outside(
        () -> {
          HostCall.copy(Array.viewOf(result), Array.viewOf(output));
          return output;
        });
    HostCall call =
        new HostCall(forward, false, ThreadState.current().peekTraining(), () -> JavaState.NONE);
    log.addCaptured(
        "Java code", new Kernel.Host(capturedViews(input), capturedViews(output), call::run));
    return output;
  }

  /**
   * For an operator that read values on the host: replaces its logged kernels with one step that
   * runs its Java code on every replay, and returns copies of its outputs.
   */
  private NDArray[] replaceWithHostCall(
      HostCall call, int start, NDArray[] inputs, NDArray[] outputs) {
    // Whether an output is a view of something else, and which, may depend on the values too.
    NDArray[] copies = Arrays.stream(outputs).map(CaptureTracer::copyOf).toArray(NDArray[]::new);
    log.truncate(start);
    log.addCaptured(
        name(), new Kernel.Host(capturedViews(inputs), capturedViews(copies), call::run));
    return copies;
  }

  /** Returns a dense copy with the same order of strides. */
  static NDArray copyOf(NDArray array) {
    return Launch.mapInOrder(Program.cast(array.dtype(), array.dtype()), array);
  }

  List<View> capturedViews(NDArray... arrays) {
    List<View> views = Arrays.stream(arrays).map(Array::viewOf).toList();
    views.forEach(external::use);
    return views.stream().map(log::captured).toList();
  }

  @Override
  public void allocated(View view) {
    log.addTemporary(view.hold().storage());
    external.addCreated(view.hold());
  }

  @Override
  public void shared(View view, Hold share) {
    external.use(view);
    external.addCreated(share);
  }

  @Override
  public void linkAccessed(Array array) {
    external.use(array);
  }

  @Override
  public void launching(Kernel kernel) {
    kernelFailed |= launching;
    launching = true;
    kernel.inputs().forEach(external::use);
    kernel.outputs().forEach(external::use);
  }

  @Override
  public void launched(Kernel kernel) {
    launching = false;
    log.add(name(), kernel);
  }

  @Override
  public void uploaded(View view, MemorySegment values) {
    log.addConstant(view, values);
  }

  @Override
  public void keyDrawn(View view, long key, LongSupplier draw) {
    allocated(view);
    View captured = log.captured(view);
    // A checkpointed function draws its keys again, and must get the same ones in a replay too.
    View earlier = keys.putIfAbsent(key, captured);
    if (earlier != null) {
      log.addCaptured("random key", KernelLog.copyKernel(earlier, captured));
      return;
    }
    Backend backend = Backends.of(view.hold().storage().pool().device());
    BiConsumer<List<View>, List<View>> upload =
        (_, outputs) ->
            backend.upload(
                MemorySegment.ofArray(new long[] {draw.getAsLong()}), outputs.getFirst().address());
    log.addCaptured("random key", new Kernel.Host(List.of(), List.of(captured), upload));
  }

  @Override
  public void reading() {
    readOnHost = true;
    // After a kernel has failed, values are read only to build the error message.
    if (!insideForward && !hasFailedKernel()) {
      throw HostReadError.create();
    }
  }

  @Override
  public void gradientAccessed(Leaf leaf, @Nullable NDArray gradient, @Nullable NDArray scale) {
    external.useGradient(leaf, gradient, scale);
  }

  @Override
  public void recorded(Runnable release) {
    // The tape keeps most results anyway, and a backward pass reuses only unshared memory.
    DeferredKernels.stop();
    tapeReleases.add(release);
  }

  @Override
  public void dependsOn(Object owner, String change, BooleanSupplier holds) {
    external.dependOn(owner, change, holds);
  }
}
