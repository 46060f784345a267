package dev.cortado.internal.cpu.conv;

import static dev.cortado.internal.cpu.loop.Alignment.roundUp;

import dev.cortado.DType;
import dev.cortado.internal.cpu.emit.ConvTile;
import dev.cortado.internal.cpu.emit.ConvTileEmitter;
import dev.cortado.internal.cpu.emit.GemmTiles;
import dev.cortado.internal.cpu.loop.StridedArray;
import dev.cortado.internal.ir.Types;
import org.jspecify.annotations.Nullable;

/**
 * Maps a convolution's output channels to the columns of independent matrix products, called parts.
 *
 * <p>A part is usually a group. If a group's channels would leave most of a vector empty, as in a
 * depthwise convolution, vectors run across the groups instead ({@code lanewise}), and part j
 * computes channel j of every group. Both ways add the same products in the same order.
 */
final class ConvColumns {
  private final GemmTiles tiles;
  private final boolean lanewise;
  private final long parts;
  private final long count;
  private final int panelWidth;
  private final long panels;

  /** By height, for a whole panel and for the last one. Races are benign. */
  private final @Nullable ConvTile[] known = new ConvTile[2 * GemmTiles.MAX_ROWS];

  ConvColumns(DType stored, long groups, long channels) {
    GemmTiles widest = GemmTiles.of(Types.computed(stored));
    lanewise = groups > channels && channels <= Math.max(1, widest.lanes() / 4);
    // Shorter vectors that the channels fill exactly can be written in place.
    GemmTiles exact = GemmTiles.dividing(widest.type(), channels);
    tiles = !lanewise && exact.lanes() == channels && channels > 1 ? exact : widest;
    parts = lanewise ? channels : groups;
    count = lanewise ? groups : channels;
    panelWidth = (int) Math.min(tiles.panelWidth(), padded());
    panels = Math.ceilDiv(count, panelWidth);
  }

  GemmTiles tiles() {
    return tiles;
  }

  /** Returns the type of the sums. */
  DType type() {
    return tiles.type();
  }

  boolean lanewise() {
    return lanewise;
  }

  long parts() {
    return parts;
  }

  /** Returns the number of columns in a part. */
  long count() {
    return count;
  }

  /** Returns the number of columns, rounded up to whole vectors. */
  long padded() {
    return roundUp(count, tiles.lanes());
  }

  /** Returns the number of panels in a part. Panels are numbered on through all parts. */
  long panels() {
    return panels;
  }

  int panelWidth() {
    return panelWidth;
  }

  long panelRowBytes() {
    return (long) panelWidth * type().bytes();
  }

  long partOf(long panel) {
    return panel / panels;
  }

  /** Returns the column of its part at which a panel starts. */
  long columnOf(long panel) {
    return panel % panels * panelWidth;
  }

  /** Returns the width of the panel that starts at a column. */
  int width(long column) {
    return (int) Math.min(panelWidth, count - column);
  }

  /** Returns a tile. One product, and so one instance, has one kind of left-hand side. */
  ConvTile tile(int height, int width, ConvTile.Left left) {
    int index = 2 * (height - 1) + (width == panelWidth ? 0 : 1);
    ConvTile tile = known[index];
    if (tile == null) {
      tile = ConvTileEmitter.of(tiles, height, width, left);
      known[index] = tile;
    }
    return tile;
  }

  /** Returns an array (..., groups, channels) as (..., parts, columns). */
  StridedArray arrange(StridedArray array) {
    return lanewise ? array.swap(-1, -2) : array;
  }

  /** Returns the byte offset of a panel's left-hand side from the first group's. */
  long offset(long groupStride, long part, long column) {
    return (lanewise ? column : part) * groupStride;
  }

  /** Tells whether tiles can read and write an {@link #arrange arranged} array without a copy. */
  boolean fitsInPlace(StridedArray array) {
    return array.type() == type() && array.stride(-1) == type().bytes() && count == padded();
  }

  /** Returns a rough number of instructions for these rows and this many terms in each sum. */
  double cost(long rows, long terms) {
    return (double) rows * parts * padded() / tiles.lanes() * (terms + 4) * (lanewise ? 4 : 2);
  }
}
