package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.AttentionKernel;

/**
 * How one kernel of attention divides its work; attention.cuh explains the names.
 *
 * @param depth the padded head size on tensor cores, or 0 for the kernels without them
 * @param blocks how many blocks should fit a multiprocessor, which limits their registers
 */
record AttentionTiles(
    Pass pass, DType type, int depth, int rows, int columns, int slice, int blocks) {
  /** The kernels, named by what they compute. */
  enum Pass {
    FORWARD,
    QUERIES,
    KEYS
  }

  static final int SUMMARY_ROWS = 4;

  /** The rows of four warps. Every tile's rows are a multiple, and its columns a divisor. */
  static final int GROUP = 64;

  private static final int MAX_DEPTH = 256;
  private static final int MAX_SLICE = 128;
  private static final int SCALAR_ROW_BYTES = 272;

  /** Returns the depth with which tensor cores can take a problem, or 0 if they cannot. */
  static int depthFor(CudaContext context, AttentionKernel.Problem problem) {
    long size = headSize(problem);
    if (problem.query().dtype().bytes() > 2 || context.architecture() < 80 || size > MAX_DEPTH) {
      return 0;
    }
    return size > MAX_SLICE ? MAX_DEPTH : roundUp(size, 32);
  }

  /** Picks sizes with which the main loops keep their values in registers. */
  static AttentionTiles of(
      CudaContext context, Pass pass, AttentionKernel.Problem problem, int depth) {
    DType type = problem.query().dtype();
    if (depth == 0) {
      int chunk = type == DType.FLOAT64 ? 32 : 64;
      boolean narrow = headSize(problem) <= chunk;
      int blocks = narrow && pass == Pass.FORWARD ? 3 : 2;
      return new AttentionTiles(pass, type, 0, GROUP, chunk, narrow ? chunk : 2 * chunk, blocks);
    }
    boolean hopper = context.architecture() == 90;
    int slice = Math.min(MAX_SLICE, hopper ? roundUp(depth, GROUP) : depth);
    // More rows share each streamed tile, which spares the cache's bandwidth.
    boolean tall =
        problem.query().shape().size(-2) > GROUP
            && depth <= MAX_SLICE
            && (pass == Pass.FORWARD || (pass == Pass.QUERIES && hopper && depth > GROUP));
    int rows = tall ? 2 * GROUP : GROUP;
    int blocks = depth <= GROUP && !tall ? 3 : 2;
    var tiles = new AttentionTiles(pass, type, depth, rows, GROUP, slice, blocks);
    while (tiles.sharedBytes() > context.sharedBytesPerBlock()) {
      tiles = new AttentionTiles(pass, type, depth, rows, tiles.columns / 2, slice, blocks);
    }
    int fitting = Math.min(blocks, context.sharedBytesPerBlock() / tiles.sharedBytes());
    return new AttentionTiles(pass, type, depth, rows, tiles.columns, slice, fitting);
  }

  private static long headSize(AttentionKernel.Problem problem) {
    return Math.max(problem.key().shape().size(-1), problem.value().shape().size(-1));
  }

  private static int roundUp(long size, int step) {
    return (int) Math.ceilDiv(size, step) * step;
  }

  int threads() {
    return 2 * rows;
  }

  int sharedBytes() {
    int tiles =
        depth == 0
            ? (rows + columns) * SCALAR_ROW_BYTES
            : (ownTiles() * rows + 4 * columns) * roundUp(depth, GROUP) * type.bytes();
    int summaries = 2 * SUMMARY_ROWS * columns * Types.computed(type).bytes();
    return pass == Pass.KEYS ? tiles + summaries : tiles;
  }

  private int ownTiles() {
    return pass == Pass.FORWARD ? 1 : 2;
  }

  KernelSource define(KernelSource source) {
    return source
        .floatTypes(type)
        .flag("TENSOR_CORES", depth > 0)
        .constant("DEPTH", depth)
        .constant("ROWS", rows)
        .constant("COLUMNS", columns)
        .constant("SLICE", slice)
        .constant("BLOCKS", blocks)
        .constant("OWN_TILES", ownTiles());
  }
}
