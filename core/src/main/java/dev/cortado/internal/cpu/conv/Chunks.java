package dev.cortado.internal.cpu.conv;

import dev.cortado.internal.cpu.emit.ConvTile;

/**
 * Splits a sum over runs of equal length into chunks that stay in registers, and are then added in
 * order. The split depends only on the sizes, so threads and vectors cannot change a result.
 */
final class Chunks {
  /** Some whole runs, or a piece of one. */
  record Chunk(long firstRun, int runs, long start, int length) {
    int terms() {
      return runs * length;
    }
  }

  private final long runs;
  private final long length;
  private final long pieces;
  private final long groups;

  /** Splits a sum that is not empty. */
  Chunks(long runs, long length) {
    this.runs = runs;
    this.length = length;
    pieces = Math.ceilDiv(length, ConvTile.MAX_DEPTH);
    groups = Math.ceilDiv(runs, Math.max(1, ConvTile.MAX_DEPTH / length));
  }

  long count() {
    return groups * pieces;
  }

  int maxRuns() {
    return (int) Math.ceilDiv(runs, groups);
  }

  int maxTerms() {
    return maxRuns() * (int) Math.ceilDiv(length, pieces);
  }

  Chunk get(long index) {
    long group = index / pieces;
    long piece = index % pieces;
    long first = share(runs, group, groups);
    long start = share(length, piece, pieces);
    return new Chunk(
        first,
        (int) (share(runs, group + 1, groups) - first),
        start,
        (int) (share(length, piece + 1, pieces) - start));
  }

  /** Returns where one of several nearly equal parts starts. */
  static long share(long total, long part, long parts) {
    return total / parts * part + Math.min(part, total % parts);
  }
}
