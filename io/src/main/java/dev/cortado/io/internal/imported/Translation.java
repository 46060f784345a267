package dev.cortado.io.internal.imported;

import dev.cortado.NDArray;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * A node translated into array operations. The body runs in a scope of its own, and the run takes
 * its own reference to each result.
 *
 * @param body returns for each output an array, a {@link HostValue}, a list of arrays or an {@link
 *     ArraySequence}, or the empty {@code Optional}
 * @param pure whether the same inputs always give the same outputs, so that it may run on the host
 */
public record Translation(
    List<InputRole> inputs, int outputs, Function<NodeCall, ? extends List<?>> body, boolean pure) {

  public Translation(
      List<InputRole> inputs, int outputs, Function<NodeCall, ? extends List<?>> body) {
    this(inputs, outputs, body, false);
  }

  public static Translation unary(UnaryOperator<NDArray> body) {
    return of(1, call -> body.apply(call.input(0)));
  }

  public static Translation of(int inputs, Function<NodeCall, NDArray> body) {
    return of(data(inputs), body);
  }

  public static Translation of(List<InputRole> inputs, Function<NodeCall, NDArray> body) {
    return new Translation(inputs, 1, call -> List.of(body.apply(call)));
  }

  /** Returns the translation of an operator that takes one array and then some weights. */
  public static Translation weighted(int weights, Function<NodeCall, NDArray> body) {
    List<InputRole> roles = new ArrayList<>(data(1));
    roles.addAll(Collections.nCopies(weights, InputRole.WEIGHT));
    return of(roles, body);
  }

  public static List<InputRole> data(int count) {
    return Collections.nCopies(count, InputRole.DATA);
  }
}
