package dev.cortado.ops.internal.sampling;

import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.CortadoException;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Factories;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.op.Precision;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Grid sampling and the affine grid, from Jaderberg et al., Spatial Transformer Networks, 2015. */
public final class GridOperators {
  public enum Mode {
    LINEAR,
    NEAREST,
    CUBIC
  }

  /** What lies outside the image. */
  public enum Outside {
    ZEROS,
    BORDER,
    REFLECTION
  }

  public record Sampling(Mode mode, Outside outside, boolean alignCorners) {}

  public record Affine(List<Long> sizes, boolean alignCorners) {}

  /** A point has up to 4 taps on each axis, and reads every combination of them. */
  private static final int MAX_AXES = 5;

  public static final Operator<Sampling> GRID_SAMPLE =
      Operator.<Sampling>named("grid_sample", "x, grid -> y", Precision.FULL)
          .summary(
              "`Grids.gridSample(x, grid, options)`: an image's values at the points of a grid")
          .composite((sampling, in) -> sample(in[0], in[1], sampling))
          .upcastInputs()
          .samples(
              s ->
                  s.add(linear(Outside.ZEROS), s.normal(2, 3, 4, 5), s.normal(2, 3, 6, 2))
                      .add(
                          new Sampling(Mode.NEAREST, Outside.BORDER, true),
                          s.normal(2, 3, 4, 5),
                          s.normal(2, 1, 6, 2))
                      .add(
                          new Sampling(Mode.CUBIC, Outside.REFLECTION, true),
                          s.normal(1, 2, 3, 2),
                          s.normal(1, 2, 2, 2))
                      .add(linear(Outside.BORDER), s.normal(1, 2, 2, 3, 2), s.normal(1, 2, 1, 4, 3))
                      .add(linear(Outside.REFLECTION), s.normal(0, 2, 3), s.normal(0, 4, 1)))
          .largeSamples(
              s ->
                  s.add(
                      linear(Outside.ZEROS),
                      s.normal(8, 64, 56, 56),
                      s.between(-1, 1, 8, 56, 56, 2)))
          .build();

  public static final Operator<Affine> AFFINE_GRID =
      Operator.<Affine>named("affine_grid", "theta -> grid", Precision.FULL)
          .summary(
              "`Grids.affineGrid(theta, shape, alignCorners)`: the grid of an affine transform")
          .composite((affine, in) -> affine(in[0], affine))
          .upcastInputs()
          .samples(
              s ->
                  s.add(new Affine(List.of(4L, 5L), false), s.normal(6, 2, 3))
                      .add(new Affine(List.of(2L, 1L, 3L), true), s.normal(2, 3, 4))
                      .add(new Affine(List.of(2L, 2L), true), s.normal(0, 2, 3)))
          .largeSamples(s -> s.add(new Affine(List.of(224L, 224L), false), s.normal(8, 2, 3)))
          .build();

  private GridOperators() {}

  private static Sampling linear(Outside outside) {
    return new Sampling(Mode.LINEAR, outside, false);
  }

  private static NDArray sample(NDArray x, NDArray grid, Sampling sampling) {
    OperatorChecks.isFloat("the input", x);
    OperatorChecks.isFloat("the grid", grid);
    int axes = x.rank() - 2;
    if (axes < 1 || axes > MAX_AXES || Shapes.part(x.shape(), 2, x.rank()).size() == 0) {
      throw new CortadoException(
          "the input has shape %s; expected (N, C) and then 1 to %d spatial axes, none of those empty"
              .formatted(x.shape(), MAX_AXES));
    }
    if (grid.rank() != x.rank() || grid.size(0) != x.size(0) || grid.size(-1) != axes) {
      throw new CortadoException(
          "the grid has shape %s; expected (%d, sizes..., %d), with the rank of the input %s"
              .formatted(grid.shape(), x.size(0), axes, x.shape()));
    }
    List<Taps> taps = new ArrayList<>();
    for (int axis = 0; axis < axes; axis++) {
      // A point's coordinates are listed from the innermost axis.
      taps.add(taps(grid.select(-1, axes - 1 - axis), x.size(2 + axis), sampling));
    }
    return Taps.sample(x, taps).moveAxis(-1, 1);
  }

