package dev.cortado.internal.cpu.attention;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.internal.cpu.emit.ColumnKernel;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BlockCopies;
import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.cpu.loop.FloatBufferView;
import dev.cortado.internal.cpu.loop.LiveRows;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.matmul.Panels;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.View;
import java.lang.foreign.ValueLayout;

/**
 * Computes a head's attention scores on one thread, a block at a time. A block has a row per key
 * and a column per query, so the softmax needs no sum across vector lanes.
 */
final class ScoreBlocks {
  // These fix the order of sums, so they are the same on every processor.
  static final int QUERIES = 96;
  static final int KEYS = 192;

  final DType type;
  final long queryCount;
  final long keyCount;

  /** How many keys some query can see. The rest, such as a cache's free part, are never read. */
  final long usedKeys;

  final long keySize;
  final long valueSize;

  /** The head's keys, times the scale. */
  final Matrix keys;

  final Matrix values;
  final Matrix queryRows;
  final Matrix scores;
  final Matrix zeros;

  /** The scale, broadcast to any number of rows. */
  final Matrix scale;

  /** Where the head's queries and keys end, if the rest are padding. */
  private long length = Long.MAX_VALUE;

  /** How many queries the current block has. */
  int queries;

  private final AttentionKernel.Problem problem;
  private final long offset;
  private final GemmTiles tiles;
  private final Matrix one;
  private final Matrix queryColumns;
  private final Matrix maskRows;
  private final FloatBufferView minusInfinity;
  private long head;
  private long firstQuery;

  ScoreBlocks(AttentionKernel.Problem problem, BumpAllocator memory) {
    this.problem = problem;
    type = Types.computed(problem.query().dtype());
    tiles = GemmTiles.of(type);
    queryCount = problem.query().shape().size(-2);
    keyCount = problem.key().shape().size(-2);
    offset = offset(problem);
    usedKeys = usedKeys(problem);
    keySize = problem.key().shape().size(-1);
    valueSize = problem.value().shape().size(-1);
    keys = memory.matrix(type, usedKeys, keySize);
    values = memory.matrix(type, usedKeys, valueSize);
    scores = block(memory);
    long widest = Math.max(QUERIES, Math.max(keySize, valueSize));
    zeros = new Matrix(memory.vector(type, widest).address(), type, 0, type.bytes());
    scale = new Matrix(memory.vector(type, 1).address(), type, 0, 0);
    one = new Matrix(memory.vector(type, 1).address(), type, 0, 0);
    queryRows = rowsOfQueries(memory, keySize);
    queryColumns = columnsOfQueries(memory, keySize);
    maskRows = rowsOfQueries(memory, problem.mask() == null ? 0 : Math.min(KEYS, keyCount));
    minusInfinity = memory.vector(type, QUERIES);
  }

  static long usedKeys(AttentionKernel.Problem problem) {
    return usedKeys(problem, problem.query().shape().size(-2));
  }

  /** Returns how many keys some of the first queries can see. */
  static long usedKeys(AttentionKernel.Problem problem, long queries) {
    long all = problem.key().shape().size(-2);
    return problem.causal() ? Math.min(all, offset(problem) + queries) : all;
  }

  private static long offset(AttentionKernel.Problem problem) {
    View offset = problem.offset();
    if (offset == null) {
      return 0;
    }
    long value = Raw.segment(offset.address(), Long.BYTES).get(ValueLayout.JAVA_LONG, 0);
    return Math.clamp(value, 0, problem.key().shape().size(-2));
  }

  /** Allocates a matrix with the layout of the scores. */
  Matrix block(BumpAllocator memory) {
    return columnsOfQueries(memory, Math.min(KEYS, keyCount));
  }

  Matrix rowsOfQueries(BumpAllocator memory, long columns) {
    return memory.matrix(type, Math.min(QUERIES, queryCount), columns);
  }

  Matrix columnsOfQueries(BumpAllocator memory, long rows) {
    return memory.matrix(type, rows, Math.min(QUERIES, queryCount));
  }

