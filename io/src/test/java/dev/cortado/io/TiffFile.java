package dev.cortado.io;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Writes a TIFF tag by tag, as TIFF 6.0 lays it out. Every value is a LONG. */
final class TiffFile {
  static final int WIDTH = 256;
  static final int HEIGHT = 257;
  static final int BITS = 258;
  static final int COMPRESSION = 259;
  static final int PHOTOMETRIC = 262;
  static final int STRIP_OFFSETS = 273;
  static final int ORIENTATION = 274;
  static final int BANDS = 277;
  static final int STRIP_LENGTHS = 279;
  static final int PLANAR = 284;
  static final int PREDICTOR = 317;
  static final int TILE_WIDTH = 322;
  static final int TILE_HEIGHT = 323;
  static final int TILE_OFFSETS = 324;
  static final int TILE_LENGTHS = 325;
  static final int EXTRA_SAMPLES = 338;
  static final int SAMPLE_FORMAT = 339;
  static final int SUBSAMPLING = 530;

  private final Map<Integer, int[]> tags = new TreeMap<>();
  private final List<byte[]> tiles = new ArrayList<>();

  /** Starts on a gray image. */
  TiffFile(int width, int height, int bits) {
    tag(WIDTH, width).tag(HEIGHT, height).tag(BITS, bits).tag(PHOTOMETRIC, 1);
  }

  TiffFile tag(int tag, int... values) {
    tags.put(tag, values);
    return this;
  }

  /** Adds the next strip, or the next tile if a tile width is set. */
  TiffFile data(byte[] tile) {
    tiles.add(tile);
    return this;
  }

  byte[] bytes(ByteOrder order) {
    int[] lengths = tiles.stream().mapToInt(tile -> tile.length).toArray();
    int[] offsets = new int[lengths.length];
    int end = 8;
    for (int i = 0; i < lengths.length; end += lengths[i++]) {
      offsets[i] = end;
    }
    boolean tiled = tags.containsKey(TILE_WIDTH);
    tag(tiled ? TILE_OFFSETS : STRIP_OFFSETS, offsets);
    tag(tiled ? TILE_LENGTHS : STRIP_LENGTHS, lengths);
    int arrays = end + 6 + 12 * tags.size();
    int size = arrays + tags.values().stream().mapToInt(values -> 4 * values.length).sum();
    ByteBuffer file = ByteBuffer.allocate(size).order(order);
    file.putChar(order.equals(ByteOrder.BIG_ENDIAN) ? '\u4d4d' : '\u4949').putChar('*').putInt(end);
    tiles.forEach(file::put);
    file.putChar((char) tags.size());
    for (var tag : tags.entrySet()) {
      int[] values = tag.getValue();
      file.putShort(tag.getKey().shortValue()).putShort((short) 4).putInt(values.length);
      file.putInt(values.length == 1 ? values[0] : arrays);
      for (int value : values) {
        file.putInt(arrays, value);
        arrays += 4;
      }
    }
    return file.array();
  }
}
