package dev.cortado.ops.internal.attention;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Transfers;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.OperatorChecks;
import dev.cortado.internal.op.Precision;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/** Rotary positions, as a composite. */
public final class RotaryOperator {
  public record Settings(List<Double> frequencies, boolean interleaved) {}

  public static final Operator<Settings> ROTARY =
      Operator.<Settings>named("rotary", "x, positions -> y", Precision.FOLLOW)
          .summary("`rotary.apply(x, positions)`: rotates pairs of features by their positions")
          .composite((settings, in) -> rotate(settings, in[0], in[1]))
          .samples(
              s ->
                  s.add(
                          new Settings(List.of(1.0, 0.1), false),
                          s.normal(2, 3, 5, 4),
                          s.indices(99, 5))
                      .add(
                          new Settings(List.of(1.0, 0.5, 0.1), true),
                          s.normal(2, 1, 3, 6),
                          s.indices(99, 2, 3))
                      .add(
                          new Settings(List.of(1.0), false), s.normal(2, 2, 0, 2), s.indices(9, 0)))
          .largeSamples(
              s ->
                  s.add(
                      new Settings(Collections.nCopies(32, 0.5), false),
                      s.normal(8, 8, 256, 64),
                      s.indices(256, 256)))
          .build();

  private RotaryOperator() {}

  private static NDArray rotate(Settings settings, NDArray x, NDArray positions) {
    long pairs = settings.frequencies.size();
    check(x, positions, 2 * pairs);
    DType type = Types.computed(x.dtype());
    NDArray angles = angles(settings, positions);
    NDArray cos = angles.cos().to(type);
    NDArray sin = angles.sin().to(type);
    int axis = settings.interleaved ? -1 : -2;
    NDArray wide = x.to(type);
    NDArray split =
        settings.interleaved ? wide.unflatten(-1, pairs, 2) : wide.unflatten(-1, 2, pairs);
    List<NDArray> parts = split.unbind(axis);
    NDArray first = parts.get(0).mul(cos).sub(parts.get(1).mul(sin));
    NDArray second = parts.get(1).mul(cos).add(parts.get(0).mul(sin));
    return NDArray.stack(List.of(first, second), axis).flatten(-2).to(x.dtype());
  }

  private static void check(NDArray x, NDArray positions, long size) {
    OperatorChecks.isFloat("the input", x);
    OperatorChecks.isIndex("the positions", positions);
    if (x.rank() != 4 || x.size(3) != size) {
      throw new CortadoException(
          "the shape of the input is %s; expected (N, heads, L, %d), with two features for each frequency"
              .formatted(x.shape(), size));
    }
    boolean batched =
        positions.rank() == 2 && (positions.size(0) == 1 || positions.size(0) == x.size(0));
    if ((positions.rank() != 1 && !batched) || positions.size(-1) != x.size(2)) {
      throw new CortadoException(
          "the shape of the positions is %s; expected %s or %s"
              .formatted(positions.shape(), Shape.of(x.size(2)), Shape.of(x.size(0), x.size(2))));
    }
  }

  /** Works in float64, since a float32 angle is off by 0.001 after 10,000 steps. */
  private static NDArray angles(Settings settings, NDArray positions) {
    double[] given = new double[settings.frequencies.size()];
    Arrays.setAll(given, settings.frequencies::get);
    NDArray frequencies =
        Transfers.upload(
            MemorySegment.ofArray(given),
            Shape.of(given.length),
            DType.FLOAT64,
            positions.device());
    return positions.to(DType.FLOAT64).unsqueeze(-1).mul(frequencies).unsqueeze(-3);
  }
}
