package dev.cortado.ops;

import dev.cortado.NDArray;
import dev.cortado.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Masked attention among other steps, of which some keep to their token and some do not. */
final class RandomEncoder extends RandomProgram {
  private static final int NAN_IN_LIVE = 5;
  private static final int NAN_IN_PADDING = 6;

  private final int length = oneOf(1, 3, 16, 32, 37, 64, 200);
  private final int texts = Math.ceilDiv(oneOf(64, 64, 160, 300), length);
  private final int width = oneOf(6, 32, 64, 64);

  RandomEncoder(long seed) {
    super(seed);
  }

  @Override
  boolean mayLoseNaN(int call) {
    return call >= NAN_IN_LIVE;
  }

  @Override
  List<NDArray> inputs(SplittableRandom values, int call) {
    boolean[] present = new boolean[texts * length];
    int kind = values.nextInt(8);
    for (int text = 0; text < texts; text++) {
      int count = values.nextInt(4) == 0 ? values.nextInt(2) * length : values.nextInt(length + 1);
      for (int i = 0, at = text * length; i < length; i++, at++) {
        present[at] =
            switch (kind) {
              case 0 -> count > length / 2;
              case 1 -> call % 2 == 0;
              case 2, 3 -> i >= count;
              case 4, 5 -> at > 0 && present[at - 1] != (values.nextInt(8) == 0);
              default -> i < count;
            };
      }
    }
    NDArray mask = NDArray.of(present, texts, length);
    NDArray x = uniform(values, 1, texts, length, width);
    double odd = values.nextBoolean() ? Double.NaN : Double.POSITIVE_INFINITY;
    if (call == NAN_IN_LIVE) {
      x.get(values.nextInt(texts), values.nextInt(length), 0).fill(odd);
    }
    return List.of(call == NAN_IN_PADDING ? x.maskedFill(mask.not().unsqueeze(2), odd) : x, mask);
  }

  @Override
  List<NDArray> forward(List<NDArray> inputs) {
    NDArray present = inputs.get(1);
    List<NDArray> earlier = new ArrayList<>(List.of(linear(inputs.getFirst(), width)));
    for (int steps = 2 + choose(4), attention = choose(steps), i = 0; i < steps; i++) {
      NDArray y = earlier.getLast();
      NDArray other = earlier.get(choose(earlier.size()));
      boolean attends = i == attention || choose(5) == 0;
      earlier.add(attends ? attend(y, other, present) : step(y, other, present.unsqueeze(2)));
    }
    NDArray result = pool(earlier.getLast(), present.unsqueeze(2));
    return choose(5) > 0
        ? List.of(result)
        : List.of(result, pool(earlier.get(choose(earlier.size())), present.unsqueeze(2)));
  }

  private NDArray linear(NDArray x, long outputs) {
    long inputs = x.shape().size(-1);
    NDArray y =
        x.matmul(choose(3) == 0 ? weight(inputs, outputs) : weight(outputs, inputs).transpose());
    return choose(2) == 0 ? y : y.add(weight(outputs));
  }

  private NDArray attend(NDArray y, NDArray other, NDArray present) {
    int heads = oneOf(1, 2);
    NDArray keys = present.reshape(texts, 1, 1, length);
    NDArray added = keys.to(type).log();
    AttentionMask mask =
        switch (choose(7)) {
          case 0 -> AttentionMask.ofLengths(present.sum(1));
          case 1 -> AttentionMask.of(keys).and(AttentionMask.causal());
          case 2 -> AttentionMask.of(added);
          case 3 -> AttentionMask.of(added.add(weight(heads, length, length)));
          case 4 -> AttentionMask.of(keys.and(keys.transpose(2, 3)));
          default -> AttentionMask.of(keys);
        };
    NDArray own = split(y, heads);
    List<NDArray> parts =
        switch (choose(5)) {
          case 0 -> List.of(own, own, own);
          case 1 -> List.of(own, split(other, heads), split(other, heads));
          case 2 -> List.of(own.div(own.square().sum(3).unsqueeze(3).add(1e-3)), own, own.tanh());
          case 3 ->
              linear(y, 3L * width).split(2, width).stream().map(p -> split(p, heads)).toList();
          default -> List.of(split(linear(y, width), heads), split(linear(y, width), heads), own);
        };
    double dropout = oneOf(0.0, 0.0, 0.25);
    return Attention.scaledDotProduct(parts.get(0), parts.get(1), parts.get(2), mask, dropout)
        .transpose(1, 2)
        .reshape(texts, length, width);
  }

