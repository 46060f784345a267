package dev.cortado.ops.internal.spatial;

import static dev.cortado.DType.FLOAT32;
import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Precision;
import dev.cortado.ops.internal.sampling.Taps;

/** Resampling, one spatial axis at a time. */
public final class UpsampleOperators {
  public record Linear(Resize resize, boolean alignCorners) {}

  public record Cubic(Resize resize, boolean alignCorners) {}

  private interface AxisResampler {
    NDArray apply(NDArray x, int axis, long size, double spacing);
  }

  /** Up to here, float32 holds every integer. */
  private static final long EXACT_IN_FLOAT32 = 1 << 24;

  private static final long FEW_CHANNELS = 16;

  public static final Operator<Resize> NEAREST =
      Operator.<Resize>named("upsample_nearest", "x -> y", Precision.FOLLOW)
          .summary("`Upsampling.nearest(x, target)`: a new size, by repeating or dropping values")
          .composite((resize, in) -> resample(in[0], resize, UpsampleOperators::nearest))
          .upcastInputs()
          .samples(
              s ->
                  s.add(Resize.by(2), s.normal(2, 17, 2, 3))
                      .add(Resize.to(7), s.normal(2, 2, 3))
                      .add(Resize.to(1, 3, 5), s.normal(1, 2, 2, 3, 2))
                      .add(Resize.by(1), s.normal(1, 2, 3))
                      .add(Resize.by(2), s.normal(0, 2, 3)))
          .largeSamples(s -> s.add(Resize.by(2), s.normal(8, 64, 28, 28)))
          .build();

  public static final Operator<Linear> LINEAR =
      Operator.<Linear>named("upsample_linear", "x -> y", Precision.FOLLOW)
          .summary(
              "`Upsampling.linear(x, target, alignCorners)`: a new size, by linear, bilinear or"
                  + " trilinear interpolation")
          .composite((linear, in) -> linear(in[0], linear))
          .upcastInputs()
          .samples(
              s ->
                  s.add(new Linear(Resize.by(2), false), s.normal(2, 17, 2, 3))
                      .add(new Linear(Resize.by(2.4), false), s.normal(2, 2, 3))
                      .add(new Linear(Resize.to(1, 3, 5), true), s.normal(1, 2, 2, 3, 2))
                      .add(new Linear(Resize.by(2), true), s.normal(0, 2, 3)))
          .largeSamples(s -> s.add(new Linear(Resize.by(2), false), s.normal(8, 64, 28, 28)))
          .build();

  public static final Operator<Resize> NEAREST_EXACT =
      Operator.<Resize>named("upsample_nearest_exact", "x -> y", Precision.FOLLOW)
          .summary(
              "`Upsampling.nearestExact(x, target)`: a new size, from the values at the new centers")
          .composite((resize, in) -> resample(in[0], resize, UpsampleOperators::nearestExact))
          .upcastInputs()
          .samples(
              s ->
                  s.add(Resize.by(1.5), s.normal(2, 17, 4, 3))
                      .add(Resize.to(4), s.normal(2, 2, 7))
                      .add(Resize.by(2), s.normal(0, 2, 3)))
          .largeSamples(s -> s.add(Resize.by(2), s.normal(8, 64, 28, 28)))
          .build();

  public static final Operator<Cubic> CUBIC =
      Operator.<Cubic>named("upsample_cubic", "x -> y", Precision.FOLLOW)
          .summary(
              "`Upsampling.cubic(x, target, alignCorners)`: a new size, by cubic interpolation")
          .composite((cubic, in) -> cubic(in[0], cubic))
          .upcastInputs()
          .samples(
              s ->
                  s.add(new Cubic(Resize.by(2), false), s.normal(2, 17, 4, 3))
                      .add(new Cubic(Resize.to(3, 7), true), s.normal(2, 2, 5, 4))
                      .add(new Cubic(Resize.by(0.7), false), s.normal(1, 2, 9))
                      .add(new Cubic(Resize.by(2), true), s.normal(0, 2, 3)))
          .largeSamples(s -> s.add(new Cubic(Resize.by(2), false), s.normal(8, 64, 28, 28)))
          .build();

