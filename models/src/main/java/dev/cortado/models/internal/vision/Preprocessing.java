package dev.cortado.models.internal.vision;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Scope;
import dev.cortado.ops.internal.spatial.AntialiasedResize;
import dev.cortado.ops.internal.spatial.AntialiasedResize.Range;
import dev.cortado.ops.internal.spatial.Resize;
import dev.cortado.ops.internal.spatial.ResizeFilter;
import java.util.List;

/**
 * From an image's bytes to a network's input: a resize, center crops, and {@code (x * scale - mean)
 * / deviation}. Only what the crops keep is resized, because the shorter side of a 1 x 20,000 strip
 * would otherwise grow into a billion pixels.
 */
public record Preprocessing(
    Sizing sizing,
    ResizeFilter filter,
    List<Crop> crops,
    double scale,
    List<Double> means,
    List<Double> deviations) {
  /** The most pixels that a network is given for one image. */
  private static final long MAX_PIXELS = 1 << 24;

  /** Gives the height and the width that an image is resized to. */
  interface Sizing {
    Sizing UNCHANGED = (height, width) -> new long[] {height, width};

    long[] of(long height, long width);

    static Sizing exactly(int height, int width) {
      return (_, _) -> new long[] {height, width};
    }

    static Sizing shortestEdge(int edge) {
      return (height, width) -> {
        long shortest = Math.min(height, width);
        return new long[] {edge * height / shortest, edge * width / shortest};
      };
    }
  }

  /**
   * A center crop, which pads a smaller image with black.
   *
   * @param torchvision whether an odd margin is split as by torchvision, and not as by transformers
   */
  record Crop(int height, int width, boolean torchvision) {
    long start(long size, long cropped) {
      long margin = size - cropped;
      if (!torchvision) {
        return Math.floorDiv(margin, 2);
      }
      return margin < 0 ? margin / 2 : (long) Math.rint(margin / 2.0);
    }
  }

  /** Along an axis of the resized image: the output's extent, and the part that is not padding. */
  private record Window(Range whole, Range visible) {
    long before() {
      return visible.start() - whole.start();
    }

    long after() {
      return whole.end() - visible.end();
    }
  }

  public int channels() {
    return means.size();
  }

  /** Maps uint8 (channels, height, width) to float32 of the model's size. */
  public NDArray apply(NDArray image) {
    long[] resized = sizing.of(image.size(1), image.size(2));
    Window rows = window(resized[0], true);
    Window columns = window(resized[1], false);
    if ((double) rows.whole.size() * columns.whole.size() > MAX_PIXELS) {
      throw new CortadoException(
          "the model's preprocessing takes an image of %d x %d to %d x %d, over the limit of %d pixels; crop or shrink it first"
              .formatted(
                  image.size(1),
                  image.size(2),
                  rows.whole.size(),
                  columns.whole.size(),
                  MAX_PIXELS));
    }
    try (Scope scope = Scope.open()) {
      var resize =
          new AntialiasedResize(Resize.to(resized), filter, List.of(rows.visible, columns.visible));
      NDArray visible = resize.apply(image.unsqueeze(0)).squeeze(0);
      Padding black =
          Padding.of(1, rows.before(), rows.after()).and(2, columns.before(), columns.after());
      NDArray scaled = visible.pad(black).to(DType.FLOAT64).mul(scale).to(DType.FLOAT32);
      return scope.keep(scaled.sub(planes(means, image)).div(planes(deviations, image)));
    }
  }

  private Window window(long size, boolean vertical) {
    Range whole = new Range(0, size);
    Range visible = whole;
    for (Crop crop : crops) {
      int cropped = vertical ? crop.height : crop.width;
      long start = whole.start() + crop.start(whole.size(), cropped);
      whole = new Range(start, start + cropped);
      visible = new Range(Math.max(visible.start(), start), Math.min(visible.end(), whole.end()));
    }
    return new Window(whole, visible);
  }

  private static NDArray planes(List<Double> values, NDArray like) {
    double[] numbers = values.stream().mapToDouble(Double::doubleValue).toArray();
    return NDArray.of(numbers, numbers.length, 1, 1).to(DType.FLOAT32).to(like.device());
  }
}
