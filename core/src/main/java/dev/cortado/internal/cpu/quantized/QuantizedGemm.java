package dev.cortado.internal.cpu.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.internal.cpu.emit.Dequantizer;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.cpu.loop.ParallelFor;
import dev.cortado.internal.cpu.matmul.Gemm;
import dev.cortado.internal.cpu.matmul.StreamingGemm;
import dev.cortado.internal.kernel.QuantizedMatmul;
import dev.cortado.internal.kernel.View;
import org.jspecify.annotations.Nullable;

/** A quantized product with many rows: a float product, whose weight is decoded in pieces. */
final class QuantizedGemm {
  /** The most memory for decoded weights, unless a few rows need more. */
  private static final long BLOCK_BYTES = 4 << 20;

  private final QuantizedOperands operands;
  private final Dequantizer dequantizer;

  private QuantizedGemm(QuantizedOperands operands) {
    this.operands = operands;
    dequantizer = Dequantizer.of(operands.layout());
  }

  static void run(QuantizedMatmul kernel, QuantizedOperands operands, KernelWorkspace space) {
    long m = operands.rows();
    long n = operands.outputs();
    long k = operands.depth();
    View given = kernel.bias();
    Matrix bias = given == null ? null : Matrix.repeating(given);
    Matrix x = Matrix.rowsOf(kernel.x());
    Matrix output = Matrix.rowsOf(kernel.output());
    QuantizedGemm product = new QuantizedGemm(operands);
    if (StreamingGemm.suits(m, n, k, FLOAT32)) {
      Matrix sums = output.type() == FLOAT32 ? output : space.matrix(FLOAT32, m, n);
      StreamingGemm.multiply(m, n, k, x, product::decode, bias, sums);
      if (!sums.equals(output)) {
        sums.copyTo(output, m, n);
      }
    } else {
      product.multiplyInBlocks(x, bias, output, space);
    }
  }

  private void multiplyInBlocks(Matrix x, @Nullable Matrix bias, Matrix y, KernelWorkspace space) {
    long padded = (long) operands.runs() * RUN;
    long blocks = Math.ceilDiv(operands.outputs() * padded * Float.BYTES, BLOCK_BYTES);
    long block = Math.ceilDiv(operands.outputs(), blocks * RUN) * RUN;
    Matrix decoded = space.matrix(FLOAT32, block, padded);
    for (long start = 0; start < operands.outputs(); start += block) {
      long first = start;
      long count = Math.min(block, operands.outputs() - first);
      ParallelFor.run(
          count,
          (double) count * padded,
          0,
          (from, to, _) -> {
            for (long row = from; row < to; row++) {
              decode(first + row, decoded.at(row, 0));
            }
          });
      Matrix addend = bias == null ? null : bias.from(0, first);
      Gemm.multiply(
          operands.rows(),
          count,
          operands.depth(),
          x,
          decoded.transposed(),
          addend,
          y.from(0, first));
    }
  }

  private void decode(long row, long to) {
    Matrix columns = operands.columns();
    dequantizer.run(
        operands.runs(),
        operands.codes().at(row, 0),
        operands.groups().at(row, 0),
        columns.at(0, 0),
        columns.at(1, 0),
        to);
  }
}