  private static Taps taps(NDArray coordinates, long size, Sampling sampling) {
    NDArray positions =
        sampling.alignCorners
            ? coordinates.add(1.0).mul(0.5).mul(size - 1)
            : coordinates.add(1.0).mul(size).sub(1.0).mul(0.5);
    // As in PyTorch, the cubic filter has each of its taps moved inside, and not its center.
    Taps taps =
        switch (sampling.mode) {
          case LINEAR -> Taps.linear(movedInside(positions, size, sampling));
          case NEAREST -> Taps.nearest(movedInside(positions, size, sampling));
          case CUBIC -> {
            Taps cubic = Taps.cubic(positions, -0.75);
            NDArray places = movedInside(cubic.indices().to(FLOAT64), size, sampling);
            yield new Taps(places.to(INT64), cubic.weights());
          }
        };
    return sampling.outside == Outside.ZEROS ? taps.inside(size) : taps.clamped(size);
  }

  private static NDArray movedInside(NDArray positions, long size, Sampling sampling) {
    if (sampling.outside == Outside.ZEROS) {
      return positions;
    }
    NDArray moved = positions;
    if (sampling.outside == Outside.REFLECTION) {
      double margin = sampling.alignCorners ? 0 : 0.5;
      long period = Math.max(1, 2 * (sampling.alignCorners ? size - 1 : size));
      NDArray phase = positions.add(margin).abs().fmod(period);
      moved = phase.minimum(phase.rsub(period)).sub(margin);
    }
    // Unlike clip, this gives no gradient on the border itself.
    return NDArray.where(
        moved.gt(0).and(moved.lt(size - 1)), moved, moved.detach().clip(0, size - 1));
  }

  private static NDArray affine(NDArray theta, Affine affine) {
    OperatorChecks.isFloat("theta", theta);
    int axes = affine.sizes.size();
    if (theta.rank() != 3 || theta.size(1) != axes || theta.size(2) != axes + 1) {
      throw new CortadoException(
          "theta has shape %s; expected (N, %d, %d) for %d spatial axes"
              .formatted(theta.shape(), axes, axes + 1, axes));
    }
    NDArray matrices = theta;
    for (int axis = 0; axis < axes; axis++) {
      matrices = matrices.unsqueeze(1);
    }
    NDArray grid = matrices.select(-1, axes);
    for (int axis = 0; axis < axes; axis++) {
      long size = affine.sizes.get(axis);
      NDArray steps = Factories.arange(size, theta.device()).mul(2).sub(size - 1).to(FLOAT64);
      NDArray line = steps.div(affine.alignCorners ? Math.max(1, size - 1) : size);
      NDArray coordinates =
          line.to(theta.dtype()).reshape(Shapes.line(grid.shape(), 1 + axis, size));
      grid = grid.add(coordinates.mul(matrices.select(-1, axes - 1 - axis)));
    }
    return grid;
  }

  /** Returns the grid for a result of shape (N, C, spatial...), which has 2 or 3 spatial axes. */
  public static NDArray affine(NDArray theta, Shape shape, boolean alignCorners) {
    if (shape.rank() < 4
        || shape.rank() > 5
        || theta.rank() == 0
        || theta.size(0) != shape.size(0)) {
      throw new CortadoException(
          "affine_grid: the shape is %s; expected (N, C, H, W) or (N, C, D, H, W), with the N of theta %s"
              .formatted(shape, theta.shape()));
    }
    List<Long> sizes = Arrays.stream(shape.toArray()).skip(2).boxed().toList();
    return AFFINE_GRID.apply(new Affine(sizes, alignCorners), theta);
  }
}
