package dev.cortado.internal.cpu.matmul;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.emit.VectorSupport;
import dev.cortado.internal.cpu.loop.CpuMap;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.LiveRows;
import dev.cortado.internal.cpu.loop.LoopNest;
import dev.cortado.internal.cpu.loop.LoopNest.Axis;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Derived;
import dev.cortado.internal.kernel.HostBlas;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.memory.Storage;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The entry point for matmul. Uses {@link Gemm}, {@link Gemv} or {@link SmallGemm}, or a native
 * BLAS for large products if the JVM has no usable Vector API. The choice and the blocks depend
 * only on shapes, not on the thread count.
 */
public final class CpuMatmul {
  /** Below this many multiplications in one product, copying costs more than the library gains. */
  private static final double MIN_WORK = 1 << 18;

  /** The longest side of a block, which bounds the memory for copies. */
  private static final long BLOCK = 1024;

  /** Loaded lazily, by the first product that could use it. */
  private static final class Blas {
    static final Optional<HostBlas> FOUND =
        ServiceLoader.load(HostBlas.class, HostBlas.class.getClassLoader())
            .findFirst()
            .filter(HostBlas::isAvailable);
  }

  private final MatmulBatch matrices;
  private final DType type;

  private CpuMatmul(MatmulBatch matrices) {
    this.matrices = matrices;
    type = Types.computed(matrices.type());
  }

  /** Plans a product and its optional epilogue. */
  public static Runnable prepare(Kernel.Matmul matmul, @Nullable Epilogue epilogue) {
    if (matmul.output().shape().size() == 0) {
      return () -> {};
    }
    MatmulBatch matrices = new MatmulBatch(matmul);
    // These two cannot run the epilogue block by block, so it follows the whole product.
    Runnable unfused =
        usesBlas(matrices) ? new CpuMatmul(matrices)::multiplyWithBlas : Gemv.of(matrices);
    if (unfused == null) {
      if (matrices.size() == 1
          && StreamingGemm.suits(
              matrices.rows, matrices.columns, matrices.depth, matrices.type())) {
        return new CpuMatmul(matrices).prepareStreaming(epilogue);
      }
      Runnable small = epilogue == null ? SmallGemm.prepare(matrices) : null;
      return small != null ? small : Gemm.prepare(matrices, epilogue);
    }
    return () -> {
      matrices.updateAddresses();
      unfused.run();
      if (epilogue != null) {
        epilogue.runAll();
      }
    };
  }

  /**
   * Plans one product that skips rows of its result, or else of its depth. Returns null unless
   * {@link #prepare} would choose {@link Gemm}, since the others round differently.
   */
  public static @Nullable Consumer<LiveRows> prepareSkipping(
      Kernel.Matmul matmul, @Nullable Epilogue epilogue, boolean inDepth) {
    MatmulBatch matrices = new MatmulBatch(matmul);
    boolean other =
        usesBlas(matrices)
            || !isLarge(matrices)
            || StreamingGemm.suits(
                matrices.rows, matrices.columns, matrices.depth, matrices.type());
    return other ? null : live -> Gemm.runSkipping(matrices, epilogue, live, inDepth);
  }

  private static boolean usesBlas(MatmulBatch matrices) {
    return !VectorSupport.isUsable() && isLarge(matrices) && Blas.FOUND.isPresent();
  }

  /** A weight whose columns are not dense is streamed from a copy, while it stays unchanged. */
  private Runnable prepareStreaming(@Nullable Epilogue epilogue) {
    long n = matrices.columns;
    long k = matrices.depth;
    Runnable packing = Gemm.prepare(matrices, epilogue);
    return () -> {
      matrices.updateAddresses();
      Gemm.Product given = matrices.get(0);
      Matrix columns = given.b().transposed();
      if (columns.hasDenseRows()) {
        new StreamingGemm(matrices.rows, n, k, given, epilogue).run();
        return;
      }
      try (Storage kept =
          Derived.find(
              StreamingGemm.class,
              List.of(matrices.right()),
              n * k * type.bytes(),
              address -> copy(columns, Matrix.rowMajor(address, type, k), n, k))) {
        if (kept == null) {
          packing.run();
          return;
        }
        Matrix b = Matrix.rowMajor(kept.address(), type, k).transposed();
        Gemm.Product product = new Gemm.Product(given.a(), b, given.addend(), given.c());
        new StreamingGemm(matrices.rows, n, k, product, epilogue).run();
      }
    };
  }

  private static boolean isLarge(MatmulBatch matrices) {
    return Math.min(Math.min(matrices.rows, matrices.depth), matrices.columns) >= 8
        && (double) matrices.rows * matrices.depth * matrices.columns >= MIN_WORK;
  }

  private void multiplyWithBlas() {
    for (long batch = 0; batch < matrices.size(); batch++) {
      Gemm.Product product = matrices.get(batch);
      for (long row = 0; row < matrices.rows; row += BLOCK) {
        for (long column = 0; column < matrices.columns; column += BLOCK) {
          multiplyBlock(product, row, column);
        }
      }
    }
  }

  private void multiplyBlock(Gemm.Product product, long row, long column) {
    int rows = (int) Math.min(BLOCK, matrices.rows - row);
    int columns = (int) Math.min(BLOCK, matrices.columns - column);
    try (KernelWorkspace space = new KernelWorkspace()) {
      Matrix bias = product.addend();
      MemorySegment sums =
          bias == null
              ? allocate(space, rows, columns).fill((byte) 0)
              : dense(space, bias.from(0, column), rows, columns);
      for (long first = 0; first < matrices.depth; first += BLOCK) {
        int depth = (int) Math.min(BLOCK, matrices.depth - first);
        try (KernelWorkspace copies = new KernelWorkspace()) {
          MemorySegment left = dense(copies, product.a().from(row, first), rows, depth);
          MemorySegment right = dense(copies, product.b().from(first, column), depth, columns);
          Blas.FOUND.orElseThrow().addProduct(type, rows, columns, depth, left, right, sums);
        }
      }
      Matrix c = product.c().from(row, column);
      copy(Matrix.rowMajor(sums.address(), type, columns), c, rows, columns);
    }
  }

  private MemorySegment allocate(KernelWorkspace space, long rows, long columns) {
    long bytes = rows * columns * type.bytes();
    return Raw.segment(space.bytes(bytes), bytes);
  }

  private MemorySegment dense(KernelWorkspace space, Matrix source, long rows, long columns) {
    MemorySegment copy = allocate(space, rows, columns);
    copy(source, Matrix.rowMajor(copy.address(), type, columns), rows, columns);
    return copy;
  }

  private static void copy(Matrix from, Matrix to, long rows, long columns) {
    List<Axis> axes =
        List.of(
            new Axis(rows, from.rowStride(), to.rowStride()),
            new Axis(columns, from.columnStride(), to.columnStride()));
    CpuMap.run(
        Program.cast(from.type(), to.type()),
        new LoopNest(new long[] {from.address(), to.address()}, axes));
  }
}