  public static final Operator<AntialiasedResize> ANTIALIASED =
      Operator.<AntialiasedResize>named("upsample_antialiased", "x -> y", Precision.FOLLOW)
          .summary(
              "`Upsampling.antialiasedLinear(x, target)`, `antialiasedCubic`: a new size, as Pillow"
                  + " resizes an image")
          .composite((resize, in) -> resize.apply(in[0]))
          .upcastInputs()
          .samples(
              s ->
                  s.add(cubic(Resize.to(3, 7)), s.normal(2, 2, 8, 3))
                      .add(
                          new AntialiasedResize(Resize.by(0.4), ResizeFilter.LINEAR),
                          s.normal(2, 2, 9))
                      .add(cubic(Resize.to(1, 3, 5)), s.normal(1, 2, 2, 3, 2))
                      .add(cubic(Resize.by(1)), s.normal(1, 2, 3))
                      .add(cubic(Resize.by(2)), s.normal(0, 2, 3)))
          .largeSamples(s -> s.add(cubic(Resize.to(224)), s.normal(1, 3, 480, 640)))
          .build();

  private UpsampleOperators() {}

  private static AntialiasedResize cubic(Resize resize) {
    return new AntialiasedResize(resize, ResizeFilter.CUBIC);
  }

  /** With the channels last, every look-up moves whole rows, and the result suits a convolution. */
  private static NDArray resample(NDArray x, Resize resize, AxisResampler resampler) {
    int axes = SpatialArrays.spatialAxes(x);
    NDArray y = SpatialArrays.channelsLast(x);
    Shape unchanged = y.shape();
    for (int i = axes - 1; i >= 0; i--) {
      long before = y.size(1 + i);
      long after = resize.size(i, axes, before);
      if (after == before) {
        continue;
      }
      if (y.size() == 0 && before > 0) {
        y = y.reshape(Shapes.withSize(y.shape(), 1 + i, after));
        continue;
      }
      double spacing = resize.spacing(i, axes, before);
      // With few channels the rows are short, so this axis is moved outermost.
      y =
          x.size(1) < FEW_CHANNELS
              ? resampler
                  .apply(y.transpose(1, 1 + i).contiguous(), 1, after, spacing)
                  .transpose(1, 1 + i)
              : resampler.apply(y, 1 + i, after, spacing);
    }
    // Even if no size changes, the result is a new array and not a view.
    return SpatialArrays.channelsFirst(y.shape().equals(unchanged) ? y.copy() : y.contiguous());
  }

  private static NDArray nearest(NDArray x, int axis, long size, double spacing) {
    return nearest(x, axis, size, size == 2 * x.size(axis) ? 0.5 : spacing, 0);
  }

  private static NDArray nearestExact(NDArray x, int axis, long size, double spacing) {
    return nearest(x, axis, size, spacing, 0.5);
  }

  /** Finds the positions in float32 as PyTorch does, which decides those near a boundary. */
  private static NDArray nearest(NDArray x, int axis, long size, double spacing, double offset) {
    NDArray positions =
        Factories.arange(size, x.device())
            .to(Math.max(size, x.size(axis)) <= EXACT_IN_FLOAT32 ? FLOAT32 : FLOAT64)
            .add(offset)
            .mul(spacing);
    return x.take(axis, positions.to(INT64).minimum(x.size(axis) - 1));
  }

  private static NDArray cubic(NDArray images, Cubic cubic) {
    SpatialArrays.spatialAxesOfFloats(images);
    return resample(
        images,
        cubic.resize,
        (x, axis, size, spacing) ->
            Taps.cubic(positions(x, axis, size, spacing, cubic.alignCorners), -0.75)
                .clamped(x.size(axis))
                .resample(x, axis));
  }

  private static NDArray positions(
      NDArray x, int axis, long size, double spacing, boolean alignCorners) {
    NDArray places = Factories.arange(size, x.device()).to(FLOAT64);
    return alignCorners
        ? places.mul(x.size(axis) - 1).div(Math.max(1, size - 1))
        : places.add(0.5).mul(spacing).sub(0.5);
  }

  private static NDArray linear(NDArray images, Linear linear) {
    SpatialArrays.spatialAxesOfFloats(images);
    return resample(
        images,
        linear.resize,
        (x, axis, size, spacing) -> {
          long last = x.size(axis) - 1;
          NDArray positions = positions(x, axis, size, spacing, linear.alignCorners).clip(0, last);
          NDArray below = positions.to(INT64);
          NDArray share = positions.sub(below).to(x.dtype());
          for (int later = axis + 1; later < x.rank(); later++) {
            share = share.unsqueeze(-1);
          }
          return x.take(axis, below)
              .mul(share.neg().add(1))
              .add(x.take(axis, below.add(1).minimum(last)).mul(share));
        });
  }
}
