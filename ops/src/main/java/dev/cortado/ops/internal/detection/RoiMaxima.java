package dev.cortado.ops.internal.detection;

import static dev.cortado.DType.FLOAT64;
import static dev.cortado.DType.INT64;

import dev.cortado.NDArray;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.op.Operator;
import dev.cortado.ops.internal.sampling.Taps;
import dev.cortado.ops.internal.sampling.WeightedRows;
import java.util.List;

/**
 * The greatest weighted tap of each bin. The search is not recorded; the gather after it is, so the
 * backward pass is one scatter.
 */
public final class RoiMaxima {
  /** Gives (K, height, width, C, 2): each winner's row and weight, which float64 both holds. */
  private static final Operator<RoiLayout> SEARCH =
      Operator.step(
          "roi_maxima",
          (layout, in) -> Scopes.keeping(() -> search(layout, in[0], in[1], in[2])),
          (_, _) -> g -> g);

  private RoiMaxima() {}

  /** Maps x (N, C, H, W), boxes (K, 4) and their images (K) to (K, C, height, width). */
  public static NDArray pool(RoiLayout layout, NDArray x, NDArray boxes, NDArray images) {
    NDArray winners = SEARCH.apply(layout, x.detach(), boxes.detach(), images);
    NDArray rows = winners.select(-1, 0).to(INT64);
    NDArray weights = winners.select(-1, 1).to(Types.computed(x.dtype()));
    NDArray values = Taps.table(x).gather(0, rows.flatten(0, 2)).reshape(rows.shape());
    return values.maskedFill(weights.eq(0), 0.0).mul(weights).to(x.dtype()).moveAxis(-1, 1);
  }

  private static NDArray search(RoiLayout layout, NDArray x, NDArray given, NDArray images) {
    RoiBatch.check(x, given, images);
    NDArray boxes = given.to(Types.computed(given.dtype()));
    NDArray table = Taps.table(x);
    return RoiBatch.join(
        RoiBatch.split(layout, boxes, x.shape()),
        batch -> {
          Taps taps = batch.taps(layout::taps, boxes, images, x.shape()).map(t -> t.flatten(0, 2));
          NDArray best =
              WeightedRows.byTile(
                  table,
                  taps.indices(),
                  taps.weights().unsqueeze(2),
                  (values, weights) ->
                      values.mul(weights).maskedFill(weights.eq(0), 0.0).argmax(1));
          Taps won = taps.map(each -> each.gather(1, best).to(FLOAT64));
          return NDArray.stack(List.of(won.indices(), won.weights()), -1)
              .unflatten(0, batch.members().size(), layout.height(), layout.width());
        });
  }
}
