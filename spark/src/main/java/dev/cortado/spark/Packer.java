package dev.cortado.spark;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.ops.Generator;

/** Packs the arrays that may travel in bfloat16. */
final class Packer {
  /** Leaves every array in its own type. */
  static final Packer EXACT = new Packer(false, Generator.of(0));

  private final boolean narrows;
  private final Generator noise;

  Packer(boolean narrows, Generator noise) {
    this.narrows = narrows;
    this.noise = noise;
  }

  PackedArray pack(NDArray array) {
    boolean wide = array.dtype().isFloat() && array.dtype().bytes() > DType.BFLOAT16.bytes();
    return narrows && wide ? PackedArray.narrowed(array, noise.nextLong()) : PackedArray.of(array);
  }
}
