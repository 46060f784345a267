package dev.cortado.internal.cpu.attention;

import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.emit.RowReducer;
import dev.cortado.internal.cpu.loop.BlockCopies;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FloatBufferView;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.matmul.ScaledRows;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramBuilder;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Reduction;
import dev.cortado.internal.kernel.View;

/**
 * The forward pass of a step of decoding, whose queries would not fill a vector. It takes one query
 * at a time, with its scores along the vectors, and reads keys and values where they lie.
 */
final class FewQueries {
  private static final ProgramCache EXPONENTIALS = new ProgramCache();
  private static final ProgramCache MASKINGS = new ProgramCache();
  private static final double HIDDEN = Double.NEGATIVE_INFINITY;
  private static final int MAX_QUERIES = 4;

  /** The keys whose terms are summed at a time. */
  private static final int KEYS = 512;

  /** The fixed cost of a query, in instructions. */
  private static final int OVERHEAD = 10_000;

  private final AttentionKernel.Problem problem;
  private final DType type;
  private final int keySize;
  private final int valueSize;
  private final RowKernel exponentials;
  private final RowKernel masking;
  private final RowKernel add;
  private final Matrix query;
  private final Matrix widenedKeys;
  private final Matrix visibleValues;
  private final FloatBufferView scores;
  private final FloatBufferView addends;
  private final FloatBufferView weights;
  private final FloatBufferView sums;
  private final FloatBufferView blockSums;
  private final FloatBufferView scalar;
  private final long spills;

  private FewQueries(AttentionKernel.Problem problem, BumpAllocator memory) {
    this.problem = problem;
    type = Types.computed(problem.query().dtype());
    keySize = (int) problem.key().shape().size(-1);
    valueSize = (int) problem.value().shape().size(-1);
    Program shiftedExp =
        EXPONENTIALS.get(
            type, b -> b.output(SoftmaxLoops.weight(b.input(type).sub(b.input(type))), type));
    exponentials = RowKernel.dense(shiftedExp, 0b10);
    masking = RowKernel.dense(MASKINGS.get(type, this::defineMasking), 0);
    add = RowKernel.dense(Program.add(type), 0);
    query = memory.matrix(type, 1, keySize);
    widenedKeys = memory.matrix(type, problem.key().dtype() == type ? 0 : KEYS, keySize);
    visibleValues = memory.matrix(problem.value().dtype(), KEYS, valueSize);
    scores = memory.vector(type, padded(ScoreBlocks.usedKeys(problem)));
    addends = memory.vector(type, KEYS);
    weights = memory.vector(type, KEYS);
    sums = memory.vector(type, valueSize);
    blockSums = memory.vector(type, valueSize);
    scalar = memory.vector(type, 1);
    spills = memory.take(exponentials.scratchBytes());
  }

  private void defineMasking(ProgramBuilder builder) {
    Expr score = builder.input(type);
    Expr addend = builder.input(type);
    builder.output(addend.eq(HIDDEN).select(addend, score.add(addend)), type);
  }

  static boolean suits(AttentionKernel.Problem problem) {
    Shape output = problem.output().shape();
    DType type = Types.computed(problem.query().dtype());
    long keySize = problem.key().shape().size(-1);
    return output.size(-2) <= MAX_QUERIES
        && problem.dropout() == null
        && keySize >= RowReducer.minLength(type)
        && Math.max(keySize, output.size(-1)) <= RowReducer.maxLength(type)
        && hasDenseRows(problem.key())
        && hasDenseRows(problem.value());
  }

  static void run(AttentionKernel.Problem problem) {
    Shape output = problem.output().shape();
    long queries = output.size() / output.size(-1);
    long sizes = problem.key().shape().size(-1) + output.size(-1);
    BumpAllocator measure = new BumpAllocator(0);
    var _ = new FewQueries(problem, measure);
    ParallelFor.run(
        queries / output.size(-2),
        queries * (OVERHEAD + 2.0 * ScoreBlocks.usedKeys(problem) * sizes),
        measure.bytes(),
        (from, to, scratch) -> {
          FewQueries pass = new FewQueries(problem, new BumpAllocator(scratch));
          for (long head = from; head < to; head++) {
            for (long row = 0; row < output.size(-2); row++) {
              pass.attend(head, row);
            }
          }
        });
  }

