package dev.cortado.internal.kernel;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Shape;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.memory.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A description of one launch on a {@link Backend}. The operator has validated shapes and types.
 * The backend checks what depends on values: indices, labels and lengths.
 *
 * <p>Every backend must implement the kinds nested here, unless they are marked optional, and
 * {@link ScanKernel} and {@link SortKernel}. The others are optional; see {@link Backend#supports}.
 */
public sealed interface Kernel
    permits Kernel.Map,
        Kernel.Reduce,
        Kernel.Gather,
        Kernel.ScatterAdd,
        Kernel.Matmul,
        Kernel.Check,
        Kernel.Host,
        Kernel.MatmulMap,
        Kernel.ConvMap,
        Kernel.ConvChain,
        Kernel.MapBatch,
        Kernel.TruePositions,
        QuantizedMatmul,
        PaddedKernel,
        ScanKernel,
        SortKernel,
        ConvKernel,
        PoolKernel,
        NormKernel,
        SoftmaxKernel,
        AttentionKernel,
        CtcKernel,
        RnnKernel {
  List<View> inputs();

  List<View> outputs();

  /** Returns those inputs that are on the CPU, whichever device runs the kernel. */
  default List<View> hostInputs() {
    return List.of();
  }

  default Device device() {
    return (outputs().isEmpty() ? inputs() : outputs()).getFirst().hold().storage().pool().device();
  }

  /** Returns a copy of this kernel with its views replaced. */
  default Kernel withViews(UnaryOperator<View> replacement) {
    return KernelViews.withViews(this, replacement);
  }

  /** Returns the views that are not null, in a mutable list. */
  static List<View> present(@Nullable View... views) {
    List<View> present = new ArrayList<>();
    for (View view : views) {
      if (view != null) {
        present.add(view);
      }
    }
    return present;
  }

  /**
   * Runs a program elementwise. The outputs have one shape, to which the inputs broadcast. An
   * output may be an input, but overlaps nothing in any other way.
   */
  record Map(Program program, List<View> inputs, List<View> outputs) implements Kernel {}

  /**
   * Reduces a program's single output, a number in its compute type, over the axes where the output
   * view has size 1, and converts the result to that view's type. The order of accumulation depends
   * only on shapes and strides.
   *
   * @param shape what the inputs broadcast to; it has the output's rank
   */
  record Reduce(Reduction reduction, Program program, Shape shape, List<View> inputs, View output)
      implements Kernel {
    @Override
    public List<View> outputs() {
      return List.of(output);
    }
  }

  /** Sets {@code output[i, j] = source[indices[i, j], j]}, and likewise for any rank and axis. */
  record Gather(View source, int axis, View indices, View output) implements Kernel {
    @Override
    public List<View> inputs() {
      return List.of(source, indices);
    }

    @Override
    public List<View> outputs() {
      return List.of(output);
    }
  }

  /**
   * Adds {@code updates[i, j]} to {@code output[indices[i, j], j]}: Gather's adjoint. The order of
   * the additions depends only on the indices, shapes and strides.
   */
  record ScatterAdd(View updates, int axis, View indices, View output) implements Kernel {
    private static final ProgramCache ADDITIONS = new ProgramCache();

    /** Returns the program that gives the next sum from an update and the sum so far. */
    public Program addition() {
      DType from = updates.dtype();
      DType to = output.dtype();
      return ADDITIONS.get(
          List.of(from, to),
          builder -> {
            Expr update = builder.input(from).cast(Types.computed(to));
            Expr sum = builder.input(to);
            builder.output(to == DType.BOOL ? update.or(sum) : update.add(sum), to);
          });
    }

    @Override
    public List<View> inputs() {
      return List.of(updates, indices, output);
    }

    @Override
    public List<View> outputs() {
      return List.of(output);
    }
  }

  /**
   * Sets a contiguous output (..., M, N) to a (..., M, K) times b (..., K, N), plus a bias (N). All
   * have one float type, and the matrices have the same leading axes.
   */
  record Matmul(View a, View b, @Nullable View bias, View output) implements Kernel {
    @Override
    public List<View> inputs() {
      return present(a, b, bias);
    }

    @Override
    public List<View> outputs() {
      return List.of(output);
    }
  }

  /** Throws a CortadoException with a message unless a 0-d bool is true. */
  record Check(View condition, String message) implements Kernel {
    @Override
    public List<View> inputs() {
      return List.of(condition);
    }

    @Override
    public List<View> outputs() {
      return List.of();
    }
  }

  /** A Java callback in a compiled graph, which runs it without a backend. */
  record Host(List<View> inputs, List<View> outputs, BiConsumer<List<View>, List<View>> work)
      implements Kernel, Runnable {
    @Override
    public void run() {
      work.accept(inputs, outputs);
    }
  }

  /**
   * Optional: lists where a vector of bools is true, in order.
   *
   * @param positions a contiguous int64 vector, with an element for each true value
   */
  record TruePositions(View mask, View positions) implements Kernel {
    @Override
    public List<View> inputs() {
      return List.of(mask);
    }

    @Override
    public List<View> outputs() {
      return List.of(positions);
    }
  }

  /** Optional: a 2-D matmul fused with a map of the same shape that reads its output. */
  record MatmulMap(Matmul matmul, Map map) implements Kernel {
    @Override
    public List<View> inputs() {
      Stream<View> others =
          map.inputs.stream()
              .filter(view -> !view.hold().storage().equals(matmul.output.hold().storage()));
      return Stream.concat(matmul.inputs().stream(), others).toList();
    }

    @Override
    public List<View> outputs() {
      return Stream.concat(Stream.of(matmul.output), map.outputs.stream()).toList();
    }
  }

  /**
   * Optional: a convolution fused with a map that reads its result, and may overwrite it. The map
   * has a row for each pixel and a column for each channel, and overwrites no other input.
   *
   * @param constants small maps of weights, each with one output that only {@code map} reads. The
   *     backend provides the memory for those, and may keep them until the weights change.
   */
  record ConvMap(ConvKernel.Forward conv, List<Map> constants, Map map) implements Kernel {
    @Override
    public List<View> inputs() {
      List<View> inputs = new ArrayList<>(conv.inputs());
      List<Storage> own = new ArrayList<>(List.of(conv.result().hold().storage()));
      for (Map constant : constants) {
        inputs.addAll(constant.inputs);
        own.add(constant.outputs.getFirst().hold().storage());
      }
      map.inputs.stream().filter(view -> !own.contains(view.hold().storage())).forEach(inputs::add);
      return inputs;
    }

    @Override
    public List<View> outputs() {
      return Stream.concat(Stream.of(conv.result()), map.outputs.stream()).toList();
    }
  }

  /**
   * Optional: convolutions of images, each a {@link ConvKernel.Forward} or a {@link ConvMap}. Each
   * but the last has one output, which only the next reads, as its x. The backend need not fill it.
   */
  record ConvChain(List<Kernel> kernels) implements Kernel {
    @Override
    public List<View> inputs() {
      return Stream.concat(
              kernels.getFirst().inputs().stream(),
              kernels.stream().skip(1).flatMap(kernel -> kernel.inputs().stream().skip(1)))
          .toList();
    }

    @Override
    public List<View> outputs() {
      return kernels.stream().flatMap(kernel -> kernel.outputs().stream()).toList();
    }
  }

  /** Optional: independent maps with the same program. None writes what another reads or writes. */
  record MapBatch(List<Map> maps) implements Kernel {
    @Override
    public List<View> inputs() {
      return maps.stream().flatMap(map -> map.inputs.stream()).toList();
    }

    @Override
    public List<View> outputs() {
      return maps.stream().flatMap(map -> map.outputs.stream()).toList();
    }
  }
}
