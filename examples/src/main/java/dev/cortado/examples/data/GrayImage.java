package dev.cortado.examples.data;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import javax.imageio.ImageIO;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** A picture in shades of gray; greater values are lighter. */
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
  public static GrayImage of(NDArray shades) {
    requireHeap(shades.size(1), shades.size(0));
    return new GrayImage(
        Math.toIntExact(shades.size(1)), Math.toIntExact(shades.size(0)), shades.toFloatArray());
  }

  /** Returns the shades as a float32 array of shape (height, width). */
  public NDArray toArray() {
    return NDArray.of(pixels, height, width);
  }

  /** Encodes the picture as PNG, with its darkest shade as black and its lightest as white. */
  public byte[] toPng() {
    float darkest = Float.POSITIVE_INFINITY;
    float lightest = Float.NEGATIVE_INFINITY;
    for (float shade : pixels) {
      darkest = Math.min(darkest, shade);
      lightest = Math.max(lightest, shade);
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

  /** Returns this picture at another height, with the same proportions. */
  public GrayImage scaledToHeight(int newHeight) {
    long newWidth = Math.max(1, Math.round((double) width * newHeight / height));
    requireHeap(newWidth, Math.max(height, newHeight));
    return scaleRowsAndTranspose(Math.toIntExact(newWidth)).scaleRowsAndTranspose(newHeight);
  }

  // A small file can hold a huge picture, or a thin one that grows huge when it is scaled.
  private static void requireHeap(long width, long height) {
    long bytes = width * height * Float.BYTES;
    if (bytes > Runtime.getRuntime().maxMemory() / 3 || width * height > Integer.MAX_VALUE) {
      throw new CortadoException(
          "a picture of %d x %d pixels does not fit the Java heap; crop it, or raise -Xmx"
              .formatted(width, height));
    }
  }

  // A triangle filter, widened when shrinking so that thin strokes are not stepped over.
  private GrayImage scaleRowsAndTranspose(int length) {
    float[] scaled = new float[Math.multiplyExact(length, height)];
    double step = (double) width / length;
    double radius = Math.max(1, step);
    for (int i = 0; i < length; i++) {
      double centre = (i + 0.5) * step - 0.5;
      int first = Math.max(0, (int) Math.ceil(centre - radius));
      int last = Math.min(width - 1, (int) Math.floor(centre + radius));
      for (int y = 0; y < height; y++) {
        double sum = 0;
        double weights = 0;
        for (int x = first; x <= last; x++) {
          double weight = radius - Math.abs(x - centre);
          sum += weight * pixels[y * width + x];
          weights += weight;
        }
        scaled[i * height + y] = (float) (sum / weights);
      }
    }
    return new GrayImage(height, length, scaled);
  }
}
