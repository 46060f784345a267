package dev.cortado.internal.cpu.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.cpu.emit.NarrowDot.PARTIALS;
import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.internal.cpu.emit.NarrowDot;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.internal.kernel.QuantizedMatmul;

/**
 * The entry point for a {@link QuantizedMatmul}. The method depends only on the shapes, unless the
 * input is near the ends of float32's range.
 */
public final class CpuQuantizedMatmul {
  /** With more rows than this, decoding the weights only once is faster. */
  private static final int MAX_VECTORS = 6;

  /** A vector's values are multiplied by codes, and by factors down to 2^-36, before any scale. */
  private static final float MAX_MAGNITUDE = 0x1p80f;

  /** The floats of an arranged run: its values, and then their sum. */
  private static final int ARRANGED = RUN + PARTIALS;

  /** For each value of an arranged run: its place in the run, and what it is multiplied by. */
  private static final class Order {
    static final Order OF_BYTES = new Order(new CodeLayout(8, RUN));
    static final Order OF_NIBBLES = new Order(new CodeLayout(4, RUN));

    final int[] places = new int[RUN];
    final float[] factors = new float[RUN];

    Order(CodeLayout layout) {
      int perWord = layout.codesPerWord();
      for (int i = 0; i < RUN; i++) {
        int code = i / PARTIALS % perWord;
        places[i] = layout.place(i / (PARTIALS * perWord) * PARTIALS + i % PARTIALS, code);
        factors[i] = 1f / NarrowDot.placeValue(layout, code);
      }
    }
  }

  private CpuQuantizedMatmul() {}

  public static void run(QuantizedMatmul kernel) {
    try (KernelWorkspace space = new KernelWorkspace()) {
      QuantizedOperands operands = QuantizedOperands.of(kernel, space);
      if (operands.rows() > MAX_VECTORS || !multiplyVectors(kernel, operands, space)) {
        QuantizedGemm.run(kernel, operands, space);
      }
    }
  }

  /**
   * The columns' scales move to the vector, and their offsets become one number to add. Returns
   * false, with no output, if that could overflow or underflow.
   */
  private static boolean multiplyVectors(
      QuantizedMatmul kernel, QuantizedOperands operands, KernelWorkspace space) {
    long rows = operands.rows();
    long runs = operands.runs();
    Matrix x = space.matrix(FLOAT32, rows, runs * RUN);
    Raw.zero(x.address(), rows * x.rowStride());
    Matrix.rowsOf(kernel.x()).copyTo(x, rows, operands.depth());
    Matrix vectors = space.matrix(FLOAT32, rows, runs * ARRANGED);
    long addends = space.bytes(rows * Float.BYTES);
    Order order = operands.layout().bits() == 8 ? Order.OF_BYTES : Order.OF_NIBBLES;
    for (long row = 0; row < rows; row++) {
      if (!isModerate(x.at(row, 0), operands.depth())) {
        return false;
      }
      double addend = 0;
      for (long run = 0; run < runs; run++) {
        Matrix columns = operands.columns().from(0, run * RUN);
        addend += arrange(order, x.at(row, run * RUN), columns, vectors.at(row, run * ARRANGED));
      }
      Raw.setFloat(addends + row * Float.BYTES, (float) addend);
    }
    new NarrowGemv(
            NarrowDot.of(operands.layout()), operands.runs(), operands.codes(), operands.groups())
        .multiply(vectors, addends, kernel.bias(), kernel.output());
    return true;
  }

  private static boolean isModerate(long vector, long length) {
    // The bits of magnitudes have their order, and compare faster.
    int bits = 0;
    for (long i = 0; i < length; i++) {
      float value = Raw.getFloat(vector + i * Float.BYTES);
      bits = Math.max(bits, Float.floatToRawIntBits(value) & Integer.MAX_VALUE);
    }
    float largest = Float.intBitsToFloat(bits);
    return largest == 0 || (1 / MAX_MAGNITUDE <= largest && largest <= MAX_MAGNITUDE);
  }

  /** Writes a run of the vector of {@link NarrowDot#of(CodeLayout)}, and returns its addend. */
  private static double arrange(Order order, long x, Matrix columns, long to) {
    long scales = columns.at(0, 0);
    long offsets = columns.at(1, 0);
    double addend = 0;
    for (int lane = 0; lane < PARTIALS; lane++) {
      float sum = 0;
      double products = 0;
      for (int i = lane; i < RUN; i += PARTIALS) {
        long at = (long) order.places[i] * Float.BYTES;
        float value = Raw.getFloat(x + at);
        float scaled = value * Raw.getFloat(scales + at);
        products += (double) value * Raw.getFloat(offsets + at);
        sum += scaled;
        Raw.setFloat(to + (long) i * Float.BYTES, scaled * order.factors[i]);
      }
      Raw.setFloat(to + (long) (RUN + lane) * Float.BYTES, sum);
      addend += products;
    }
    return addend;
  }
}
