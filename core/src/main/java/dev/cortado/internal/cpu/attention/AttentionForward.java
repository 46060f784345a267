package dev.cortado.internal.cpu.attention;

import static dev.cortado.internal.cpu.attention.ScoreBlocks.KEYS;
import static dev.cortado.internal.cpu.attention.ScoreBlocks.QUERIES;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BlockCopies;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FloatBufferView;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.kernel.AttentionKernel;

/**
 * The forward pass of attention, with an online softmax: when a block of keys raises a query's
 * maximum score, the sums so far are rescaled (Milakov and Gimelshein, 2018; Dao et al., 2022).
 */
final class AttentionForward extends AttentionPass {
  private final ColumnKernel findMax;
  private final ColumnKernel exponentiate;
  private final ColumnKernel updateTotals;
  private final Matrix sums;

  // One value for each query.
  private final FloatBufferView maxScore;
  private final long newMaxScore;
  private final long total;
  private final long blockTotal;
  private final long rescale;
  private final long inverse;

  AttentionForward(AttentionKernel.Problem problem, boolean nanSafe, BumpAllocator memory) {
    super(problem, problem.value().shape().size(-1), nanSafe, memory);
    DType type = blocks.type;
    findMax = loops.maxScore();
    exponentiate = loops.exponentials();
    updateTotals = loops.totals();
    sums = blocks.rowsOfQueries(memory, blocks.valueSize);
    maxScore = memory.vector(type, QUERIES);
    newMaxScore = memory.vector(type, QUERIES).address();
    total = memory.vector(type, QUERIES).address();
    blockTotal = memory.vector(type, QUERIES).address();
    rescale = memory.vector(type, QUERIES).address();
    inverse = memory.vector(type, QUERIES).address();
  }

  @Override
  void run(long head, int part, int parts) {
    blocks.startHead(head);
    long step = (long) parts * QUERIES;
    for (long first = (long) part * QUERIES; first < blocks.usedQueries(); first += step) {
      attend(first, blocks.startQueries(first));
    }
  }

  private void attend(long first, int queries) {
    // Starting from a finite number gives masked scores an exponential of 0, never NaN.
    double lowest = blocks.type == DType.FLOAT64 ? -Double.MAX_VALUE : -Float.MAX_VALUE;
    for (int i = 0; i < blocks.columns(); i++) {
      maxScore.set(i, lowest);
    }
    long bytes = (long) queries * blocks.type.bytes();
    Raw.zero(total, bytes);
    for (long key = 0; key < blocks.visibleKeys(); key += KEYS) {
      addBlock(key, (int) Math.min(KEYS, blocks.visibleKeys() - key), queries);
      Raw.copy(newMaxScore, maxScore.address(), bytes);
    }
    check.add(sums, queries, blocks.valueSize);
    Matrix output = blocks.of(problem.output()).from(first, 0);
    BlockCopies.scale(sums, perRow(inverse), output, queries, blocks.valueSize);
    Matrix statistics = blocks.of(problem.statistics());
    store(maxScore.address(), statistics.from(0, first), queries);
    store(inverse, statistics.from(1, first), queries);
  }

  /** The row is strided where {@link SharedKeys} has made queries of heads. */
  private void store(long vector, Matrix row, int queries) {
    Matrix.rowMajor(vector, blocks.type, queries).copyTo(row, 1, queries);
  }

  private void addBlock(long firstKey, int keys, int queries) {
    long scores = blocks.scores.address();
    computeScores(firstKey, keys);
    blocks.runLoop(findMax, keys, scores, maxScore.address(), newMaxScore);
    blocks.runLoop(
        exponentiate, keys, scores, newMaxScore, blocks.zeros.address(), scores, blockTotal);
    blocks.runLoop(
        updateTotals,
        1,
        maxScore.address(),
        newMaxScore,
        total,
        blockTotal,
        rescale,
        total,
        inverse);
    if (dropout != null) {
      dropout.draw(firstKey, keys);
      dropout.apply(blocks.scores, keys);
      if (safeMask != null) {
        safeMask.drop(dropout.factors);
      }
    }
    if (firstKey > 0) {
      BlockCopies.scale(sums, perRow(rescale), sums, queries, blocks.valueSize);
    }
    addToQueries(blocks.scores, blocks.values, firstKey, keys, blocks.valueSize, sums);
  }

  private Matrix perRow(long vector) {
    return new Matrix(vector, blocks.type, blocks.type.bytes(), 0);
  }
}
