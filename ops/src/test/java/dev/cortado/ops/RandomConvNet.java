package dev.cortado.ops;

import dev.cortado.NDArray;
import dev.cortado.ops.Convolutions.Options;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** A few convolutions of any geometry, each followed by elementwise work. */
final class RandomConvNet extends RandomProgram {
  private final long[] sizes = {
    oneOf(1, 1, 2, 3), oneOf(1, 3, 16, 17, 32), oneOf(1, 5, 14, 30, 61), oneOf(1, 4, 13, 20)
  };

  RandomConvNet(long seed) {
    super(seed);
  }

  @Override
  List<NDArray> inputs(SplittableRandom values, int call) {
    NDArray x = uniform(values, 1, sizes);
    if (call == 3) {
      double odd = values.nextBoolean() ? Double.NaN : Double.POSITIVE_INFINITY;
      x.get(0, 0, values.nextLong(sizes[2]), values.nextLong(sizes[3])).fill(odd);
    }
    return List.of(x, uniform(values, 1, 1));
  }

  @Override
  List<NDArray> forward(List<NDArray> inputs) {
    List<NDArray> earlier = new ArrayList<>(List.of(inputs.getFirst()));
    for (int layers = 1 + choose(4); layers > 0; layers--) {
      NDArray y = convolve(earlier.getLast());
      for (int steps = choose(3); steps > 0; steps--) {
        earlier.add(y);
        NDArray other = earlier.get(choose(earlier.size()));
        y = step(y, other.shape().equals(y.shape()) ? other : y, inputs.get(1));
      }
      earlier.add(y);
    }
    NDArray result = earlier.getLast();
    return choose(4) > 0 ? List.of(result) : List.of(result, earlier.get(choose(earlier.size())));
  }

  private NDArray convolve(NDArray x) {
    long channels = x.shape().size(1);
    long groups = oneOf(1L, 1L, channels, channels, channels % 2 == 0 ? 2L : 1L);
    long outputs = groups * (groups > 2 ? oneOf(1, 1, 1, 2) : oneOf(1, 5, 16, 16, 24, 48));
    long[] taps = oneOf(new long[] {1, 1}, new long[] {3, 3}, new long[] {3, 3}, new long[] {5, 2});
    long[] dilation = {oneOf(1, 1, 1, 2), oneOf(1, 1, 1, 3)};
    long[] padding = new long[2];
    for (int axis = 0; axis < 2; axis++) {
      long missing = (taps[axis] - 1) * dilation[axis] + 1 - x.shape().size(2 + axis);
      padding[axis] =
          Math.max(Math.ceilDiv(missing, 2), oneOf(0L, taps[axis] / 2, taps[axis] / 2, 3L));
    }
    Options options =
        Options.defaults()
            .groups(groups)
            .stride(oneOf(1, 1, 1, 2, 3), oneOf(1, 1, 1, 2))
            .dilation(dilation)
            .padding(padding);
    NDArray weight = weight(outputs, channels / groups, taps[0], taps[1]);
    return Convolutions.conv(x, weight, choose(2) == 0 ? null : weight(outputs), options);
  }

  private NDArray step(NDArray y, NDArray other, NDArray given) {
    long channels = y.shape().size(1);
    return switch (choose(14)) {
      case 0, 1, 2 -> {
        NDArray mean = weight(channels).detach();
        NDArray variance = weight(channels).detach().abs();
        yield Norms.batchNorm(y, mean, variance, weight(channels), weight(channels), 0, 0.1);
      }
      case 3 -> y.relu();
      case 4 -> y.clip(0, 0.5);
      case 5 -> y.add(other);
      case 6 -> y.mul(y.tanh());
      case 7 -> y.mul(weight(channels, 1, 1).mul(given).exp());
      case 8 -> y.mul(Rng.uniform(channels, 1, 1).to(type));
      case 9 -> y.mul(Rng.uniform(y.shape().toArray()).to(type));
      case 10 -> y.add(weight(y.shape().size(2), 1));
      case 11 -> y.sub(y.mean(oneOf(0, 0, 1)).mean());
      case 12 -> training ? y.mul(other) : y.addInPlace(given);
      default -> {
        NDArray scale = weight(channels, 1, 1).detach();
        NDArray scaled = y.mul(scale.exp());
        yield training ? scaled : scaled.add(scale.mulInPlace(0.75));
      }
    };
  }
}
