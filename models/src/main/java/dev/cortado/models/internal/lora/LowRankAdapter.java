package dev.cortado.models.internal.lora;

import dev.cortado.DType;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.nn.Dropout;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Parameter;
import dev.cortado.nn.UnaryLayer;
import dev.cortado.ops.Autocast;

/** Computes {@code alpha / rank * B(A(dropout(x)))}, as in Hu et al. (2021). */
public final class LowRankAdapter extends UnaryLayer {
  /** What all the adapters of a model share. */
  public record Settings(int rank, double alpha, double dropout) {}

  private final Dropout dropout;
  private final Linear down;
  private final Linear up;
  private final double scale;

  /** Creates an adapter of a layer's type and device. B starts at 0, so it changes nothing yet. */
  public LowRankAdapter(Linear base, Settings settings) {
    NDArray weight = base.weight().data();
    scale = settings.alpha / settings.rank;
    dropout = child("lora_dropout", new Dropout(settings.dropout));
    down = child("lora_A", new Linear(weight.size(1), settings.rank, false));
    up =
        child(
            "lora_B", new Linear(Parameter.of(NDArray.zeros(weight.size(0), settings.rank)), null));
    to(weight.dtype());
    to(weight.device());
  }

  @Override
  public NDArray forward(NDArray x) {
    // Scaling is cheapest between the products, where the values are fewest.
    return up.forward(down.forward(dropout.forward(x)).mul(scale));
  }

  /** Returns a weight plus the matrix that this adapter applies, rounded once to its type. */
  public NDArray addTo(NDArray weight) {
    try (Scope scope = Scope.open();
        var _ = Autograd.pause();
        var _ = Autocast.to(DType.FLOAT32)) {
      DType wide = weight.dtype().equals(DType.FLOAT64) ? DType.FLOAT64 : DType.FLOAT32;
      NDArray change = up.weight().data().to(wide).matmul(down.weight().data().to(wide));
      return scope.keep(weight.to(wide).add(change.mul(scale)).to(weight.dtype()));
    }
  }
}
