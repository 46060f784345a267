package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.io.internal.file.JavaHeap;
import java.util.Arrays;
import java.util.Map;

/**
 * What a line network sees: the image scaled to one height, as columns that are standardized over
 * the line. Saved models depend on this very filter; another one multiplies their errors.
 */
record LineFeatures(int height) implements FrontEnd {
  static final int STANDARD_HEIGHT = 32;
  static final int MAX_HEIGHT = 1024;

  /** The pixels of a scaled line: 65,536 columns at the standard height. */
  private static final int MAX_PIXELS = 1 << 21;

  /** Rounding to bytes changes a flat or evenly shaded image by less than this. */
  private static final double ROUNDING = 1.5 / 255;

  /** Contrast above this is never taken for noise. */
  private static final double FAINT = 0.15;

  /** Gaussian noise of the widest line stays within 6.5 deviations: 20 lower quartiles. */
  private static final double NOISE_PEAK = 20;

  Map<String, String> settings() {
    return Map.of("height", Integer.toString(height));
  }

  /** Scales a gray image (rows, columns) of floats or bytes to float32 (height, width). */
  NDArray scale(NDArray image) {
    if (image.rank() != 2
        || image.size() == 0
        || !(image.dtype().isFloat() || image.dtype() == DType.UINT8)) {
      throw new CortadoException(
          "the image is %s of shape %s; expected gray floats or bytes of shape (height, width), as from Images.readGray"
              .formatted(image.dtype(), image.shape()));
    }
    long rows = image.size(0);
    long width = Math.max(1, Math.round((double) image.size(1) * height / rows));
    if (width * height > MAX_PIXELS) {
      throw new CortadoException(
          "an image of %d x %d pixels is too wide for a line, which may be %d times as wide as it is high; cut it into parts"
              .formatted(image.size(1), rows, MAX_PIXELS / height / height));
    }
    String picture = "a picture of %d x %d pixels".formatted(image.size(1), rows);
    JavaHeap.require(Float.BYTES * (image.size() + width * rows), picture);
    float[] pixels;
    try (var _ = Scope.open()) {
      NDArray values = image.detach().to(DType.FLOAT32);
      if (values.isFinite().all().item() == 0) {
        throw new CortadoException("the image holds values that are not finite numbers");
      }
      pixels = (image.dtype() == DType.UINT8 ? values.div(255) : values).toFloatArray();
    }
    float[] columns = scaleRowsAndTranspose(pixels, (int) rows, (int) width);
    return NDArray.of(scaleRowsAndTranspose(columns, (int) width, height), height, width);
  }

  @Override
  public NDArray input(Sample sample) {
    return scale(sample.image());
  }

  @Override
  public long steps(NDArray scaled) {
    return scaled.size(1);
  }

  @Override
  public int size() {
    return height;
  }

  /** Returns the columns (width, height) of a scaled line. */
  @Override
  public NDArray features(NDArray scaled) {
    return Standardizing.over(scaled.transpose(), Standardizing.VARIANCE_FLOOR);
  }

  /**
   * Tells whether a scaled line has nothing but shading and faint noise, which standardizing would
   * raise to the contrast of ink.
   */
  boolean isBlank(NDArray scaled) {
    float[] pixels = scaled.toFloatArray();
    int width = pixels.length / height;
    int reach = Math.max(1, height / 8);
    float[] contrast = new float[pixels.length];
    for (int i = 0; i < pixels.length; i++) {
      int x = i % width;
      float left = pixels[i - Math.min(reach, x)];
      float right = pixels[i + Math.min(reach, width - 1 - x)];
      contrast[i] = Math.abs(pixels[i] - (left + right) / 2);
      if (contrast[i] > FAINT) {
        return false;
      }
    }
    Arrays.sort(contrast);
    double noise = NOISE_PEAK * contrast[contrast.length / 4];
    return contrast[contrast.length - 1] <= Math.max(ROUNDING, noise);
  }

  // Bilinear resampling with antialiasing, so that downscaling does not drop thin strokes.
  private static float[] scaleRowsAndTranspose(float[] pixels, int rows, int length) {
    int width = pixels.length / rows;
    float[] scaled = new float[Math.multiplyExact(length, rows)];
    double step = (double) width / length;
    double radius = Math.max(1, step);
    for (int i = 0; i < length; i++) {
      double center = (i + 0.5) * step - 0.5;
      int first = Math.max(0, (int) Math.ceil(center - radius));
      int last = Math.min(width - 1, (int) Math.floor(center + radius));
      for (int y = 0; y < rows; y++) {
        double sum = 0;
        double weights = 0;
        for (int x = first; x <= last; x++) {
          double weight = radius - Math.abs(x - center);
          sum += weight * pixels[y * width + x];
          weights += weight;
        }
        scaled[i * rows + y] = (float) (sum / weights);
      }
    }
    return scaled;
  }
}
