// Layer norm and RMS norm along dense rows.

#include "norm.cuh"
#include "rows.cuh"

// Takes the root in Value, unless the variance and epsilon are too small for that.
FUNCTION Value scale_of(const Norm& norm, Moments moments) {
  const Value padded = moments.variance + (Value)norm.epsilon;
  return padded > (Value)1e-30 ? 1 / sqrt(padded) : (Value)norm.scale(moments);
}

extern "C" __global__ void __launch_bounds__(THREADS) normalise_rows(
    Norm norm, const Element* x, const Value* bias, Element* output, Rows rows) {
  const Value inverse_count = norm.inverse_count;
  FOR_EACH_ROW(row, rows) {
    const int64 start = row * norm.channels;
    const Value shift =
        norm.centred && row < rows.count ? typical_of(norm.channels, [&](int i) { return widen(x[start + i]); }) : 0;
    Pack<Element, WIDTH> packs[BATCH];
    LaneSum sum = 0, squares = 0;
    if (norm.centred || !LONG_ROWS) {
      for_each_batch(norm.channels, row, rows, [&](Batch batch) {
        batch.read(x + start, packs);
        Value part = 0;
        FOR_EACH_PACK(b, batch) UNROLLED(w, WIDTH) part += widen(packs[b].lanes[w]) - shift;
        sum += part;
      });
    }
    const Value shifted_mean = norm.centred ? all_reduce<Sum>((Value)sum, rows.lanes) * inverse_count : 0;
    for_each_batch(norm.channels, row, rows, [&](Batch batch) {
      if (LONG_ROWS) batch.read(x + start, packs);
      Value part = 0;
      FOR_EACH_PACK(b, batch) UNROLLED(w, WIDTH) {
        const Value deviation = widen(packs[b].lanes[w]) - shift - shifted_mean;
        // Divided first, so that the sum overflows only if the variance does.
        part = fma(deviation * inverse_count, deviation, part);
      }
      squares += part;
    });
    const Moments moments = {shift + shifted_mean, all_reduce<Sum>((Value)squares, rows.lanes)};
    if (row < rows.count && rows.lane() == 0) norm.put(row, moments);
    const Value scale = scale_of(norm, moments);
    for_each_batch(norm.channels, row, rows, [&](Batch batch) {
      if (LONG_ROWS) batch.read(x + start, packs);
      FOR_EACH_PACK(b, batch) {
        const Pack<Value, WIDTH> weights = batch.read(norm.weight, b), biases = batch.read(bias, b);
        batch.write(output + start, b, [&](int w) {
          return fma((widen(packs[b].lanes[w]) - moments.mean) * scale, weights.lanes[w], biases.lanes[w]);
        });
      }
    });
  }
}

// Also sets `partials` (blocks, 2, channels) to each block's part in the gradients of the weight and
// the bias. Those of LONG_ROWS do not fit in registers, so it then gets each row's scale instead.
extern "C" __global__ void __launch_bounds__(THREADS) row_gradients(
    Norm norm, const Element* x, const Element* gradient, Element* result, Value* partials, Rows rows) {
  const Value inverse_count = norm.inverse_count;
  Value for_weight[BATCH][WIDTH] = {}, for_bias[BATCH][WIDTH] = {};
  FOR_EACH_ROW(row, rows) {
    const int64 start = row * norm.channels;
    const Moments moments = norm.get(min(row, rows.count - 1));
    Pack<Element, WIDTH> values[BATCH], slopes[BATCH];
    const auto deviation = [&](Element value) { return widen(value) - moments.mean; };
    LaneSum sum = 0, products = 0;
    for_each_batch(norm.channels, row, rows, [&](Batch batch) {
      batch.read(x + start, values);
      batch.read(gradient + start, slopes);
      Value part = 0, part_of_products = 0;
      FOR_EACH_PACK(b, batch) {
        const Pack<Value, WIDTH> weights = batch.read(norm.weight, b);
        UNROLLED(w, WIDTH) {
          const Value weighted = widen(slopes[b].lanes[w]) * weights.lanes[w];
          part += weighted;
          part_of_products = fma(weighted, deviation(values[b].lanes[w]), part_of_products);
        }
      }
      sum += part;
      products += part_of_products;
    });
    const Value scale = scale_of(norm, moments);
    const Value mean_slope = norm.centred ? all_reduce<Sum>((Value)sum, rows.lanes) * inverse_count : 0;
    const Value correlation = all_reduce<Sum>((Value)products, rows.lanes) * inverse_count * scale;
    if (LONG_ROWS && row < rows.count && rows.lane() == 0) partials[row] = scale;
    for_each_batch(norm.channels, row, rows, [&](Batch batch) {
      if (LONG_ROWS) batch.read(x + start, values);
      if (LONG_ROWS) batch.read(gradient + start, slopes);
      FOR_EACH_PACK(b, batch) {
        const Pack<Value, WIDTH> weights = batch.read(norm.weight, b);
        batch.write(result + start, b, [&](int w) {
          const Value normal = deviation(values[b].lanes[w]) * scale, slope = widen(slopes[b].lanes[w]);
          for_weight[b][w] = fma(slope, normal, for_weight[b][w]);
          for_bias[b][w] += slope;
          return fma(-normal, correlation, slope * weights.lanes[w] - mean_slope) * scale;
        });
      }
    });
  }
  if (LONG_ROWS) return;
  // Only the lanes of the block's first row write.
  for_each_batch(norm.channels, rows.in_block() == 0 ? 0 : rows.count, rows, [&](Batch batch) {
    Value* own = partials + blockIdx.x * 2 * norm.channels;
    UNROLLED(b, BATCH) {
      UNROLLED(w, WIDTH) {
        for_weight[b][w] = all_reduce<Sum>(for_weight[b][w], rows.per_block(), rows.lanes);
        for_bias[b][w] = all_reduce<Sum>(for_bias[b][w], rows.per_block(), rows.lanes);
      }
      if (batch.has(b)) batch.write(own, b, [&](int w) { return for_weight[b][w]; });
      if (batch.has(b)) batch.write(own + norm.channels, b, [&](int w) { return for_bias[b][w]; });
    }
  });
}
