package dev.cortado.io;

import dev.cortado.NDArray;
import dev.cortado.io.internal.file.ByteSource;
import dev.cortado.io.internal.image.ImageDecoder;
import dev.cortado.io.internal.image.Pixels;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/**
 * Reads PNG, JPEG, GIF, BMP and TIFF images, and any other kind that an ImageIO plug-in adds. The
 * values are the stored ones, scaled to [0, 1], with transparency composited over white. Exif or
 * XMP orientation is applied. Only the first frame is read.
 */
public final class Images {
  private Images() {}

  /** Returns an image as float32, (height, width). Colour becomes 0.299 R + 0.587 G + 0.114 B. */
  public static NDArray readGray(Path path) {
    return ByteSource.read("an image", path, Images::decodeGray);
  }

  /** Like {@link #readGray(Path)}, from a stream that is read to its end and left open. */
  public static NDArray readGray(InputStream stream) {
    return ByteSource.read("an image", stream, Images::decodeGray);
  }

  /** Like {@link #readGray(Path)}, from a file's bytes. */
  public static NDArray readGray(byte[] bytes) {
    return ByteSource.read("an image", bytes, Images::decodeGray);
  }

  /** Returns an image as float32, (3, height, width): the red, green and blue planes. */
  public static NDArray readRgb(Path path) {
    return ByteSource.read("an image", path, Images::decodeRgb);
  }

  /** Like {@link #readRgb(Path)}, from a stream that is read to its end and left open. */
  public static NDArray readRgb(InputStream stream) {
    return ByteSource.read("an image", stream, Images::decodeRgb);
  }

  /** Like {@link #readRgb(Path)}, from a file's bytes. */
  public static NDArray readRgb(byte[] bytes) {
    return ByteSource.read("an image", bytes, Images::decodeRgb);
  }

  /**
   * Returns an image as uint8, (3, height, width), in a quarter of the memory of {@link
   * #readRgb(Path)}. Transparency is ignored, as by Pillow's {@code convert("RGB")}, so these are
   * the values that most pretrained models were trained on. Deeper samples are rounded.
   */
  public static NDArray readRgbBytes(Path path) {
    return ByteSource.read("an image", path, Images::decodeRgbBytes);
  }

  /** Like {@link #readRgbBytes(Path)}, from a stream that is read to its end and left open. */
  public static NDArray readRgbBytes(InputStream stream) {
    return ByteSource.read("an image", stream, Images::decodeRgbBytes);
  }

  /** Like {@link #readRgbBytes(Path)}, from a file's bytes. */
  public static NDArray readRgbBytes(byte[] bytes) {
    return ByteSource.read("an image", bytes, Images::decodeRgbBytes);
  }

  private static NDArray decodeRgbBytes(ByteSource source) throws IOException {
    return ImageDecoder.decode(source).toArray(Pixels.Output.RGB_BYTES);
  }

  private static NDArray decodeGray(ByteSource source) throws IOException {
    return ImageDecoder.decode(source).toArray(Pixels.Output.GRAY);
  }

  private static NDArray decodeRgb(ByteSource source) throws IOException {
    return ImageDecoder.decode(source).toArray(Pixels.Output.RGB);
  }
}
