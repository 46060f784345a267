package dev.cortado.internal.array;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Launches kernels on arrays, bypassing autocast and the tape. Results join the scope. */
public final class Launch {
  private Launch() {}

  /** Runs a kernel with its memory pinned. Only small maps reach a backend in another way. */
  public static void run(Kernel kernel) {
    List<View> inputs = kernel.inputs();
    List<View> outputs = kernel.outputs();
    Device device = kernel.device();
    int pinned = 0;
    try {
      for (; pinned < inputs.size() + outputs.size(); pinned++) {
        View view = operand(inputs, outputs, pinned);
        if (!deviceOf(view).equals(device) && !kernel.hostInputs().contains(view)) {
          throw new CortadoException(
              "the arrays are on %s and %s; expected one device (move one with to())"
                  .formatted(device, deviceOf(view)));
        }
        view.hold().pin();
      }
      ThreadState state = ThreadState.current();
      Tracer tracer = state.tracer();
      if (tracer != null) {
        tracer.launching(kernel);
      }
      if (!ShapeTracer.skipsValues(tracer)
          && (state.deferred == null || !state.deferred.offer(kernel))) {
        Backends.of(device).launch(kernel);
      }
      if (tracer != null) {
        tracer.launched(kernel);
      }
    } finally {
      // Also after a failure, which may have left an output half written.
      for (int i = 0; i < outputs.size(); i++) {
        outputs.get(i).hold().storage().contentsChanged();
      }
      while (pinned > 0) {
        operand(inputs, outputs, --pinned).hold().storage().close();
      }
    }
  }

  /** Runs a kernel that fills a new array, which is released if the kernel fails. */
  public static NDArray fill(Array result, Kernel kernel) {
    try {
      run(kernel);
      return result;
    } catch (RuntimeException e) {
      result.release();
      throw e;
    }
  }

  private static View operand(List<View> inputs, List<View> outputs, int index) {
    return index < inputs.size() ? inputs.get(index) : outputs.get(index - inputs.size());
  }

  private static Device deviceOf(View view) {
    return view.hold().storage().pool().device();
  }

  /** Returns the one output of a program over inputs that broadcast together. */
  public static NDArray map(Program program, NDArray... inputs) {
    return map(program, Array.commonShape(inputs), inputs[0].device(), inputs);
  }

  /**
   * Like {@link #map(Program, NDArray...)}, but the result has the stride order of the first input
   * that is not broadcast, so that channels-last data stays channels-last.
   */
  public static NDArray mapInOrder(Program program, NDArray... inputs) {
    Shape shape = Array.commonShape(inputs);
    Device device = inputs[0].device();
    for (NDArray input : inputs) {
      View model = Array.viewOf(input);
      if (model.shape().equals(shape) && !model.repeatsElements()) {
        if (model.isContiguous()) {
          break;
        }
        List<View> views = views(program, shape, inputs);
        Array result = allocateInOrder(shape, model.strides(), program.firstOutputType(), device);
        return fill(result, new Kernel.Map(program, views, List.of(Array.viewOf(result))));
      }
    }
    return map(program, shape, device, inputs);
  }

  /**
   * Returns a dense, uninitialized array whose axes have the same order in memory as the given
   * strides. For equal strides, the later axis is the inner one.
   */
  public static Array allocateInOrder(Shape shape, long[] order, DType dtype, Device device) {
    Comparator<Integer> innermostFirst =
        Comparator.<Integer>comparingLong(axis -> order[axis]).thenComparingInt(axis -> -axis);
    long[] strides = new long[order.length];
    long stride = 1;
    for (int axis : IntStream.range(0, order.length).boxed().sorted(innermostFirst).toList()) {
      strides[axis] = stride;
      stride *= shape.size(axis);
    }
    Array dense = Array.allocate(shape, dtype, device);
    Array result = Array.sharing(Array.viewOf(dense).restride(shape, strides, 0));
    dense.release();
    return result;
  }

