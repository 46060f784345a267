package dev.cortado.ops.internal.attention;

import static dev.cortado.internal.array.Array.viewOf;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs attention as a kernel, in the caller's scope. No input is copied, whatever its strides. */
final class AttentionKernelCall {
  private final AttentionArguments args;

  /** With no keys or no output, the kernel is skipped and all results are 0. */
  private final boolean empty;

  AttentionKernelCall(AttentionArguments args) {
    this.args = args;
    empty = args.output().size() == 0 || args.key().size(-2) == 0;
  }

  /** Returns the output and the statistics. */
  NDArray[] forward() {
    NDArray query = args.query();
    NDArray output = allocateLike(broadcast(query), args.value().size(-1));
    long saved =
        args.dropout() == null
            ? 0
            : Backends.of(query.device()).savedForAttentionDropout(args.key().size(-2));
    Shape perQuery = args.matrices(empty ? 0 : 2 + saved, query.size(-2));
    NDArray statistics = Array.allocate(perQuery, args.computed(), query.device());
    if (!empty) {
      Launch.run(new AttentionKernel.Forward(problem(output, statistics)));
    }
    return new NDArray[] {output, statistics};
  }

  NDArray allocateGradient(NDArray input, boolean packed) {
    return allocateLike(packed ? viewOf(input) : broadcast(input), input.size(-1));
  }

  /** Writes the query, key and value gradients, and the mask's if given a zeroed array. */
  void backward(
      NDArray output,
      NDArray statistics,
      NDArray gradient,
      List<NDArray> results,
      @Nullable NDArray mask) {
    if (!empty) {
      Launch.run(
          new AttentionKernel.Backward(
              problem(output, statistics),
              viewOf(gradient),
              viewOf(results.get(0)),
              viewOf(results.get(1)),
              viewOf(results.get(2)),
              mask == null ? null : viewOf(mask)));
    }
  }

  private AttentionKernel.Problem problem(NDArray output, NDArray statistics) {
    NDArray mask = args.mask();
    NDArray offset = args.offset();
    AttentionDropout dropout = args.dropout();
    return new AttentionKernel.Problem(
        broadcast(args.query()),
        broadcast(args.key()),
        broadcast(args.value()),
        mask == null ? null : viewOf(mask).broadcastTo(args.scores()),
        args.causal(),
        offset == null ? null : viewOf(offset),
        args.scale(),
        dropout == null ? null : dropout.forKernel(args.scores(), args.computed()),
        viewOf(output),
        viewOf(statistics));
  }

  private View broadcast(NDArray array) {
    return viewOf(array).broadcastTo(args.matrices(array.size(-2), array.size(-1)));
  }

  /** Keeps the template's axis order, so that merging the heads afterwards needs no copy. */
  private NDArray allocateLike(View template, long columns) {
    Shape shape = Shapes.withSize(template.shape(), -1, columns);
    Device device = args.query().device();
    if (empty) {
      return NDArray.zeros(shape, template.dtype(), device);
    }
    long[] given = template.repeatsElements() ? View.rowMajorStrides(shape) : template.strides();
    given[given.length - 1] = 0;
    return Launch.allocateInOrder(shape, given, template.dtype(), device);
  }
}
