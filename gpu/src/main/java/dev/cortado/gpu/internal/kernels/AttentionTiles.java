package dev.cortado.gpu.internal.kernels;

import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.AttentionKernel;
import java.util.List;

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

  static final ThreadLocal<int[][]> TRIAL = new ThreadLocal<>();

  static AttentionTiles of(
      CudaContext context, Pass pass, AttentionKernel.Problem problem, long rows) {
    DType type = problem.query().dtype();
    long size = Math.max(problem.key().shape().size(-1), problem.value().shape().size(-1));
    int architecture = context.architecture();
    if (type.bytes() > 2 || architecture < 80 || size > MAX_DEPTH) {
      int chunk = type == DType.FLOAT64 ? 32 : 64;
      int[][] trial = TRIAL.get();
      int blocks = trial == null ? 2 : trial[List.of(Pass.values()).indexOf(pass)][2];
      return new AttentionTiles(
          pass, type, 0, GROUP, chunk, size > chunk ? 2 * chunk : chunk, blocks);
    }
    int depth = size > MAX_SLICE ? MAX_DEPTH : roundUp(size, 32);
    int slice = Math.min(MAX_SLICE, architecture == 90 ? roundUp(depth, GROUP) : depth);
    int[][] trial = TRIAL.get();
    if (trial != null) {
      int[] t = trial[List.of(Pass.values()).indexOf(pass)];
      return new AttentionTiles(pass, type, depth, t[0], t[1], slice, t[2]);
    }
    boolean tall = pass == Pass.FORWARD && rows > GROUP && depth <= MAX_SLICE;
    int blocks = tall && depth > GROUP ? 1 : 2;
    var tiles =
        new AttentionTiles(pass, type, depth, tall ? 2 * GROUP : GROUP, GROUP, slice, blocks);
    while (tiles.sharedBytes() > context.sharedBytesPerBlock()) {
      tiles = new AttentionTiles(pass, type, depth, tiles.rows, tiles.columns / 2, slice, blocks);
    }
    return tiles;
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
