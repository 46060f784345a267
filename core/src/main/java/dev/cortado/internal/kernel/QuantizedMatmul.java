package dev.cortado.internal.kernel;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Sets an output (M, N) to x (M, K) times the transpose of a quantized weight (N, K), plus a bias
 * (N). A weight's value is {@code (code * a + b) * c + d}, with the pair (a, b) of its group and
 * the pair (c, d) of its column. All views are contiguous and not empty.
 *
 * @param x float32, float16 or bfloat16, like the bias and the output
 * @param codes uint8 (N, groups, bytes)
 * @param groups float32 (N, groups, 2)
 * @param columns float32 (K, 2)
 */
public record QuantizedMatmul(
    CodeLayout layout,
    View x,
    View codes,
    View groups,
    View columns,
    @Nullable View bias,
    View output)
    implements Kernel {
  @Override
  public List<View> inputs() {
    return Kernel.present(x, codes, groups, columns, bias);
  }

  @Override
  public List<View> outputs() {
    return List.of(output);
  }
}
