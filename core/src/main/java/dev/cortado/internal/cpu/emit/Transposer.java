package dev.cortado.internal.cpu.emit;

import org.jspecify.annotations.Nullable;

/** Transposes squares of four-byte elements in vector registers. */
public abstract class Transposer {
  /** The side of a square. */
  public static final int SIDE = 8;

  /** The longest rows that one call takes. */
  public static final int MAX_COLUMNS = 0xFFFF;

  /** Copies SIDE rows, a multiple of SIDE long, to as many columns. Strides are in bytes. */
  public abstract void run(int columns, long from, long fromRow, long to, long toRow);

  /** Returns the transposer, or null if vectors are too short for one. */
  public static @Nullable Transposer get() {
    return VectorSupport.bits() >= Integer.SIZE * SIDE ? TransposerEmitter.EMITTED : null;
  }
}
