package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;

/**
 * A planned forward pass in two dimensions, of which one thread can compute any range of lines.
 * Lines are numbered on through the batch.
 */
interface LineConvolution {
  /** One thread's scratch memory and loops. */
  interface Lines {
    /**
     * Computes the lines in [first, end), and runs the epilogue on them.
     *
     * @param images where the first line of the input is, or would be; likewise for the result
     */
    void compute(long first, long end, long images, long result);
  }

  ConvImages images();

  /** Returns a rough number of instructions. */
  double cost();

  /** Returns the packed filter, which the caller closes. */
  Storage loadFilter(View weight);

  /** Takes the addresses of the filter, and of the bias or 0. */
  Lines lines(long filter, long bias, BumpAllocator memory);
}
