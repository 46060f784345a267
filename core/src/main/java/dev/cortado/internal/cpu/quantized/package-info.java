/**
 * Products with narrow weights: 8-bit and 4-bit codes, and 16-bit floats. Start at {@code
 * CpuQuantizedMatmul}.
 *
 * <p>A product with few rows is bound by memory, so {@code NarrowGemv} reads each weight once, and
 * decodes it in registers. It serves {@code HalfGemv} too. With many rows, {@code QuantizedGemm}
 * decodes pieces of the weight for the ordinary products.
 */
@NullMarked
package dev.cortado.internal.cpu.quantized;

import org.jspecify.annotations.NullMarked;
