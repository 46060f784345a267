package dev.cortado.internal.cpu.attention;

import dev.cortado.Shape;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;

/**
 * A step of decoding has one query for each head, which fills one lane of a vector. Heads that
 * share their keys and values are therefore run as the queries of one head, which reads those only
 * once.
 */
final class SharedKeys {
  private SharedKeys() {}

  /** Returns a kernel with the same results, which is the given one if nothing is shared. */
  static AttentionKernel fold(AttentionKernel kernel) {
    AttentionKernel.Problem p = kernel.problem();
    Shape queries = p.query().shape();
    if (!(kernel instanceof AttentionKernel.Forward)
        || p.dropout() != null
        || queries.rank() < 3
        || queries.size(-2) != 1
        || p.key().strides()[queries.rank() - 3] != 0
        || p.value().strides()[queries.rank() - 3] != 0) {
      return kernel;
    }
    // All these queries stand at one position, so the causal mask only limits the keys.
    long keys = ScoreBlocks.usedKeys(p);
    View mask = p.mask();
    return new AttentionKernel.Forward(
        new AttentionKernel.Problem(
            matrices(p.query(), -3, -1),
            resized(matrices(p.key(), -2, -1), -2, keys),
            resized(matrices(p.value(), -2, -1), -2, keys),
            mask == null ? null : resized(matrices(mask, -3, -1), -1, keys),
            false,
            null,
            p.scale(),
            null,
            matrices(p.output(), -3, -1),
            matrices(p.statistics(), -2, -3)));
  }

  /** Replaces the last three axes by two of them. */
  private static View matrices(View view, int rows, int columns) {
    long[] sizes = view.shape().toArray();
    long[] strides = view.strides();
    int rank = sizes.length;
    return view.restride(
        Shape.of(Shapes.splice(sizes, rank - 3, 3, sizes[rank + rows], sizes[rank + columns])),
        Shapes.splice(strides, rank - 3, 3, strides[rank + rows], strides[rank + columns]),
        0);
  }

  private static View resized(View view, int axis, long size) {
    return view.restride(Shapes.withSize(view.shape(), axis, size), view.strides(), 0);
  }
}