  /** Returns the one output of a program over a shape to which the inputs, if any, broadcast. */
  public static NDArray map(Program program, Shape shape, Device device, NDArray... inputs) {
    View[] views = checkedViews(program, shape, inputs);
    Array result = Array.allocate(shape, program.firstOutputType(), device);
    try {
      if (!tryRunDirectly(program, views, Array.viewOf(result))) {
        run(new Kernel.Map(program, List.of(views), List.of(Array.viewOf(result))));
      }
      return result;
    } catch (RuntimeException e) {
      result.release();
      throw e;
    }
  }

  /**
   * The fast path for small maps, which builds no Kernel. The calls in {@link #run} are
   * megamorphic, and cost more than a small map does.
   */
  private static boolean tryRunDirectly(Program program, View[] inputs, View freshOutput) {
    ThreadState state = ThreadState.current();
    if (state.tracer() != null || state.deferred != null) {
      return false;
    }
    Device device = deviceOf(freshOutput);
    int pinned = 0;
    try {
      for (; pinned < inputs.length; pinned++) {
        if (!deviceOf(inputs[pinned]).equals(device)) {
          return false;
        }
        inputs[pinned].hold().pin();
      }
      return Backends.of(device).tryRunSmallMap(program, inputs, freshOutput);
    } finally {
      while (pinned > 0) {
        inputs[--pinned].hold().storage().close();
      }
      // No other thread has the output yet, so only garbage collection could free it.
      Reference.reachabilityFence(freshOutput);
    }
  }

  /**
   * Writes a program's outputs to existing arrays of one shape. An output may be an input too; an
   * input that overlaps one in any other way is copied first.
   */
  public static void mapInto(Program program, List<NDArray> inputs, List<NDArray> outputs) {
    Shape shape = outputs.getFirst().shape();
    List<View> written = outputs.stream().map(Array::viewOf).toList();
    for (int i = 0; i < program.outputs().size(); i++) {
      if (written.get(i).dtype() != program.outputs().get(i).type()
          || !written.get(i).shape().equals(shape)) {
        throw new IllegalArgumentException("output " + i + " does not fit " + program);
      }
    }
    List<NDArray> copies = new ArrayList<>();
    try {
      NDArray[] sources = inputs.toArray(new NDArray[0]);
      for (int i = 0; i < sources.length; i++) {
        if (written.stream().anyMatch(Array.viewOf(sources[i])::mayClobber)) {
          sources[i] = cast(sources[i], sources[i].dtype());
          copies.add(sources[i]);
        }
      }
      run(new Kernel.Map(program, views(program, shape, sources), written));
      written.forEach(view -> view.hold().storage().markWritten());
    } finally {
      copies.forEach(NDArray::release);
    }
  }

  /** Returns a contiguous copy in any type. */
  public static NDArray cast(NDArray array, DType dtype) {
    return map(Program.cast(array.dtype(), dtype), array);
  }

  /**
   * Reduces a program's one output, a number in its compute type, over some axes of the inputs'
   * broadcast shape.
   */
  public static NDArray reduce(
      Reduction reduction, Program program, Axes axes, DType dtype, NDArray... inputs) {
    Shape shape = Array.commonShape(inputs);
    List<View> views = views(program, shape, inputs);
    Array result = Array.allocate(axes.resultShape(shape), dtype, inputs[0].device());
    Shape kept = axes.keeping().resultShape(shape);
    View output = View.dense(result.hold(), dtype, kept);
    if (Tracer.current() instanceof ShapeTracer tracer) {
      tracer.reducing(axes);
    }
    return fill(result, new Kernel.Reduce(reduction, program, shape, views, output));
  }

  private static List<View> views(Program program, Shape shape, NDArray[] inputs) {
    return List.of(checkedViews(program, shape, inputs));
  }

  /** Kernels do not check bounds, so the operands' types and shapes are checked here. */
  private static View[] checkedViews(Program program, Shape shape, NDArray[] inputs) {
    View[] views = new View[program.inputCount()];
    for (int i = 0; i < views.length; i++) {
      views[i] = Array.viewOf(inputs[i]);
      if (views[i].dtype() != program.inputType(i)
          || !Shapes.broadcastsTo(views[i].shape(), shape)) {
        throw new IllegalArgumentException(
            "input " + i + " does not fit " + shape + " and " + program);
      }
    }
    return views;
  }
}
