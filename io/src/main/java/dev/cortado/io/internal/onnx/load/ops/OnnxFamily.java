package dev.cortado.io.internal.onnx.load.ops;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.internal.ir.Types;
import dev.cortado.io.internal.imported.InputRole;
import dev.cortado.io.internal.imported.NodeCall;
import dev.cortado.io.internal.imported.Translation;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * The base of the operator classes, whose constructors list their operators.
 *
 * <p>An operator's inputs are names separated by spaces. The suffix "?" marks one that may be
 * omitted, and "..." one that repeats. The prefix "#" marks one whose values are read on the host,
 * and "!" an array that is never trained.
 */
abstract class OnnxFamily {
  /** The most outputs of an operator that has any number. */
  static final int ANY = Integer.MAX_VALUE;

  private static final List<String> SIZED_BY_VALUES =
      List.of("Compress", "NonMaxSuppression", "NonZero", "Unique");

  interface Body extends Function<NodeCall, NDArray> {}

  /** Returns the outputs in order. It may stop after the last one that the node has. */
  interface MultiBody extends Function<NodeCall, List<?>> {}

  /** An operator's meaning from one version until the next definition of its name. */
  record Definition(
      String family, String name, int since, Function<OnnxAttributes, Translation> translator) {}

  final List<Definition> definitions = new ArrayList<>();
  private String family = "";

  void startFamily(String title) {
    family = title;
  }

  /** Adds an operator of one input and no attributes. */
  void unary(String name, int since, UnaryOperator<NDArray> f) {
    add(name, since, "x", _ -> c -> f.apply(c.input(0)));
  }

  /** Adds an operator of two inputs and no attributes. */
  void binary(String name, int since, BinaryOperator<NDArray> f) {
    add(name, since, "a b", _ -> c -> f.apply(c.input(0), c.input(1)));
  }

  /** Adds an operator of one output. */
  void add(String name, int since, String inputs, Function<OnnxAttributes, Body> translator) {
    addMulti(name, since, inputs, 1, translator.andThen(body -> c -> List.of(body.apply(c))));
  }

  void addMulti(
      String name,
      int since,
      String inputs,
      int mostOutputs,
      Function<OnnxAttributes, MultiBody> translator) {
    define(name, since, inputs, mostOutputs, true, translator);
  }

  /**
   * Adds an operator whose outputs can differ between calls, or that calls a subgraph. It is never
   * folded.
   */
  void addRandom(
      String name,
      int since,
      String inputs,
      int mostOutputs,
      Function<OnnxAttributes, MultiBody> translator) {
    define(name, since, inputs, mostOutputs, false, translator);
  }

  private void define(
      String name,
      int since,
      String inputs,
      int mostOutputs,
      boolean pure,
      Function<OnnxAttributes, MultiBody> translator) {
    Function<OnnxAttributes, Translation> checked =
        a -> {
          List<InputRole> roles = roles(inputs, a);
          if (a.outputCount() > mostOutputs) {
            throw new CortadoException(
                "it has %d outputs; expected at most %d".formatted(a.outputCount(), mostOutputs));
          }
          MultiBody body = translator.apply(a);
          MultiBody declared =
              c -> {
                c.dependOnValues();
                return body.apply(c);
              };
          return new Translation(
              roles, a.outputCount(), SIZED_BY_VALUES.contains(name) ? declared : body, pure);
        };
    definitions.add(new Definition(family, name, since, checked));
  }

  /** Returns 16-bit floats as float32. */
  static NDArray widen(NDArray x) {
    return x.to(Types.computed(x.dtype()));
  }

  /** Keeps a finite constant finite in a converted model, since a mask may be multiplied by 0. */
  static double fitted(double constant, DType type) {
    return Double.isFinite(constant)
        ? Math.clamp(constant, -type.maxValue(), type.maxValue())
        : constant;
  }

  /** Checks a node's inputs against the operator's, and returns their roles. */
  private static List<InputRole> roles(String inputs, OnnxAttributes a) {
    List<String> names = inputs.isEmpty() ? List.of() : List.of(inputs.split(" ", -1));
    if (a.inputCount() > names.size() && !inputs.contains("...")) {
      throw new CortadoException(
          "it has %d inputs; expected at most %d".formatted(a.inputCount(), names.size()));
    }
    List<InputRole> roles = new ArrayList<>();
    for (int i = 0; i < Math.max(names.size(), a.inputCount()); i++) {
      String name = names.get(Math.min(i, names.size() - 1));
      if (!a.hasInput(i) && (!name.contains("?") || (name.contains("...") && i < a.inputCount()))) {
        throw new CortadoException(
            "input %d (%s) is missing".formatted(i, name.replaceAll("\\W", "")));
      }
      if (i < a.inputCount()) {
        roles.add(
            switch (name.charAt(0)) {
              case '#' -> InputRole.HOST;
              case '!' -> InputRole.FIXED;
              default -> InputRole.DATA;
            });
      }
    }
    a.node().captures().forEach(_ -> roles.add(InputRole.DATA));
    return roles;
  }
}
