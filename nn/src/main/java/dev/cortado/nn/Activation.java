package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Activations;
import java.util.function.UnaryOperator;

/** A function without parameters, as a layer. See {@link Activations} for the formulas. */
public final class Activation extends UnaryLayer {
  private final String name;
  private final UnaryOperator<NDArray> function;
  final boolean isBuiltIn;

  private Activation(String name, UnaryOperator<NDArray> function) {
    this(name, function, true);
  }

  private Activation(String name, UnaryOperator<NDArray> function, boolean isBuiltIn) {
    this.isBuiltIn = isBuiltIn;
    this.name = name;
    this.function = function;
  }

  /** Returns a layer of any function, such as {@code of("mish", Activations::mish)}. */
  public static Activation of(String name, UnaryOperator<NDArray> function) {
    Arguments.notNull("Activation.of", "name", name);
    Arguments.notNull("Activation.of", "function", function);
    return new Activation(name, function, false);
  }

  /** Returns a ReLU layer. */
  public static Activation relu() {
    return new Activation("relu", NDArray::relu);
  }

  /** Returns a sigmoid layer. */
  public static Activation sigmoid() {
    return new Activation("sigmoid", NDArray::sigmoid);
  }

  /** Returns a tanh layer. */
  public static Activation tanh() {
    return new Activation("tanh", NDArray::tanh);
  }

  /** Returns a GELU layer. */
  public static Activation gelu() {
    return new Activation("gelu", Activations::gelu);
  }

  /** Returns a SiLU layer. */
  public static Activation silu() {
    return new Activation("silu", Activations::silu);
  }

  /** Returns a leaky ReLU layer with this slope for negative inputs. */
  public static Activation leakyRelu(double slope) {
    Arguments.finite("Activation", "slope", slope);
    return new Activation("leakyRelu", x -> Activations.leakyRelu(x, slope));
  }

  /** Applies the function. The built-in ones return a new array of the shape of {@code x}. */
  @Override
  public NDArray forward(NDArray x) {
    return function.apply(x);
  }

  @Override
  String kind() {
    return name;
  }

  /** Returns the function's name. */
  @Override
  public String toString() {
    return name;
  }
}
