package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.emit.Raw;
import dev.cortado.internal.cpu.loop.BumpAllocator;

/** Scratch memory for addresses, in lines with one for each row of a block. */
record AddressTable(long address, long pitch) {
  static AddressTable allocate(BumpAllocator memory, int lines, int rows) {
    long pitch = roundUp(rows, GemmTiles.MAX_ROWS) * Long.BYTES;
    return new AddressTable(memory.take(lines * pitch), pitch);
  }

  long at(long line, long row) {
    return address + line * pitch + row * Long.BYTES;
  }

  /** Fills the first line with evenly spaced addresses. */
  void listEvenly(long first, long stride, int rows) {
    for (int row = 0; row < rows; row++) {
      Raw.setLong(at(0, row), first + row * stride);
    }
    fillLastTile(1, rows);
  }

  /** Fills the first line. */
  void list(long[] addresses) {
    Raw.write(addresses, address);
    fillLastTile(1, addresses.length);
  }

  /** Repeats the last row, up to a whole number of tiles. */
  void fillLastTile(int lines, int rows) {
    for (int row = rows; row % GemmTiles.MAX_ROWS != 0; row++) {
      for (int line = 0; line < lines; line++) {
        Raw.setLong(at(line, row), get(line, rows - 1));
      }
    }
  }

  /** Replaces each line of runs with a line for each of their elements. */
  void expand(int lines, int rows, int length, long stride) {
    for (int line = lines * length - 1; line > 0 && length > 1; line--) {
      for (int row = 0; row < roundUp(rows, GemmTiles.MAX_ROWS); row++) {
        Raw.setLong(at(line, row), get(line / length, row) + line % length * stride);
      }
    }
  }

  private long get(int line, int row) {
    return Raw.getInteger(at(line, row), Long.BYTES);
  }
}