  private static boolean hasDenseRows(View view) {
    return view.strides()[view.shape().rank() - 1] == 1;
  }

  /** Scores are padded, so that the reducers and the exponentials need only one form each. */
  private static long padded(long keys) {
    return roundUp(keys, 32);
  }

  private void attend(long head, long row) {
    long keys = ScoreBlocks.usedKeys(problem, row + 1);
    double max = computeScores(head, row, keys);
    Matrix values = ScoreBlocks.of(problem.value(), head);
    Raw.zero(sums.address(), (long) valueSize * type.bytes());
    double total = 0;
    for (long first = 0; first < keys; first += KEYS) {
      int count = (int) Math.min(KEYS, keys - first);
      scalar.set(0, max);
      long[] operands = {scores.at(first), scalar.address(), weights.address()};
      exponentials.run(operands, padded(count), spills);
      total += reduce(Reduction.SUM, weights.address(), count);
      sumBlock(values.from(first, 0), count);
      if (!Double.isFinite(blockSums.sum(0, valueSize))) {
        sumBlock(withoutHidden(values, first, count), count);
      }
      add.run(new long[] {sums.address(), blockSums.address(), sums.address()}, valueSize, 0);
    }
    double inverse = total == 0 ? 0 : 1 / total;
    Matrix statistics = ScoreBlocks.of(problem.statistics(), head);
    new FloatBufferView(statistics.at(0, row), type).set(0, max);
    new FloatBufferView(statistics.at(1, row), type).set(0, inverse);
    scale(asRow(sums.address()), inverse, rowOf(problem.output(), head, row), valueSize);
  }

  private void sumBlock(Matrix values, int count) {
    Raw.zero(blockSums.address(), (long) valueSize * type.bytes());
    ScaledRows.add(asRow(weights.address()), values, count, valueSize, blockSums.address());
  }

  /** Copies a block of values, with zeros for hidden keys, whose values may be NaN or infinite. */
  private Matrix withoutHidden(Matrix values, long first, int count) {
    long bytes = (long) valueSize * values.type().bytes();
    for (int i = 0; i < count; i++) {
      if (scores.get(first + i) == HIDDEN) {
        Raw.zero(visibleValues.at(i, 0), bytes);
      } else {
        Raw.copy(values.at(first + i, 0), visibleValues.at(i, 0), bytes);
      }
    }
    return visibleValues;
  }

  /** Returns the largest score. */
  private double computeScores(long head, long row, long keys) {
    scale(rowOf(problem.query(), head, row), problem.scale(), query, keySize);
    Matrix all = ScoreBlocks.of(problem.key(), head);
    View masks = problem.mask();
    for (long key = keys; key < padded(keys); key++) {
      scores.set(key, HIDDEN);
    }
    // A finite maximum gives hidden keys an exponential of 0, never NaN.
    double max = type == DType.FLOAT64 ? -Double.MAX_VALUE : -Float.MAX_VALUE;
    for (long first = 0; first < keys; first += KEYS) {
      int count = (int) Math.min(KEYS, keys - first);
      Matrix block = all.from(first, 0);
      if (block.type() != type) {
        block.copyTo(widenedKeys, count, keySize);
        block = widenedKeys;
      }
      long to = scores.at(first);
      RowReducer.dots(
          type, null, count, keySize, block.address(), block.rowStride(), query.address(), to);
      if (masks != null) {
        Matrix given = rowOf(masks, head, row).from(0, first);
        BlockCopies.additiveMask(given, asRow(addends.address()), 1, count);
        masking.run(new long[] {to, addends.address(), to}, count, 0);
      }
      max = Math.max(max, reduce(Reduction.MAX, to, count));
    }
    return max;
  }

  private double reduce(Reduction reduction, long values, int count) {
    int length = (int) padded(count);
    RowReducer.of(reduction, type, length).run(1, length, values, 0, 0, scalar.address(), 0);
    return scalar.get(0);
  }

  private void scale(Matrix from, double factor, Matrix to, int length) {
    scalar.set(0, factor);
    BlockCopies.scale(from, new Matrix(scalar.address(), type, 0, 0), to, 1, length);
  }

  private Matrix asRow(long address) {
    return Matrix.rowMajor(address, type, 0);
  }

  private static Matrix rowOf(View view, long head, long row) {
    return ScoreBlocks.of(view, head).from(row, 0);
  }
}
