package dev.cortado.internal.cpu.attention;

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

  /** Returns a problem with the same results, which is the given one if nothing is shared. */
  static AttentionKernel.Problem fold(AttentionKernel.Problem problem) {
    if (!problem.headsShareKeys()) {
      return problem;
    }
    // All these queries stand at one position, so the causal mask only limits the keys.
    long keys = ScoreBlocks.usedKeys(problem);
    AttentionKernel.Problem p = problem.withHeadsAsQueries();
    View mask = p.mask();
    return new AttentionKernel.Problem(
        p.query(),
        resized(p.key(), -2, keys),
        resized(p.value(), -2, keys),
        mask == null ? null : resized(mask, -1, keys),
        false,
        null,
        p.scale(),
        null,
        p.output(),
        p.statistics());
  }

  private static View resized(View view, int axis, long size) {
    return view.restride(Shapes.withSize(view.shape(), axis, size), view.strides(), 0);
  }
}
