package dev.cortado.models.internal.vision;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;

/** Brings a decoded image to the bytes that a model's preprocessing starts from. */
public final class ImageBytes {
  /** The weights of red, green and blue in gray (ITU-R BT.601), in Pillow's 16-bit fixed point. */
  private static final int[] LUMA = {19595, 38470, 7471};

  private ImageBytes() {}

  /** Returns uint8 (channels, height, width), with its temporaries in the current scope. */
  public static NDArray of(String owner, NDArray image, int channels) {
    NDArray planes = image.rank() == 2 ? image.unsqueeze(0) : image;
    long given = planes.rank() == 3 && planes.size() > 0 ? planes.size(0) : 0;
    boolean fits =
        given == channels || (given == 1 && channels == 3) || (given == 3 && channels == 1);
    Arguments.require(
        fits, owner, "the image's shape", image.shape(), "(" + channels + ", height, width)");
    NDArray bytes = planes.dtype().equals(DType.UINT8) ? planes : rounded(owner, planes);
    if (given <= channels) {
      return bytes.broadcastTo(Shape.of(channels, bytes.size(1), bytes.size(2)));
    }
    NDArray weighted = bytes.mul(NDArray.of(LUMA, 3, 1, 1).to(bytes.device())).sum(0, true);
    return weighted.add(1 << 15).floorDiv(1 << 16).to(DType.UINT8);
  }

  private static NDArray rounded(String owner, NDArray image) {
    String expected = "uint8, or floats from 0 to 1 that are not yet normalized";
    Arguments.require(image.dtype().isFloat(), owner, "the image's type", image.dtype(), expected);
    double low = image.min().item();
    double high = image.max().item();
    // Whatever rounds to a byte passes, so arithmetic on an image may be a little off.
    boolean inRange = low * 255 > -0.5 && high * 255 < 255.5;
    Arguments.require(inRange, owner, "the image's range", low + " to " + high, expected);
    return image.to(DType.FLOAT32).mul(255).round().to(DType.UINT8);
  }
}
