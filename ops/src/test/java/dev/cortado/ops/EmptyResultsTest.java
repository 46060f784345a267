package dev.cortado.ops;

import static org.assertj.core.api.Assertions.assertThat;

import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Shape;
import dev.cortado.autograd.Autograd;
import java.util.List;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** An empty result takes no memory and no time, however long its other axes are. */
class EmptyResultsTest {
  private static final long HUGE = 1L << 40;

  @Test
  void alongAndAcrossAHugeAxis() {
    for (int axis = 0; axis < 2; axis++) {
      int at = axis;
      Shape shape = axis == 0 ? Shape.of(HUGE, 0) : Shape.of(0, HUGE);
      List<UnaryOperator<NDArray>> keepingShape =
          List.of(
              x -> x.cumsum(at),
              x -> x.cummax(at).values(),
              x -> x.sort(at),
              NDArray::tril,
              NDArray::triu,
              x -> Functional.softmax(x, 1 - at),
              x -> Functional.logSoftmax(x, 1 - at),
              x -> Norms.normalize(x, 1 - at));
      keepingShape.forEach(function -> check(shape, function, shape));
      check(shape, x -> x.argmax(at), Shape.of(0));
      check(
          shape,
          x -> x.unfold(at, 2, 2),
          axis == 0 ? Shape.of(HUGE / 2, 0, 2) : Shape.of(0, HUGE / 2, 2));
      Shape twice = axis == 0 ? Shape.of(2 * HUGE, 0) : Shape.of(0, 2 * HUGE);
      check(shape, x -> x.repeat(at, NDArray.of(new int[] {2})), twice);
      check(shape, x -> x.pad(Padding.of(at, HUGE, 0).replicate()), twice);
    }
  }

  @Test
  void operatorsOfNetworks() {
    Shape steps = Shape.of(HUGE, 0, 2);
    NDArray none = NDArray.of(new int[0]);
    check(steps, x -> Sequences.mask(x, none), steps);
    check(steps, x -> Sequences.reverse(x, none), steps);
    Shape images = Shape.of(HUGE, 2, 0);
    check(images, x -> Functional.channelDropout(x, 0.5), images);
    check(images, x -> Norms.groupNorm(x, 2, null, null, 1e-5), images);
    Shape keys = Shape.of(0, 1 << 29, 1);
    check(keys, x -> Attention.scaledDotProduct(x, x, x, AttentionMask.ofLengths(none)), keys);
    check(
        keys,
        x ->
            Autograd.gradient(Attention.scaledDotProduct(x, x, x, AttentionMask.causal()).sum(), x),
        keys);
    Shape frames = Shape.of(Integer.MAX_VALUE - 1, 0, 2);
    check(
        frames,
        x -> Autograd.gradient(Ctc.loss(x, none.reshape(0, 1), none, none).sum(), x).add(x),
        frames);
    check(
        Shape.of(0, 1, 4),
        x -> Upsampling.linear(x, Upsampling.size(1 << 30)),
        Shape.of(0, 1, 1 << 30));
    NDArray tall = NDArray.ones(2).broadcastTo(Shape.of(HUGE, 2));
    check(Shape.of(0, 3), x -> NDArray.einsum("ij,kl->ik", x, tall), Shape.of(0, HUGE));
  }

  private static void check(Shape shape, UnaryOperator<NDArray> function, Shape expected) {
    NDArray x = NDArray.zeros(shape.toArray()).requireGrad();
    try (var _ = Autograd.record()) {
      NDArray y = function.apply(x);
      assertThat(y.shape()).isEqualTo(expected);
      if (y.dtype().isFloat()) {
        y.sum().backward();
        assertThat(x.grad().shape()).isEqualTo(shape);
      }
    }
  }
}
