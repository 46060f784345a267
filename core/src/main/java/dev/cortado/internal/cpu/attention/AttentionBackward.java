package dev.cortado.internal.cpu.attention;

import static dev.cortado.internal.cpu.attention.ScoreBlocks.KEYS;
import static dev.cortado.internal.cpu.attention.ScoreBlocks.QUERIES;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BlockCopies;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.matmul.Panels;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.View;

/**
 * The backward pass of attention, which recomputes the probabilities. Each part of a head computes
 * complete gradients for its own queries and keys, so the number of parts does not change the
 * result.
 */
final class AttentionBackward extends AttentionPass {
  private final AttentionKernel.Backward kernel;
  private final ColumnKernel differentiate;
  private final ColumnKernel dot;

  private final Matrix keySums;
  private final Matrix valueSums;

  /** The gradient of a block's probabilities, and then of its scores. */
  private final Matrix scoreGradients;

  // A row, a column or a value for each query of a block.

  private final Matrix gradientRows;
  private final Matrix querySums;
  private final Matrix gradientColumns;
  private final Matrix outputRows;
  private final Matrix outputColumns;
  private final long maxScore;
  private final long inverse;
  private final long expected;

  AttentionBackward(AttentionKernel.Backward kernel, boolean nanSafe, BumpAllocator memory) {
    super(kernel.problem(), kernel.problem().key().shape().size(-1), nanSafe, memory);
    this.kernel = kernel;
    DType type = blocks.type;
    differentiate = loops.gradients();
    dot = loops.dot();
    keySums = memory.matrix(type, blocks.keyCount, blocks.keySize);
    valueSums = memory.matrix(type, blocks.keyCount, blocks.valueSize);
    scoreGradients = blocks.block(memory);
    gradientRows = blocks.rowsOfQueries(memory, blocks.valueSize);
    querySums = blocks.rowsOfQueries(memory, blocks.keySize);
    gradientColumns = blocks.columnsOfQueries(memory, blocks.valueSize);
    outputRows = blocks.rowsOfQueries(memory, blocks.valueSize);
    outputColumns = blocks.columnsOfQueries(memory, blocks.valueSize);
    maxScore = memory.vector(type, QUERIES).address();
    inverse = memory.vector(type, QUERIES).address();
    expected = memory.vector(type, QUERIES).address();
  }

  @Override
  void run(long head, int part, int parts) {
    blocks.startHead(head);
    Raw.zero(keySums.address(), blocks.keyCount * keySums.rowStride());
    Raw.zero(valueSums.address(), blocks.keyCount * valueSums.rowStride());

    for (long first = 0; first < blocks.usedQueries(); first += QUERIES) {
      int queries = blocks.startQueries(first);
      load(first, queries);
      visitKeys(first, queries, part, parts);
    }
    for (long key = (long) part * KEYS; key < blocks.keyCount; key += (long) parts * KEYS) {
      long count = Math.min(KEYS, blocks.keyCount - key);
      // A non-finite value or mask gradient also makes a key or query gradient non-finite.
      check.add(keySums.from(key, 0), count, blocks.keySize);
      Matrix keyGradient = blocks.of(kernel.keyGradient()).from(key, 0);
      Matrix valueGradient = blocks.of(kernel.valueGradient()).from(key, 0);
      BlockCopies.scale(keySums.from(key, 0), blocks.scale, keyGradient, count, blocks.keySize);
      blocks.copy(valueSums.from(key, 0), valueGradient, count, blocks.valueSize);
    }
  }

  private void load(long first, int queries) {
    blocks.copy(
        blocks.of(kernel.outputGradient()).from(first, 0), gradientRows, queries, blocks.valueSize);
    if (safeMask != null) {
      safeMask.ignoreZeroGradients(gradientRows, queries);
    }
    gradientRows.copyTo(gradientColumns.transposed(), queries, blocks.valueSize);
    Matrix statistics = blocks.of(problem.statistics());
    Raw.copy(statistics.at(0, first), maxScore, (long) queries * blocks.type.bytes());
    Raw.copy(statistics.at(1, first), inverse, (long) queries * blocks.type.bytes());
    // The softmax gradient needs sum(p * dp), which equals dot(output, output gradient).
    blocks.copy(blocks.of(problem.output()).from(first, 0), outputRows, queries, blocks.valueSize);
    outputRows.copyTo(outputColumns.transposed(), queries, blocks.valueSize);
    blocks.runLoop(
        dot,
        blocks.valueSize,
        gradientColumns.address(),
        outputColumns.address(),
        blocks.zeros.address(),
        expected);
  }

  private void visitKeys(long first, int queries, int part, int parts) {
    Panels transposed = blocks.rightSide(gradientColumns, blocks.valueSize, queries);
    boolean ownsQueries = first / QUERIES % parts == part;
    for (long key = 0; key < blocks.visibleKeys(); key += KEYS) {
      int keys = (int) Math.min(KEYS, blocks.visibleKeys() - key);
      boolean ownsKeys = key / KEYS % parts == part;
      if (ownsQueries || ownsKeys) {
        differentiate(key, keys, transposed);
      }
      if (ownsQueries) {
        addToQueries(scoreGradients, blocks.keys, key, keys, blocks.keySize, querySums);
        storeMaskGradient(first, queries, key, keys);
      }
      if (ownsKeys) {
        addToKeys(queries, key, keys);
      }
    }
    if (ownsQueries) {
      check.add(querySums, queries, blocks.keySize);
      blocks.copy(
          querySums, blocks.of(kernel.queryGradient()).from(first, 0), queries, blocks.keySize);
    }
  }

  /** Computes the score gradients, and replaces the scores by the probabilities after dropout. */
  private void differentiate(long firstKey, int keys, Panels gradientTransposed) {
    computeScores(firstKey, keys);
    gradientTransposed.multiply(
        keys, blocks.values.from(firstKey, 0), blocks.zeros, scoreGradients);
    if (dropout != null) {
      dropout.draw(firstKey, keys);
      if (safeMask == null) {
        dropout.apply(scoreGradients, keys);
      } else {
        dropout.applyNanSafe(scoreGradients, keys);
      }
    }
    long p = blocks.scores.address();
    long g = scoreGradients.address();
    blocks.runLoop(differentiate, keys, p, maxScore, inverse, g, expected, p, g);
    if (dropout != null) {
      dropout.apply(blocks.scores, keys);
    }
  }

  private void storeMaskGradient(long first, int queries, long firstKey, int keys) {
    View maskGradient = kernel.maskGradient();
    if (maskGradient != null) {
      scoreGradients.copyTo(
          blocks.of(maskGradient).from(first, firstKey).transposed(), keys, queries);
    }
  }

  private void addToKeys(int queries, long firstKey, int keys) {
    Matrix ofKeys = keySums.from(firstKey, 0);
    Matrix ofValues = valueSums.from(firstKey, 0);
    if (safeMask == null) {
      addProduct(blocks.scores, gradientRows, ofValues, keys, queries, blocks.valueSize);
      addProduct(scoreGradients, blocks.queryRows, ofKeys, keys, queries, blocks.keySize);
      return;
    }
    safeMask.addToKeys(scoreGradients, blocks.queryRows, blocks.keySize, ofKeys);
    if (dropout != null) {
      safeMask.drop(dropout.factors);
    }
    safeMask.addToKeys(blocks.scores, gradientRows, blocks.valueSize, ofValues);
  }

  private void addProduct(Matrix a, Matrix b, Matrix sums, int rows, int depth, long columns) {
    blocks.rightSide(b, depth, columns).multiply(rows, a, sums, sums);
  }
}
