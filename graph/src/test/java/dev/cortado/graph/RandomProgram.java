package dev.cortado.graph;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Shape;
import dev.cortado.internal.kernel.Shapes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;

/**
 * A seeded function of three arrays. Its choices follow from the seed and from shapes alone, so it
 * does the same each time that it runs.
 */
final class RandomProgram {
  private static final List<DType> FLOATS =
      List.of(DType.BFLOAT16, DType.FLOAT16, DType.FLOAT32, DType.FLOAT64);
  private static final long[] SIZES = {1, 2, 3, 4, 6, 17};

  private final SplittableRandom random;
  private final List<NDArray> values;
  private final List<DType> types;

  private RandomProgram(long seed, List<NDArray> inputs) {
    random = new SplittableRandom(seed);
    values = new ArrayList<>(inputs);
    types = typesOf(seed);
  }

  /** Returns the types that a program uses, the least precise first. */
  static List<DType> typesOf(long seed) {
    return FLOATS.subList((int) (seed % 4), 4);
  }

  /** Returns inputs whose forms follow from one seed, and whose values from another. */
  static List<NDArray> inputs(long seed, long valueSeed) {
    SplittableRandom forms = new SplittableRandom(~seed);
    SplittableRandom numbers = new SplittableRandom(valueSeed);
    long[] sizes = forms.ints(forms.nextInt(4), 0, SIZES.length).mapToLong(i -> SIZES[i]).toArray();
    List<NDArray> inputs = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      long[] own = Arrays.stream(sizes).map(size -> forms.nextInt(5) == 0 ? 1 : size).toArray();
      NDArray x =
          NDArray.of(numbers.doubles(Shape.of(own).size(), -2, 2).toArray())
              .reshape(own)
              .to(typesOf(seed).get(forms.nextInt(typesOf(seed).size())));
      inputs.add(forms.nextInt(4) == 0 ? x.transpose().copy().transpose() : x);
    }
    return inputs;
  }

  static List<NDArray> run(long seed, List<NDArray> inputs) {
    RandomProgram program = new RandomProgram(seed, inputs);
    for (int steps = program.random.nextInt(1, 25); steps > 0; steps--) {
      program.values.add(program.next());
    }
    List<NDArray> outputs = new ArrayList<>(List.of(program.values.getLast()));
    for (int more = program.random.nextInt(3); more > 0; more--) {
      outputs.add(program.pick());
    }
    return outputs;
  }

  /** Favours recent values, so that chains are long. */
  private NDArray pick() {
    int back = random.nextInt(random.nextBoolean() ? 2 : values.size());
    return values.get(values.size() - 1 - back);
  }

  private NDArray next() {
    NDArray x = pick();
    return switch (random.nextInt(12)) {
      case 0, 1 -> unary(x);
      case 2, 3, 4 -> binary(x, partnerOf(x));
      case 5, 6 -> x.rank() == 0 ? x.unsqueeze(0) : view(x, random.nextInt(x.rank()));
      case 7 -> x.to(types.get(random.nextInt(types.size())));
      case 8 -> x.rank() == 0 ? x.neg() : reduction(x, random.nextInt(x.rank()));
      case 9 -> x.rank() == 0 ? x.abs() : product(x, partnerOf(x).to(x.dtype()));
      case 10 -> written(x, partnerOf(x));
      default ->
          x.rank() == 0 || x.size() > 500
              ? onGrid(x).sum()
              : NDArray.concat(List.of(x, unary(x)), random.nextInt(x.rank()));
    };
  }

  private NDArray unary(NDArray x) {
    return switch (random.nextInt(7)) {
      case 0 -> x.tanh();
      case 1 -> x.relu();
      case 2 -> x.sigmoid();
      case 3 -> x.mul(random.nextDouble(-1, 1));
      case 4 -> x.abs().add(1).log();
      case 5 ->
          x.add(x.clip(-100, 100).mul(50).to(DType.INT32).to(DType.INT8).to(x.dtype()).mul(0.01));
      default -> x.add(NDArray.arange(x.size()).reshape(x.shape()).to(x.dtype()).mul(0.01));
    };
  }

  private NDArray binary(NDArray a, NDArray b) {
    return switch (random.nextInt(6)) {
      case 0, 1 -> a.add(b);
      case 2 -> a.sub(b);
      case 3 -> a.mul(b.tanh());
      case 4 -> a.maximum(b);
      default -> NDArray.where(a.gt(b), a.neg(), b);
    };
  }

  /** Returns a value that broadcasts to x. */
  private NDArray partnerOf(NDArray x) {
    for (int attempt = 0; attempt < 6; attempt++) {
      NDArray other = pick();
      if (Shapes.broadcastsTo(other.shape(), x.shape())) {
        return other;
      } else if (other.size() == x.size()) {
        return other.reshape(x.shape());
      }
    }
    return x;
  }

  private NDArray view(NDArray x, int axis) {
    long size = x.size(axis);
    return switch (random.nextInt(7)) {
      case 0 -> x.transpose(axis, random.nextInt(x.rank()));
      case 1 -> x.slice(axis, random.nextLong(size), size, random.nextInt(1, 3));
      case 2 -> x.select(axis, random.nextLong(size));
      case 3 -> x.size() % 2 == 0 ? x.reshape(-1, 2) : x.reshape(-1);
      case 4 -> x.reshape(size, -1);
      case 5 -> size > 1 ? x.slice(axis, 1, size).add(x.slice(axis, 0, size - 1)) : x.squeeze(axis);
      default ->
          x.size() > 500
              ? x
              : x.unsqueeze(axis).broadcastTo(Shapes.withSize(x.unsqueeze(axis).shape(), axis, 3));
    };
  }

  /** Sums are of multiples of 1/64, so that no order of adding can change them. */
  private NDArray reduction(NDArray x, int axis) {
    return random.nextBoolean()
        ? x.max(axis, random.nextBoolean())
        : onGrid(x).sum(axis, random.nextBoolean());
  }

  private static NDArray onGrid(NDArray x) {
    NDArray bounded = x.tanh().to(DType.FLOAT64);
    return bounded
        .mul(64)
        .round()
        .div(64)
        .detach()
        .add(bounded.sub(bounded.detach()))
        .to(x.dtype());
  }

  private NDArray product(NDArray a, NDArray b) {
    NDArray rows = b.broadcastTo(a.shape()).reshape(-1, a.size(-1));
    return a.tanh().matmul(rows.slice(0, 0, 20).tanh().transpose());
  }

  private NDArray written(NDArray x, NDArray other) {
    NDArray scratch = x.detach().copy();
    NDArray before = scratch.mul(0.5);
    (scratch.rank() > 0 && random.nextBoolean() ? scratch.select(-1, 0) : scratch).mulInPlace(-1);
    return x.add(scratch.addInPlace(other.detach().to(x.dtype()))).add(before).tanh();
  }
}
