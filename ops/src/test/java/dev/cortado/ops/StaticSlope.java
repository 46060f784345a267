package dev.cortado.ops;

import dev.cortado.NDArray;
import java.util.List;

/** An operator that passes a number to its rule in a static field, which taints its whole file. */
final class StaticSlope {
  private static double slope;

  static final CustomOperator<Void> SQUARE =
      CustomOperator.builder("square", "x -> y")
          .forward(
              call -> {
                slope = 2 * call.input(0).item();
                return call.input(0).pow(2);
              })
          .gradient((call, _) -> call.outputGradient(0).mul(slope))
          .sample(() -> List.of(NDArray.ones(1)))
          .build();

  private StaticSlope() {}
}
