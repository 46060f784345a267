package dev.cortado.models.recognition;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Rng;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;

/**
 * Random affine and elastic changes to the image of a line of text. They are applied in one
 * resampling, so the strokes are blurred only once. It is immutable, and draws from {@link Rng}.
 *
 * <p>Every limit is a share from 0 to 0.5. Distances are shares of the line's height, so that one
 * setting suits any resolution.
 */
public final class LineAugmentation implements UnaryOperator<NDArray> {
  private static final String NAME = "LineAugmentation";
  private static final double MAX_SHARE = 0.5;

  /** The cells of the elastic grid from top to bottom, which makes one about a letter's size. */
  private static final int CELLS = 2;

  /** The paper's shade is the median of about so many pixels. */
  private static final int PAPER_SAMPLES = 500;

  private final double width;
  private final double height;
  private final double slant;
  private final double shift;
  private final double elastic;

  private LineAugmentation(
      double width, double height, double slant, double shift, double elastic) {
    this.width = width;
    this.height = height;
    this.slant = slant;
    this.shift = shift;
    this.elastic = elastic;
  }

  /** Returns the augmentation that changes nothing, to add changes to. */
  public static LineAugmentation none() {
    return new LineAugmentation(0, 0, 0, 0, 0);
  }

  /**
   * Returns every change, at a strength that suits print. Handwriting bears about twice as much.
   */
  public static LineAugmentation standard() {
    return none().withScale(0.1, 0.06).withSlant(0.1).withShift(0.06).withElastic(0.02);
  }

  /**
   * Returns a copy that makes the text wider or narrower, and higher or lower, by up to a share.
   */
  public LineAugmentation withScale(double width, double height) {
    Draws.requireUpTo(NAME + ".withScale", "width", width, MAX_SHARE);
    Draws.requireUpTo(NAME + ".withScale", "height", height, MAX_SHARE);
    return new LineAugmentation(width, height, slant, shift, elastic);
  }

  /** Returns a copy that shears the text: its top moves by up to a share against its bottom. */
  public LineAugmentation withSlant(double share) {
    Draws.requireUpTo(NAME + ".withSlant", "share", share, MAX_SHARE);
    return new LineAugmentation(width, height, share, shift, elastic);
  }

  /**
   * Returns a copy that moves each end of the line up or down by up to a share, and so tilts it.
   */
  public LineAugmentation withShift(double share) {
    Draws.requireUpTo(NAME + ".withShift", "share", share, MAX_SHARE);
    return new LineAugmentation(width, height, slant, share, elastic);
  }

  /**
   * Returns a copy that bends the strokes (Simard et al., 2003): the points of a grid, half the
   * height apart, each move by up to a share along both axes.
   */
  public LineAugmentation withElastic(double share) {
    Draws.requireUpTo(NAME + ".withElastic", "share", share, MAX_SHARE);
    return new LineAugmentation(width, height, slant, shift, share);
  }

  /**
   * Changes a gray image (height, width) of floats or bytes. Returns a new array of its type and
   * height on its device, without a gradient. It is as wide as the changed text needs, and what
   * comes into view has the shade of the paper, whether that is light or dark.
   */
  @Override
  public NDArray apply(NDArray image) {
    Arguments.notNull(NAME, "image", image);
    DType dtype = image.dtype();
    if (image.rank() != 2 || image.size() == 0 || !(dtype.isFloat() || dtype == DType.UINT8)) {
      throw Arguments.invalid(
          NAME,
          "the image",
          dtype + " of shape " + image.shape(),
          "gray floats or bytes of shape (height, width)");
    }
    try (Scope scope = Scope.open()) {
      float[] pixels = image.detach().to(DType.FLOAT32).toFloatArray();
      Grid source = new Grid(pixels, (int) image.size(0), (int) image.size(1), paper(pixels));
      NDArray changed = changed(source, Draws.generator());
      return scope.keep((dtype.isFloat() ? changed : changed.round()).to(dtype).to(image.device()));
    }
  }

  private NDArray changed(Grid source, RandomGenerator random) {
    int rows = source.rows;
    double scaleX = 1 + Draws.within(random, width);
    double scaleY = 1 + Draws.within(random, height);
    double shear = Draws.within(random, slant);
    double left = Draws.within(random, shift * rows);
    double right = Draws.within(random, shift * rows);
    double margins = (Math.abs(shear) + 2 * elastic) * rows;
    int columns = Math.toIntExact((long) Math.ceil(source.columns * scaleX + margins));
    double cell = Math.max(1, (double) rows / CELLS);
    Grid bendX = displacements(columns / cell, elastic * rows, random);
    Grid bendY = displacements(columns / cell, elastic * rows, random);
    float[] pixels = new float[Math.multiplyExact(rows, columns)];
    for (int row = 0; row < rows; row++) {
      for (int column = 0; column < columns; column++) {
        double baseline = left + (right - left) * column / columns;
        double y = row - (rows - 1) / 2.0 - baseline + bendY.at(row / cell, column / cell);
        double x = column - (columns - 1) / 2.0 + shear * y + bendX.at(row / cell, column / cell);
        pixels[row * columns + column] =
            source.at(y / scaleY + (rows - 1) / 2.0, x / scaleX + (source.columns - 1) / 2.0);
      }
    }
    return NDArray.of(pixels, rows, columns);
  }

  private static Grid displacements(double cells, double limit, RandomGenerator random) {
    int columns = (int) cells + 2;
    float[] values = new float[Math.multiplyExact(CELLS + 1, columns)];
    for (int i = 0; i < values.length; i++) {
      values[i] = (float) Draws.within(random, limit);
    }
    return new Grid(values, CELLS + 1, columns, 0);
  }

  private static float paper(float[] pixels) {
    float[] some = new float[Math.min(PAPER_SAMPLES, pixels.length)];
    for (int i = 0; i < some.length; i++) {
      some[i] = pixels[(int) ((long) i * pixels.length / some.length)];
    }
    Arrays.sort(some);
    return some[some.length / 2];
  }

  /** Values that are read between their points, by bilinear interpolation. */
  private static final class Grid {
    final int rows;
    final int columns;
    private final float[] values;
    private final float outside;

    Grid(float[] values, int rows, int columns, float outside) {
      this.values = values;
      this.rows = rows;
      this.columns = columns;
      this.outside = outside;
    }

    float at(double y, double x) {
      int row = (int) Math.floor(y);
      int column = (int) Math.floor(x);
      float across = (float) (x - column);
      float upper = mix(point(row, column), point(row, column + 1), across);
      float lower = mix(point(row + 1, column), point(row + 1, column + 1), across);
      return mix(upper, lower, (float) (y - row));
    }

    private float point(int row, int column) {
      boolean inside = row >= 0 && row < rows && column >= 0 && column < columns;
      return inside ? values[row * columns + column] : outside;
    }

    private static float mix(float from, float to, float part) {
      return from + part * (to - from);
    }
  }
}
