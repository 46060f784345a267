// Softmax and log-softmax along dense rows.

#include "rows.cuh"

extern "C" __global__ void __launch_bounds__(THREADS) softmax_rows(
    int64 length, const Element* x, Element* y, Rows rows) {
  FOR_EACH_ROW(row, rows) {
    const int64 start = row * length;
    Pack<Element, WIDTH> packs[BATCH];
    Value greatest = MINUS_INFINITY;
    for_each_batch(length, row, rows, [&](Batch batch) {
      batch.read(x + start, packs);
      FOR_EACH_PACK(b, batch) UNROLLED(w, WIDTH) greatest = float_max(greatest, widen(packs[b].lanes[w]));
    });
    greatest = all_reduce<Max>(greatest, rows.lanes);
    // An infinite shift would turn every value of its row into NaN.
    const Value shift = greatest - greatest == 0 ? greatest : 0;
    Value powers[BATCH][WIDTH];
    LaneSum own = 0;
    for_each_batch(length, row, rows, [&](Batch batch) {
      if (LONG_ROWS) batch.read(x + start, packs);
      Value part = 0;
      FOR_EACH_PACK(b, batch) UNROLLED(w, WIDTH) part += powers[b][w] = exp(widen(packs[b].lanes[w]) - shift);
      own += part;
    });
    const Value sum = all_reduce<Sum>((Value)own, rows.lanes);
    const Value normalizer = LOGARITHMIC ? log(sum) : 1 / sum;
    for_each_batch(length, row, rows, [&](Batch batch) {
      if (LONG_ROWS) batch.read(x + start, packs);
      FOR_EACH_PACK(b, batch) batch.write(y + start, b, [&](int w) {
        const Value shifted = widen(packs[b].lanes[w]) - shift;
        return LOGARITHMIC ? shifted - normalizer : (LONG_ROWS ? exp(shifted) : powers[b][w]) * normalizer;
      });
    });
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) softmax_gradient(
    int64 length, const Element* y, const Element* gradient, Element* result, Rows rows) {
  FOR_EACH_ROW(row, rows) {
    const int64 start = row * length;
    Pack<Element, WIDTH> values[BATCH], slopes[BATCH];
    LaneSum own = 0;
    for_each_batch(length, row, rows, [&](Batch batch) {
      if (!LONG_ROWS || !LOGARITHMIC) batch.read(y + start, values);
      batch.read(gradient + start, slopes);
      Value part = 0;
      FOR_EACH_PACK(b, batch) UNROLLED(w, WIDTH) {
        part = fma(widen(slopes[b].lanes[w]), LOGARITHMIC ? (Value)1 : widen(values[b].lanes[w]), part);
      }
      own += part;
    });
    const Value sum = all_reduce<Sum>((Value)own, rows.lanes);
    for_each_batch(length, row, rows, [&](Batch batch) {
      if (LONG_ROWS) batch.read(y + start, values);
      if (LONG_ROWS) batch.read(gradient + start, slopes);
      FOR_EACH_PACK(b, batch) batch.write(result + start, b, [&](int w) {
        const Value value = widen(values[b].lanes[w]), slope = widen(slopes[b].lanes[w]);
        // A row that is ignored gets a gradient of 0, whatever it holds.
        const Value spread = sum == 0 ? 0 : exp(value) * sum;
        return LOGARITHMIC ? slope - spread : value * (slope - sum);
      });
    });
  }
}
