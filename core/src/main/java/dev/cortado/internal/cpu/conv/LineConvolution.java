package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.loop.BumpAllocator;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.memory.Storage;

/**
 * A planned forward pass, of which one thread can compute any range of lines of pixels. Lines are
 * numbered on through the batch. It is planned once from layouts, in which addresses count from
 * those that a run is given: for the images, what {@link ConvImages#load} returned. A bias is dense
 * (parts, padded columns) in the type of the sums, or 0 if there is none.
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

  /** Computes all the lines, on any number of threads. */
  void run(View weight, long bias, long images, long result);

  Lines lines(long filter, long bias, BumpAllocator memory);
}
