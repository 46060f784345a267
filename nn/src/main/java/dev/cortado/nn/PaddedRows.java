package dev.cortado.nn;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.operators.Formula;
import dev.cortado.ops.AttentionMask;
import dev.cortado.ops.internal.attention.MaskArrays;
import dev.cortado.ops.internal.attention.MaskParts;
import org.jspecify.annotations.Nullable;

/**
 * Keeps NaN in attention's padding out of the weight gradients. A padded row gets a gradient of 0,
 * but a projection multiplies that by the row, and 0 times NaN is NaN.
 *
 * <p>In self-attention a masked key is still a query. So only non-finite and huge values are
 * zeroed, and all others give PyTorch's results.
 */
record PaddedRows(NDArray mask, @Nullable NDArray causalOffset, Shape scores, boolean batchMajor) {
  /** A score or a variance multiplies two values, and their sum must not overflow. */
  private static final double LIMIT = 0x1p31;

  /** A projection stored in float16 must not overflow. */
  private static final double FLOAT16_LIMIT = 0x1p14;

  private static final Formula CLEARED =
      new Formula(t -> t.b().eq(0).or(t.a().abs().lt(t.c())).select(t.a(), t.a().constant(0)));

  /** The scores are (N, heads, L, S). The mask may broadcast a batch of 1. */
  static PaddedRows of(AttentionMask mask, Shape scores, boolean batchMajor, Device device) {
    MaskParts parts = MaskParts.of(mask);
    NDArray array =
        parts
            .toArray(scores, () -> scores, device)
            .orElseGet(() -> NDArray.ones(Shape.of(), DType.BOOL, device));
    NDArray offset =
        parts
            .offset(() -> scores, device)
            .orElseGet(() -> parts.causal() ? Factories.scalar(0, DType.INT64, device) : null);
    return new PaddedRows(array, offset, MaskArrays.broadcastBatch(array, scores), batchMajor);
  }

  /** Cleans the rows that are masked for every query in every head. */
  NDArray cleanKeys(NDArray x) {
    return clear(x, MaskArrays.fullyMaskedKeys(mask, causalOffset, scores).squeeze(2));
  }

  /** Cleans the rows for which every key is masked in every head. */
  NDArray cleanQueries(NDArray x) {
    return clear(x, MaskArrays.fullyMaskedQueries(mask, causalOffset, scores).squeeze(3));
  }

  /** {@code padded} is bool (N, heads, length). A batch of 1 is broadcast to N. */
  private NDArray clear(NDArray x, NDArray padded) {
    NDArray rows = padded.all(1);
    boolean narrow =
        x.dtype() == DType.FLOAT16 || ThreadState.current().autocast() == DType.FLOAT16;
    NDArray column = (batchMajor ? rows : rows.transpose()).unsqueeze(2);
    NDArray limit = Factories.scalar(narrow ? FLOAT16_LIMIT : LIMIT, DType.FLOAT32, x.device());
    return CLEARED.map(x.dtype(), x, column, limit);
  }
}
