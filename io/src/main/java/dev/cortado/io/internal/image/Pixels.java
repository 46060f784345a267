package dev.cortado.io.internal.image;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import java.awt.Rectangle;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.IndexColorModel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A decoded image: its samples, and how to interpret them. Alpha follows the colour bands.
 *
 * <p>{@code BufferedImage.getRGB} is unsuitable: it keeps only 8 bits, and it treats gray samples
 * as linear light and applies a gamma curve, so that a stored 128 comes back as 188.
 */
public record Pixels(
    ImageSamples samples, ColorConversion colours, Alpha alpha, Orientation orientation) {
  /** Images are converted in blocks of at most this many pixels, to bound heap use. */
  private static final int BLOCK = 1 << 15;

  /** The arrays that an image can become. */
  public enum Output {
    /** Floats (height, width), over white. */
    GRAY,
    /** Floats (3, height, width), over white. */
    RGB,
    /** Bytes (3, height, width), with transparency ignored. */
    RGB_BYTES
  }

  enum Alpha {
    NONE,
    STRAIGHT,
    PREMULTIPLIED
  }

  static Pixels of(BufferedImage image) throws IOException {
    ColorModel model = image.getColorModel();
    if (model instanceof IndexColorModel palette) {
      int bits = image.getSampleModel().getSampleSize(0);
      int[] argb = new int[Math.max(1 << bits, palette.getMapSize())];
      palette.getRGBs(argb);
      ImageSamples indices = new RasterSamples(image.getRaster(), bits);
      return new Pixels(
          indices, ColorConversion.palette(argb, bits), Alpha.NONE, Orientation.UPRIGHT);
    }
    ColorConversion colours =
        switch (model.getColorSpace().getType()) {
          case ColorSpace.TYPE_GRAY -> ColorConversion.GRAY;
          case ColorSpace.TYPE_RGB -> ColorConversion.RGB;
          case ColorSpace.TYPE_CMYK -> ColorConversion.CMYK;
          default ->
              throw new IOException(
                  "its colours are of an unsupported kind; expected gray, RGB or CMYK");
        };
    Alpha alpha = model.isAlphaPremultiplied() ? Alpha.PREMULTIPLIED : Alpha.STRAIGHT;
    return new Pixels(
        new RasterSamples(image.getRaster(), model.getComponentSize()),
        colours,
        model.hasAlpha() ? alpha : Alpha.NONE,
        Orientation.UPRIGHT);
  }

  /** Returns the upright image. */
  public NDArray toArray(Output output) throws IOException {
    boolean gray = output == Output.GRAY;
    boolean bytes = output == Output.RGB_BYTES;
    int width = orientation.transposes() ? samples.height() : samples.width();
    int height = orientation.transposes() ? samples.width() : samples.height();
    int rows = Math.clamp(BLOCK / width, 1, height);
    int columns = Math.min(BLOCK, width);
    float[][] planes = new float[gray ? 1 : 3][rows * columns];
    ByteBuffer buffer =
        ByteBuffer.allocate(rows * columns * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    try (Scope scope = Scope.open()) {
      Shape shape = gray ? Shape.of(height, width) : Shape.of(3, height, width);
      NDArray array = NDArray.zeros(shape, bytes ? DType.UINT8 : DType.FLOAT32);
      NDArray flat = array.reshape(-1);
      for (int y = 0; y < height; y += rows) {
        for (int x = 0; x < width; x += columns) {
          var block = new Rectangle(x, y, Math.min(columns, width - x), Math.min(rows, height - y));
          convert(orientation.stored(block, samples.width(), samples.height()), planes, !bytes);
          int count = block.width * block.height;
          for (int plane = 0; plane < planes.length; plane++) {
            buffer.clear().limit(count * array.dtype().bytes());
            if (bytes) {
              for (int i = 0; i < count; i++) {
                buffer.put(i, (byte) (planes[plane][i] * 255 + 0.5f));
              }
            } else {
              buffer.asFloatBuffer().put(planes[plane], 0, count);
            }
            long start = ((long) plane * height + y) * width + x;
            NDArray target = flat.slice(0, start, start + count);
            target.copyFrom(buffer);
            target.release();
          }
        }
      }
      return scope.keep(array);
    }
  }

  /** Fills one gray plane, or three of colour, from a stored region turned upright. */
  private void convert(Rectangle region, float[][] planes, boolean overWhite) throws IOException {
    float[] values = samples.read(region);
    float[] pixel = new float[samples.bands()];
    float[] rgb = new float[4];
    int next = 0;
    for (int y = 0; y < region.height; y++) {
      for (int x = 0; x < region.width; x++) {
        for (int band = 0; band < pixel.length; band++) {
          pixel[band] = values[next++];
        }
        toRgb(pixel, rgb, overWhite);
        int at = orientation.index(x, y, region.width, region.height);
        if (planes.length == 1) {
          planes[0][at] = (float) (0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2]);
        } else {
          planes[0][at] = rgb[0];
          planes[1][at] = rgb[1];
          planes[2][at] = rgb[2];
        }
      }
    }
  }

  private void toRgb(float[] pixel, float[] rgb, boolean overWhite) {
    float opacity = alpha == Alpha.NONE ? 1 : pixel[colours.bands()];
    if (alpha == Alpha.PREMULTIPLIED && opacity > 0) {
      for (int band = 0; band < colours.bands(); band++) {
        pixel[band] = Math.min(1, pixel[band] / opacity);
      }
    }
    rgb[ColorConversion.OPACITY] = 1;
    colours.conversion().toRgb(pixel, rgb);
    opacity *= rgb[ColorConversion.OPACITY];
    if (overWhite && opacity < 1) {
      for (int channel = 0; channel < 3; channel++) {
        rgb[channel] = Math.min(1, rgb[channel] * opacity + (1 - opacity));
      }
    }
  }
}
