package dev.cortado.internal.cpu.matmul;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.RowKernel;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.ir.Expr;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import java.util.List;

/**
 * Sums dense rows, each times a factor. It reads from several distant rows at once, since one
 * stream keeps too few loads in flight to use the memory's bandwidth.
 */
public final class ScaledRows {
  private static final ProgramCache PROGRAMS = new ProgramCache();
  private static final int STREAMS = 4;

  private ScaledRows() {}

  /** Adds to sums of the compute type. The factors are one row. */
  public static void add(Matrix factors, Matrix rows, int count, int columns, long sums) {
    // Widening 16-bit floats takes longer than reading them.
    int each = Types.isHalf(rows.type()) ? 0 : count / STREAMS;
    int done = each * STREAMS;
    add(factors, rows, STREAMS, each, columns, sums);
    add(factors.from(0, done), rows.from(done, 0), 1, count - done, columns, sums);
  }

  private static void add(
      Matrix factors, Matrix rows, int streams, int each, int columns, long sums) {
    if (each == 0) {
      return;
    }
    long[] addresses = new long[2 * streams + 2];
    long[] rowStrides = new long[addresses.length];
    long broadcast = 0;
    for (int i = 0; i < streams; i++) {
      addresses[2 * i + 1] = factors.at(0, (long) i * each);
      rowStrides[2 * i + 1] = factors.columnStride();
      broadcast |= 1L << (2 * i + 1);
      addresses[2 * i + 2] = rows.at((long) i * each, 0);
      rowStrides[2 * i + 2] = rows.rowStride();
    }
    addresses[0] = sums;
    addresses[addresses.length - 1] = sums;
    RowKernel.dense(program(factors.type(), rows.type(), streams), broadcast)
        .run(addresses, columns, rowStrides, each, 0);
  }

  private static Program program(DType factor, DType stored, int streams) {
    return PROGRAMS.get(
        List.of(factor, stored, streams),
        builder -> {
          Expr sum = builder.input(Types.computed(stored));
          for (int i = 0; i < streams; i++) {
            sum = builder.input(factor).fma(builder.input(stored), sum);
          }
          builder.output(sum, Types.computed(stored));
        });
  }
}