  private NDArray split(NDArray y, int heads) {
    return y.reshape(texts, length, heads, -1).transpose(1, 2);
  }

  private NDArray step(NDArray y, NDArray other, NDArray present) {
    NDArray mask = present.to(type);
    return switch (choose(24)) {
      case 0, 1, 2 -> linear(linear(y, oneOf(33, 256, 512)).tanh(), width).add(other);
      case 3, 4 -> Norms.layerNorm(y, Shape.of(width), weight(width), weight(width), 1e-3);
      case 5 -> Norms.rmsNorm(y.add(other), Shape.of(width), weight(width), 1e-3);
      case 6 -> y.mul(mask);
      case 7 -> NDArray.where(present, y, other);
      case 8 -> y.sub(y.mean(choose(3)).mean());
      case 9 -> y.sub(y.mean(0));
      case 10 -> y.sub(y.mul(mask).sum(1).unsqueeze(1));
      case 11 -> y.add(other.select(1, length - 1).unsqueeze(1));
      case 12 -> y.add(other.select(0, texts - 1));
      case 13 -> NDArray.concat(y.split(2, width / 2).reversed(), 2);
      case 14 -> NDArray.concat(y.split(1, Math.ceilDiv(length, 2)).reversed(), 1);
      case 15 -> y.transpose(0, 1).contiguous().tanh().transpose(0, 1);
      case 16 -> y.mul(Rng.uniform(texts, length, width).to(type));
      case 17 -> y.add(weight(length, width));
      case 18 -> training ? y.mul(other) : y.mulInPlace(other);
      case 19 -> training ? y.flip(1) : other.assign(y.mul(mask));
      case 20 -> y.reshape(length, texts, width).transpose(0, 1).add(other);
      case 21 -> y.sub(y.max(2).unsqueeze(2)).exp();
      case 22 -> {
        NDArray rows = y.reshape(-1, width);
        yield rows.matmul(texts * length == width ? rows : rows.transpose().matmul(rows).tanh())
            .tanh()
            .reshape(texts, length, width);
      }
      default -> linear(y.mul(mask), width).mul(mask);
    };
  }

  private NDArray pool(NDArray y, NDArray present) {
    NDArray mask = present.to(type);
    return switch (choose(training ? 12 : 14)) {
      case 0, 1 -> y.mul(mask).sum(1).div(mask.sum(1).add(1));
      case 2 -> y.select(1, 0);
      case 3 -> y.select(1, length - 1).tanh();
      case 4 -> y.maskedFill(present.not(), -9).max(1);
      case 5 -> y.maskedFill(present.not(), 0);
      case 6 -> y.mul(mask);
      case 7 -> y.mean(choose(3));
      case 8 -> y.maskedFill(present, 0).sum(1);
      case 9 -> y.mul(mask).sum(0);
      case 10 -> y.square().sum(2).mul(mask.select(2, 0)).sum();
      case 11 -> y.slice(0, 0, 1).mul(2);
      // The padding is 0 / 0 in these two. Its gradient, 0 times NaN, would be skipped.
      case 12 -> y.mul(mask).div(mask.sum(1).unsqueeze(1));
      default -> y.mul(mask).div(y.mul(mask).abs().sum(2).unsqueeze(2));
    };
  }
}
