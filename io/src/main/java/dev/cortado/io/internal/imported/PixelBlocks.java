package dev.cortado.io.internal.imported;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.internal.op.OperatorChecks;

/** Moves square blocks of pixels between the channels and the spatial axes of (N, C, H, W). */
public final class PixelBlocks {
  private PixelBlocks() {}

  /** With {@code channelsFirst}, a block's pixels are adjacent channels, as in PyTorch. */
  public static NDArray depthToSpace(NDArray x, long block, boolean channelsFirst) {
    OperatorChecks.hasRank("the input", x, 4, "(N, C, H, W)");
    long depth = quotient(x, 1, block * block);
    NDArray blocks =
        channelsFirst
            ? x.unflatten(1, depth, block, block).permute(0, 1, 4, 2, 5, 3)
            : x.unflatten(1, block, block, depth).permute(0, 3, 4, 1, 5, 2);
    return blocks.flatten(4, 5).flatten(2, 3);
  }

  public static NDArray spaceToDepth(NDArray x, long block) {
    OperatorChecks.hasRank("the input", x, 4, "(N, C, H, W)");
    NDArray blocks =
        x.unflatten(3, quotient(x, 3, block), block).unflatten(2, quotient(x, 2, block), block);
    return blocks.permute(0, 3, 5, 1, 2, 4).flatten(1, 3);
  }

  private static long quotient(NDArray x, int axis, long divisor) {
    if (x.size(axis) % divisor != 0) {
      throw new CortadoException(
          "the input has shape %s; expected a multiple of %d on axis %d"
              .formatted(x.shape(), divisor, axis));
    }
    return x.size(axis) / divisor;
  }
}
