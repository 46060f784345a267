package dev.cortado.nn;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.internal.check.Errors;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.ops.Convolutions;
import dev.cortado.ops.internal.spatial.ConvSettings;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A convolution or a transposed one, over as many spatial axes as its kernel has sizes. {@link
 * Convolutions} gives the output's shape.
 *
 * {@snippet :
 * Conv image = Conv.builder(3, 32, 3, 3).padding(1).build();               // PyTorch's Conv2d
 * Conv sound = Conv.builder(64, 32, 4).stride(2).transposed(true).build(); // ConvTranspose1d
 * }
 *
 * <p>"weight" has shape (outputs, inputs / groups, kernel...), or (inputs, outputs / groups,
 * kernel...) if transposed, and "bias" has shape (outputs). Both start uniform in ±1 / sqrt(n),
 * where n is the product of the weight's sizes but the first.
 */
public final class Conv extends UnaryLayer {
  private static final String NAME = "Conv";

  private final ConvSettings settings;
  private final boolean transposed;
  private final Parameter weight;
  private final @Nullable Parameter bias;

  private Conv(Builder builder, Parameter weight, @Nullable Parameter bias) {
    transposed = builder.transposed;
    settings = builder.checkedSettings();
    this.weight = parameter("weight", weight);
    this.bias = bias == null ? null : parameter("bias", bias);
  }

  /** Returns a builder for a float32 layer, given a kernel size for each of 1 to 3 axes. */
  public static Builder builder(long inputChannels, long outputChannels, long... kernel) {
    return new Builder(inputChannels, outputChannels, kernel);
  }

  /** Maps {@code x} of shape (N, inputs, spatial...) to (N, outputs, spatial...). */
  @Override
  public NDArray forward(NDArray x) {
    return settings.apply(transposed, x, weight.data(), bias == null ? null : bias.data());
  }

  /** Returns this convolution as a function that holds none of its parameters. */
  WeightNorm.WeightedFunction function() {
    ConvSettings options = settings;
    boolean isTransposed = transposed;
    return (x, w, b) -> options.apply(isTransposed, x, w, b);
  }

  /** Returns the weight. */
  public Parameter weight() {
    return weight;
  }

  /** Returns the bias, of shape (outputs), or null if the layer has none. */
  public @Nullable Parameter bias() {
    return bias;
  }

  /** The settings of a {@link Conv}, with the meanings of {@link Convolutions.Options}. */
  public static final class Builder {
    private final long inputChannels;
    private final long outputChannels;
    private final long[] kernel;
    private ConvSettings settings = ConvSettings.DEFAULTS;
    private boolean transposed;
    private boolean bias = true;

    private Builder(long inputChannels, long outputChannels, long[] kernel) {
      Arguments.notNull(NAME, "kernel", kernel);
      this.inputChannels = Arguments.atLeast(NAME, "inputChannels", inputChannels, 1);
      this.outputChannels = Arguments.atLeast(NAME, "outputChannels", outputChannels, 1);
      this.kernel = kernel.clone();
      if (kernel.length < 1 || kernel.length > 3 || Arrays.stream(kernel).anyMatch(k -> k < 1)) {
        throw Arguments.invalid(
            NAME, "kernel", Arrays.toString(kernel), "1 to 3 sizes, each at least 1");
      }
    }

    /** Sets the stride; 1 by default. */
    public Builder stride(long... stride) {
      settings = settings.withStride(stride);
      return this;
    }

    /** Sets the zero padding on both sides; 0 by default. */
    public Builder padding(long... padding) {
      settings = settings.withPadding(padding);
      return this;
    }

    /** Pads so that the output has the input's spatial sizes. */
    public Builder samePadding() {
      settings = settings.withSamePadding();
      return this;
    }

    /** Sets the spacing of the kernel's elements; 1 by default. */
    public Builder dilation(long... dilation) {
      settings = settings.withDilation(dilation);
      return this;
    }

    /** Sets the number of channel groups, each convolved separately; 1 by default. */
    public Builder groups(long groups) {
      settings = settings.withGroups(groups);
      return this;
    }

    /** Sets whether the convolution is transposed; false by default. */
    public Builder transposed(boolean transposed) {
      this.transposed = transposed;
      return this;
    }

    /** Sets the size added to the end of a transposed convolution's output; 0 by default. */
    public Builder outputPadding(long... outputPadding) {
      settings = settings.withOutputPadding(outputPadding);
      return this;
    }

    /** Sets whether the layer has a bias; true by default. */
    public Builder bias(boolean bias) {
      this.bias = bias;
      return this;
    }

    /** Creates the layer, initialized from the thread's generator. */
    public Conv build() {
      Shape shape = weightShape();
      long fan = shape.size() / shape.size(0);
      return new Conv(
          this,
          DefaultInit.uniform(fan, shape.toArray()),
          bias ? DefaultInit.uniform(fan, outputChannels) : null);
    }

    /**
     * Creates the layer on given parameters, such as pretrained ones, and draws no random numbers.
     * It has a bias if one is given.
     */
    public Conv build(Parameter weight, @Nullable Parameter bias) {
      checkShape("weight", Arguments.notNull(NAME, "weight", weight), weightShape());
      if (bias != null) {
        Arguments.require(this.bias, NAME, "bias", bias, "null, after bias(false)");
        checkShape("bias", bias, Shape.of(outputChannels));
      }
      return new Conv(this, weight, bias);
    }

    private static void checkShape(String name, Parameter parameter, Shape expected) {
      Shape actual = parameter.data().shape();
      Arguments.require(
          actual.equals(expected), NAME, name + "'s shape", actual, expected.toString());
    }

    private ConvSettings checkedSettings() {
      return Errors.naming(NAME, () -> settings.check(kernel.length, transposed));
    }

    private Shape weightShape() {
      long groups = checkedSettings().groups();
      boolean divides = inputChannels % groups == 0 && outputChannels % groups == 0;
      String expected =
          "a divisor of both " + inputChannels + " and " + outputChannels + " channels";
      Arguments.require(divides, NAME, "groups", groups, expected);
      long first = transposed ? inputChannels : outputChannels;
      long second = (transposed ? outputChannels : inputChannels) / groups;
      return Shape.of(Shapes.splice(kernel, 0, 0, first, second));
    }
  }
}
