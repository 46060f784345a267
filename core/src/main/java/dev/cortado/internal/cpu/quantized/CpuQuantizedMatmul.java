package dev.cortado.internal.cpu.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.cpu.emit.NarrowDot.PARTIALS;
import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.NarrowDot;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.internal.kernel.QuantizedMatmul;

/** The entry point for a {@link QuantizedMatmul}. The method depends only on the shapes. */
public final class CpuQuantizedMatmul {
  private static final int PAIR = 2 * Float.BYTES;

  /** The floats of an arranged run: its values, and then their sum. */
  private static final int ARRANGED = RUN + PARTIALS;

  final CodeLayout layout;
  final long rows;
  final long depth;
  final long outputs;

  /** The codes, as words. */
  final Matrix words;

  /** Each output's scales and offsets, in turn. */
  final Matrix groups;

  /** Each input's scale and offset, padded with zeros to whole runs. */
  final long columns;

  private final QuantizedMatmul kernel;
  private final int runs;

  private CpuQuantizedMatmul(QuantizedMatmul kernel, KernelWorkspace space) {
    this.kernel = kernel;
    layout = kernel.layout();
    rows = kernel.x().shape().size(0);
    depth = kernel.x().shape().size(1);
    outputs = kernel.output().shape().size(1);
    runs = Math.toIntExact(Math.ceilDiv(depth, RUN));
    long rowWords = kernel.codes().shape().size() / outputs / Integer.BYTES;
    words = Matrix.rowMajor(kernel.codes().address(), DType.INT32, rowWords);
    groups =
        Matrix.rowMajor(kernel.groups().address(), FLOAT32, 2 * kernel.groups().shape().size(1));
    if (depth % RUN == 0) {
      columns = kernel.columns().address();
    } else {
      columns = space.bytes((long) runs * RUN * PAIR);
      Raw.zero(columns, (long) runs * RUN * PAIR);
      Raw.copy(kernel.columns().address(), columns, depth * PAIR);
    }
  }

  public static void run(QuantizedMatmul kernel) {
    try (KernelWorkspace space = new KernelWorkspace()) {
      CpuQuantizedMatmul product = new CpuQuantizedMatmul(kernel, space);
      if (product.rows <= NarrowGemv.MAX_VECTORS && product.runs <= NarrowDot.MAX_STEPS) {
        product.multiplyVectors(space);
      } else {
        new QuantizedGemm(product, kernel, space).run();
      }
    }
  }

  /** The columns' scales move to the vector, and their offsets become one number to add. */
  private void multiplyVectors(KernelWorkspace space) {
    Matrix x = space.matrix(FLOAT32, rows, (long) runs * RUN);
    Matrix.rowsOf(kernel.x()).copyTo(x, rows, depth);
    Matrix vectors = space.matrix(FLOAT32, rows, (long) runs * ARRANGED);
    long addends = space.bytes(rows * Float.BYTES);
    for (long row = 0; row < rows; row++) {
      Raw.zero(x.at(row, depth), ((long) runs * RUN - depth) * Float.BYTES);
      Raw.setFloat(addends + row * Float.BYTES, arrange(x.at(row, 0), vectors.at(row, 0)));
    }
    new NarrowGemv(NarrowDot.of(layout), runs, words, groups)
        .multiply(vectors, addends, kernel.bias(), kernel.output());
  }

  /** Writes the vector of {@link NarrowDot#of(CodeLayout)}, and returns its addend. */
  private float arrange(long x, long vector) {
    int perWord = layout.codesPerWord();
    double addend = 0;
    for (long run = 0; run < runs; run++) {
      long to = vector + run * ARRANGED * Float.BYTES;
      for (int lane = 0; lane < PARTIALS; lane++) {
        float sum = 0;
        double offsets = 0;
        for (int slice = 0; slice < RUN / PARTIALS; slice++) {
          int code = slice & perWord - 1;
          long input = run * RUN + layout.place(slice < perWord ? lane : PARTIALS + lane, code);
          float value = Raw.getFloat(x + input * Float.BYTES);
          float scaled = value * Raw.getFloat(columns + input * PAIR);
          offsets += (double) value * Raw.getFloat(columns + input * PAIR + Float.BYTES);
          sum += scaled;
          Raw.setFloat(
              to + (long) (slice * PARTIALS + lane) * Float.BYTES,
              scaled / NarrowDot.placeValue(layout, code));
        }
        Raw.setFloat(to + (long) (RUN + lane) * Float.BYTES, sum);
        addend += offsets;
      }
    }
    return (float) addend;
  }
}
