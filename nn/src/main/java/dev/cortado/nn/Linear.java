package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.check.Arguments;
import dev.cortado.ops.Functional;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Computes {@code x * transpose(weight) + bias}, with "weight" of shape (outputs, inputs) and
 * "bias" of shape (outputs). Both start uniform in ±1 / sqrt(inputs). The output of an {@linkplain
 * #setAdapter adapter} is added.
 */
public final class Linear extends UnaryLayer {
  private static final String ADAPTER = "adapter";

  private final Parameter weight;
  private final @Nullable Parameter bias;

  /** Owns the guard on the adapter, since the layer itself owns the one on being frozen. */
  private final Object adapterGuard = new Object();

  private volatile @Nullable UnaryLayer adapter;

  /** Creates a float32 layer with a bias. */
  public Linear(long inputSize, long outputSize) {
    this(inputSize, outputSize, true);
  }

  /** Creates a float32 layer with or without a bias. */
  public Linear(long inputSize, long outputSize, boolean bias) {
    Arguments.atLeast("Linear", "inputSize", inputSize, 1);
    Arguments.atLeast("Linear", "outputSize", outputSize, 1);
    this(
        DefaultInit.uniform(inputSize, outputSize, inputSize),
        bias ? DefaultInit.uniform(inputSize, outputSize) : null);
  }

  /** Creates a layer on given parameters, such as the weight of an {@link Embedding}. */
  public Linear(Parameter weight, @Nullable Parameter bias) {
    Arguments.notNull("Linear", "weight", weight);
    Shape shape = weight.data().shape();
    Arguments.require(shape.rank() == 2, "Linear", "weight's shape", shape, "(outputs, inputs)");
    if (bias != null) {
      Shape actual = bias.data().shape();
      Shape expected = Shape.of(shape.size(0));
      Arguments.require(
          actual.equals(expected), "Linear", "bias's shape", actual, expected.toString());
    }
    this.weight = parameter("weight", weight);
    this.bias = bias == null ? null : parameter("bias", bias);
  }

  /** Maps {@code x} of shape (..., inputs) to (..., outputs). */
  @Override
  public NDArray forward(NDArray x) {
    UnaryLayer added = adapter();
    if (added == null) {
      return project(x);
    }
    return Scopes.keeping(
        () -> {
          NDArray y = project(x);
          NDArray change = added.forward(x);
          if (!change.shape().equals(y.shape())) {
            throw Arguments.invalid(
                label(), "the adapter's output", change.shape(), y.shape().toString());
          }
          return y.add(change.to(y.dtype()));
        });
  }

  private NDArray project(NDArray x) {
    return apply(x, weight.data(), bias == null ? null : bias.data());
  }

  static NDArray apply(NDArray x, NDArray weight, @Nullable NDArray bias) {
    return bias == null ? Functional.linear(x, weight) : Functional.linear(x, weight, bias);
  }

  /** Returns the weight, of shape (outputs, inputs). */
  public Parameter weight() {
    return weight;
  }

  /** Returns the bias, of shape (outputs), or null if the layer has none. */
  public @Nullable Parameter bias() {
    return bias;
  }

  /**
   * Sets the child "adapter", which gets this layer's input and whose output is added to this
   * layer's; null removes it. It stays trainable even if this layer is frozen. Compiled graphs are
   * captured again, but an optimizer that exists already does not learn of its parameters.
   */
  public void setAdapter(@Nullable UnaryLayer adapter) {
    Tracer.refuse("setAdapter()", "call it before the compiled function");
    replaceChild(ADAPTER, adapter);
    this.adapter = adapter;
  }

  /** Returns the adapter, or null if the layer has none. */
  public @Nullable UnaryLayer adapter() {
    UnaryLayer current = adapter;
    Tracer tracer = Tracer.current();
    if (tracer != null) {
      tracer.dependsOn(
          adapterGuard, "a layer's adapter was changed", () -> Objects.equals(adapter, current));
    }
    return current;
  }
}
