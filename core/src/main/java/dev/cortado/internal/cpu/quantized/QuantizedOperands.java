package dev.cortado.internal.cpu.quantized;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.internal.kernel.CodeLayout.RUN;

import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.KernelWorkspace;
import dev.cortado.internal.cpu.loop.Matrix;
import dev.cortado.internal.kernel.CodeLayout;
import dev.cortado.internal.kernel.QuantizedMatmul;
import dev.cortado.internal.kernel.View;

/**
 * The sizes and the weight of one quantized product.
 *
 * @param codes a row for each output, like the groups
 * @param columns a row of scales and one of offsets, padded with zeros to whole runs
 */
record QuantizedOperands(
    CodeLayout layout,
    long rows,
    long depth,
    long outputs,
    Matrix codes,
    Matrix groups,
    Matrix columns) {

  static QuantizedOperands of(QuantizedMatmul kernel, KernelWorkspace space) {
    long depth = kernel.x().shape().size(1);
    Matrix columns = space.matrix(FLOAT32, 2, Math.ceilDiv(depth, RUN) * RUN);
    Raw.zero(columns.address(), 2 * columns.rowStride());
    Matrix.rowsOf(kernel.columns()).transposed().copyTo(columns, 2, depth);
    return new QuantizedOperands(
        kernel.layout(),
        kernel.x().shape().size(0),
        depth,
        kernel.output().shape().size(1),
        byOutput(kernel.codes()),
        byOutput(kernel.groups()),
        columns);
  }

  private static Matrix byOutput(View view) {
    return Matrix.rowMajor(
        view.address(), view.dtype(), view.shape().size(1) * view.shape().size(2));
  }

  int runs() {
    return (int) Math.ceilDiv(depth, RUN);
  }
}
