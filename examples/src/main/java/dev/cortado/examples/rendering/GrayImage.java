package dev.cortado.examples.rendering;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import javax.imageio.ImageIO;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** A grayscale image, in which higher values are lighter. */
public final class GrayImage {
  private final int width;
  private final int height;
  private final float[] pixels;

  GrayImage(int width, int height, float[] pixels) {
    this.width = width;
    this.height = height;
    this.pixels = pixels;
  }

  /** Copies an array of shape (height, width). */
  public static GrayImage of(NDArray values) {
    requireHeap(values.size(1), values.size(0));
    return new GrayImage(
        Math.toIntExact(values.size(1)), Math.toIntExact(values.size(0)), values.toFloatArray());
  }

  public NDArray toArray() {
    return NDArray.of(pixels, height, width);
  }

  /** Encodes the image as PNG, with its range of values stretched from black to white. */
  public byte[] toPng() {
    float darkest = Float.POSITIVE_INFINITY;
    float lightest = Float.NEGATIVE_INFINITY;
    for (float value : pixels) {
      darkest = Math.min(darkest, value);
      lightest = Math.max(lightest, value);
    }
    float range = Math.max(lightest - darkest, Float.MIN_NORMAL);
    int[] levels = new int[pixels.length];
    for (int i = 0; i < levels.length; i++) {
      levels[i] = Math.round((pixels[i] - darkest) / range * 255);
    }
    BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_BYTE_GRAY);
    image.getRaster().setPixels(0, 0, width, height, levels);
    ByteArrayOutputStream png = new ByteArrayOutputStream();
    try (ImageOutputStream stream = new MemoryCacheImageOutputStream(png)) {
      ImageIO.write(image, "png", stream);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return png.toByteArray();
  }

  // A small file can decompress to a huge image.
  private static void requireHeap(long width, long height) {
    long bytes = width * height * Float.BYTES;
    if (bytes > Runtime.getRuntime().maxMemory() / 3 || width * height > Integer.MAX_VALUE) {
      throw new CortadoException(
          "a picture of %d x %d pixels does not fit the Java heap; crop it, or raise -Xmx"
              .formatted(width, height));
    }
  }
}