  /** Leaves out the trailing padding of the next head. */
  void trim(long index, LiveRows live) {
    length = live.lengthOf(of(problem.output(), index), queryCount, problem.output());
  }

  long usedQueries() {
    return Math.min(queryCount, length);
  }

  void startHead(long index) {
    long count = Math.min(usedKeys, length);
    head = index;
    new FloatBufferView(scale.address(), type).set(0, problem.scale());
    new FloatBufferView(one.address(), type).set(0, 1);
    BlockCopies.scale(of(problem.key()), scale, keys, count, keySize);
    copy(of(problem.value()), values, count, valueSize);
    for (int i = 0; problem.causal() && i < QUERIES; i++) {
      minusInfinity.set(i, Double.NEGATIVE_INFINITY);
    }
  }

  /** Moves to the block of queries that starts here, and returns how many it has. */
  int startQueries(long first) {
    firstQuery = first;
    queries = (int) Math.min(QUERIES, usedQueries() - first);
    copy(of(problem.query()).from(first, 0), queryRows, queries, keySize);
    queryRows.copyTo(queryColumns.transposed(), queries, keySize);
    return queries;
  }

  /** Returns how many keys the current queries can see; blocks beyond them are skipped. */
  long visibleKeys() {
    long all = Math.min(keyCount, length);
    return problem.causal() ? Math.min(all, offset + firstQuery + queries) : all;
  }

  /** Computes the masked scores of a block of keys. */
  void compute(long firstKey, int count) {
    copyMask(firstKey, count, scores);
    rightSide(queryColumns, keySize, queries)
        .multiply(count, keys.from(firstKey, 0), problem.mask() == null ? zeros : scores, scores);
    for (int row = 0; problem.causal() && row < count; row++) {
      long earlier = firstKey + row - firstQuery - offset;
      if (earlier > 0) {
        Raw.copy(minusInfinity.address(), scores.at(row, 0), earlier * type.bytes());
      }
    }
  }

  /** Copies the mask, if any, for a block of keys, as values to add to the scores. */
  void copyMask(long firstKey, int count, Matrix block) {
    View whole = problem.mask();
    if (whole == null) {
      return;
    }
    Matrix mask = of(whole).from(firstQuery, firstKey);
    if (mask.rowStride() == 0) {
      BlockCopies.additiveMask(mask.transposed(), block, count, columns());
    } else {
      BlockCopies.additiveMask(mask, maskRows, queries, count);
      maskRows.copyTo(block.transposed(), queries, count);
    }
  }

  void runLoop(ColumnKernel loop, long rows, long... addresses) {
    long stride = scores.rowStride() / type.bytes();
    loop.run(addresses, columns(), rows, stride, stride);
  }

  /** Returns the number of current queries, rounded up to whole vectors. */
  int columns() {
    return Math.ceilDiv(queries, tiles.lanes()) * tiles.lanes();
  }

  /** Returns the position in an array (..., S, L) of a key and the first current query. */
  long position(long key) {
    return (head * keyCount + key) * queryCount + firstQuery;
  }

  Panels rightSide(Matrix matrix, long rows, long columns) {
    return Panels.inPlace(matrix, tiles, rows, columns);
  }

  /** Returns the current head's slice of a view. */
  Matrix of(View view) {
    return of(view, head);
  }

  static Matrix of(View view, long head) {
    Shape shape = view.shape();
    long[] strides = view.strides();
    long offset = 0;
    long rest = head;
    for (int axis = strides.length - 3; axis >= 0; axis--) {
      offset += rest % shape.size(axis) * strides[axis];
      rest /= shape.size(axis);
    }
    return Matrix.ofLastAxes(view, offset);
  }

  /** Copies rows to or from scratch memory. */
  void copy(Matrix from, Matrix to, long rows, long columns) {
    BlockCopies.scale(from, one, to, rows, columns);
  }
}
