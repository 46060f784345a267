package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.View;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The sizes, temporary arrays and kernel arguments that both passes of a recurrent layer use. */
public final class GpuRnn {
  /** A block computes this many hidden units for this many samples. */
  private static final int TILE = 8;

  /** From this many multiplications for a gate's step, a separate matmul is worth its launch. */
  private static final long MIN_WIDE_PRODUCTS = 1 << 23;

  final Launcher launcher;
  final ScratchArrays scratch;
  final RnnKernel.Layer layer;
  final DType stored;
  final DType computed;
  final long steps;
  final long samples;
  final long features;
  final int directions;
  final long cells;
  final long outputs;
  final boolean projected;

  /** Whether each step's product is a matmul, rather than part of the cell's kernel. */
  final boolean wide;

  /** The rows of one direction's weights. */
  final long gateRows;

  private final Consumer<Kernel.Matmul> matmul;

  private GpuRnn(
      Launcher launcher,
      Consumer<Kernel.Matmul> matmul,
      ScratchArrays scratch,
      RnnKernel.Layer layer) {
    this.launcher = launcher;
    this.matmul = matmul;
    this.scratch = scratch;
    this.layer = layer;
    RnnKernel.Weights first = layer.weights().getFirst();
    stored = layer.x().dtype();
    computed = Types.computed(stored);
    steps = layer.x().shape().size(0);
    samples = layer.x().shape().size(1);
    features = layer.x().shape().size(2);
    directions = layer.weights().size();
    gateRows = first.hidden().shape().size(0);
    cells = gateRows / layer.options().cell().gates();
    outputs = first.hidden().shape().size(1);
    projected = first.projection() != null;
    wide = !projected && samples * cells * cells >= MIN_WIDE_PRODUCTS;
  }

  /** Copies sequences (T, N, width), with zeros past each sample's length. */
  public static void clearPadding(Launcher launcher, RnnKernel.Layer layer, View from, View to) {
    Shape shape = from.shape();
    if (shape.size() > 0) {
      launcher
          .call(new KernelSource("padding", "clear_padding").type("Element", from.dtype()))
          .with(shape.size())
          .with(shape.size(1))
          .with(shape.size(2))
          .pointers(layer.lengths(), from, to)
          .forEach(shape.size());
    }
  }

  /** Runs a pass. Its large products go to {@code matmul}, which must take a wider result. */
  public static void run(Launcher launcher, Consumer<Kernel.Matmul> matmul, RnnKernel kernel) {
    try (ScratchArrays scratch = new ScratchArrays(kernel.outputs().getFirst())) {
      GpuRnn pass = new GpuRnn(launcher, matmul, scratch, kernel.layer());
      switch (kernel) {
        case RnnKernel.Forward forward -> GpuRnnForward.run(pass, forward);
        case RnnKernel.Backward backward -> new GpuRnnBackward(pass, backward).run();
      }
    }
  }

  /** Returns a file's source with the cell's program, which has {@code given} computed inputs. */
  KernelSource source(String file, String function, Program program, int given) {
    int saved = layer.options().cell().savedValues();
    int results = program.inputs().size() + program.outputs().size() - given - saved;
    return new KernelSource(file, file)
        .floatTypes(stored)
        .constant("THREADS", Launcher.THREADS)
        .constant("WIDE", wide ? 1 : 0)
        .constant("GATES", layer.options().cell().gates())
        .constant("SAVED", saved)
        .operands("EACH_GIVEN", numbered(given, computed))
        .operands("EACH_SAVED", numbered(saved, stored))
        .operands("EACH_RESULT", numbered(results, computed))
        .function(function, program);
  }

  private static List<KernelSource.Operand> numbered(int count, DType type) {
    return IntStream.range(0, count).mapToObj(i -> new KernelSource.Operand(i, type, 1)).toList();
  }

  /** Starts a call of a kernel whose first argument is the layer. */
  Launcher.Call call(KernelSource source) {
    return launcher
        .call(source)
        .with(steps, samples, directions, cells, outputs, layer.lengths().address());
  }

  /** Launches a step that has this many units for each sample and direction. */
  void launch(Launcher.Call step, long units) {
    long tasks =
        wide
            ? Math.ceilDiv(units, Launcher.THREADS) * samples * directions
            : Math.ceilDiv(units, TILE) * Math.ceilDiv(samples, TILE) * directions;
    if (tasks > 0) {
      step.inBlocks(tasks, Launcher.THREADS);
    }
  }

  /** Allocates a matrix with a row for each frame, and this many columns for each direction. */
  View perFrame(DType type, long width) {
    return scratch.dense(type, steps * samples, directions * width);
  }

  /** Returns a weight's address in each direction, or 0 where it is absent. */
  long[] perDirection(Function<RnnKernel.Weights, @Nullable View> which) {
    long[] addresses = new long[2];
    for (int direction = 0; direction < directions; direction++) {
      View view = which.apply(layer.weights().get(direction));
      addresses[direction] = view == null ? 0 : view.address();
    }
    return addresses;
  }

  /** Allocates a state (D, N, width) in the compute type. */
  View state(long width) {
    return scratch.dense(computed, directions, samples, width);
  }

  /** Returns a row-major copy in the given type. */
  View copy(View view, DType type) {
    View copy = scratch.dense(type, view.shape());
    GpuMap.copy(launcher, view, copy);
    return copy;
  }

  /** Returns the input or hidden weights of all directions as one matrix of D G H rows. */
  View stacked(Function<RnnKernel.Weights, View> which) {
    View first = which.apply(layer.weights().getFirst());
    if (directions == 1) {
      return first;
    }
    View all = scratch.dense(stored, directions * gateRows, first.shape().size(1));
    for (int direction = 0; direction < directions; direction++) {
      View own = which.apply(layer.weights().get(direction));
      long before = direction * own.shape().size();
      GpuMap.copy(launcher, own, all.restride(own.shape(), all.strides(), before));
    }
    return all;
  }

  /** Returns a contiguous array (T, N, width) as a matrix with a row for each frame. */
  View frames(View array) {
    long width = array.shape().size(2);
    return array.restride(Shape.of(steps * samples, width), new long[] {width, 1}, 0);
  }

  void multiply(View a, View b, View product) {
    matmul.accept(new Kernel.Matmul(a, b, null, product));
  }

  static View transposed(View matrix) {
    long[] strides = matrix.strides();
    Shape shape = Shape.of(matrix.shape().size(1), matrix.shape().size(0));
    return matrix.restride(shape, new long[] {strides[1], strides[0]}, 0);
  }
}
