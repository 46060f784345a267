package dev.cortado.io.internal.image;

import com.twelvemonkeys.imageio.util.ProgressListenerBase;
import dev.cortado.io.internal.file.ByteSource;
import java.awt.Rectangle;
import java.awt.image.BufferedImage;
import java.awt.image.DataBuffer;
import java.awt.image.IndexColorModel;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import javax.imageio.ImageReader;

/** Reads a GIF's first frame with the JDK's reader, and places it on the logical screen. */
final class GifDecoder {
  private static final int HEADER_BYTES = 13;
  private static final int DESCRIPTOR_BYTES = 10;
  private static final String GRAPHIC_CONTROL = "!\u00f9\4";
  private static final int HAS_PALETTE = 0x80;
  private static final int INTERLACED = 0x40;
  private static final int HAS_TRANSPARENCY = 1;

  /** The first row and the step of each pass over a frame. */
  private static final int[][] INTERLACED_PASSES = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};

  private static final int[][] ONE_PASS = {{0, 1}};

  private final ByteSource source;
  private final SourceImageStream input;
  private int transparentIndex = -1;

  private GifDecoder(ByteSource source) {
    this.source = source;
    input = new SourceImageStream(source);
  }

  static Pixels decode(ByteSource source) throws IOException {
    return new GifDecoder(source).pixels();
  }

  private Pixels pixels() throws IOException {
    ByteBuffer header = source.bytes(0, HEADER_BYTES, "the header");
    long start = skipToFrame(header.get(10));
    ByteBuffer descriptor = source.bytes(start, DESCRIPTOR_BYTES, "the first frame");
    var frame =
        new Rectangle(
            descriptor.getChar(1),
            descriptor.getChar(3),
            descriptor.getChar(5),
            descriptor.getChar(7));
    int width = Math.max(header.getChar(6), frame.x + frame.width);
    int height = Math.max(header.getChar(8), frame.y + frame.height);
    ImageLimits.checkSize(width, height);
    ImageLimits.checkInflation(width, height, (long) width * height, source.size());
    ImageLimits.checkHeap((long) width * height + (long) frame.width * frame.height);

    // The reader deinterlaces frames under five rows wrongly, so that is done below instead.
    int flags = descriptor.get(DESCRIPTOR_BYTES - 1);
    input.patch(start + DESCRIPTOR_BYTES - 1, flags & ~INTERLACED);
    BufferedImage stored = ImageReaders.read(ImageReaders.GIF, input, this::wholeFrame);

    WritableRaster screen =
        Raster.createInterleavedRaster(DataBuffer.TYPE_BYTE, width, height, 1, null);
    int[] argb = new int[1 << Byte.SIZE];
    Arrays.fill(argb, 0xFF000000);
    ((IndexColorModel) stored.getColorModel()).getRGBs(argb);
    int[] row = new int[width];
    if (transparentIndex >= 0) {
      argb[transparentIndex] &= 0xFFFFFF;
      Arrays.fill(row, transparentIndex);
      for (int y = 0; y < height; y++) {
        screen.setPixels(0, y, width, 1, row);
      }
    }
    int next = 0;
    for (int[] pass : (flags & INTERLACED) != 0 ? INTERLACED_PASSES : ONE_PASS) {
      for (int y = pass[0]; y < frame.height; y += pass[1]) {
        stored.getRaster().getPixels(0, next++, frame.width, 1, row);
        screen.setPixels(frame.x, frame.y + y, frame.width, 1, row);
      }
    }
    return new Pixels(
        new RasterSamples(screen, Byte.SIZE),
        ColorConversion.palette(argb, Byte.SIZE),
        Pixels.Alpha.NONE,
        Orientation.UPRIGHT);
  }

  /** Skips the global palette and the extensions, each of which is a chain of blocks. */
  private long skipToFrame(int flags) throws IOException {
    long position = HEADER_BYTES + ((flags & HAS_PALETTE) == 0 ? 0 : 3 * (2L << (flags & 7)));
    while (source.has(position, "!")) {
      long control = position + GRAPHIC_CONTROL.length();
      if (source.has(position, GRAPHIC_CONTROL) && (byteAt(control) & HAS_TRANSPARENCY) != 0) {
        // For an index beyond the palette, the reader would make the last colour transparent.
        transparentIndex = byteAt(control + 3);
        input.patch(control, 0);
      }
      position += 2;
      int length;
      do {
        length = byteAt(position);
        position += 1 + length;
      } while (length > 0);
    }
    if (!source.has(position, ",")) {
      throw new IOException("it is truncated or damaged: it has no frame");
    }
    return position;
  }

  private int byteAt(long position) throws IOException {
    return Byte.toUnsignedInt(source.bytes(position, 1, "an extension").get());
  }

  /** The reader silently accepts truncated data, so count the rows that it reports. */
  private BufferedImage wholeFrame(ImageReader reader) throws IOException {
    int[] rows = {0};
    reader.addIIOReadProgressListener(
        new ProgressListenerBase() {
          @Override
          public void imageProgress(ImageReader from, float percentageDone) {
            rows[0]++;
          }
        });
    BufferedImage frame = reader.read(0);
    if (rows[0] < frame.getHeight()) {
      throw new IOException(
          "it is truncated or damaged: it has %d of its %d rows"
              .formatted(rows[0], frame.getHeight()));
    }
    return frame;
  }
}
