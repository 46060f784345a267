// The gradients of attention's keys and values. Here rows are keys, and columns are queries.

#include "attention_backward.cuh"

// The summaries of a tile's queries follow the tiles in shared memory, in two stages too.
INLINE Value* staged_summaries(int stage, int row) {
  return (Value*)(shared() + TILES_BYTES) + (stage * SUMMARY_ROWS + row) * COLUMNS;
}

template <bool CAREFUL>
INLINE bool differentiate_keys(Task task, const Problem& p, const Summaries& summaries) {
  const Masks masks(p, task.head);
  const Dropout dropout(p, task.head);
  const int first = task.tile * ROWS, rows = masks.keys - first, end = rows > 0 ? masks.queries : 0;
  const auto key = own_tile(0, p.matrix(KEY, task.head), first, masks.keys);
  const auto value = own_tile(1, p.matrix(VALUE, task.head), first, masks.keys);
  key.start_loading();
  value.start_loading();
  const Matrix<Element> query = p.matrix(QUERY, task.head), gradient = p.matrix(OUTPUT_GRADIENT, task.head);
  const auto start_loading = [&](int at, int stage) {
    if (at >= end) return;
    streamed_tile(stage, query, at, end).start_loading();
    streamed_tile(2 + stage, gradient, at, end).start_loading();
    const int AT_ONCE = 16 / sizeof(Value), COPIES = COLUMNS / AT_ONCE;
    const int row = threadIdx.x / COPIES, column = threadIdx.x % COPIES * AT_ONCE;
    if (row >= SUMMARY_ROWS) return;
    start_copy((char*)(staged_summaries(stage, row) + column), summaries.of(task.head, row) + at + column);
  };
  const int begin = max(0, first + 1 - masks.reach) / COLUMNS * COLUMNS;

  Value key_sums[SLICE / 2] = {}, value_sums[SLICE / 2] = {};
  start_loading(begin, 0);
  await_tiles();
  ROLLED for (int at = begin, stage = 0; at < end; at += COLUMNS, stage ^= 1) {
    const auto queries = streamed_tile(stage, query, at, end);
    const auto gradients = streamed_tile(2 + stage, gradient, at, end);
    Value x[COLUMNS / 2], slopes[COLUMNS / 2];
    start_dots(x, key, queries);
    start_dots(slopes, value, gradients);
    start_loading(at + COLUMNS, stage ^ 1);
    const Kept kept = dropout.recall<true>(first, at);
    const bool left_alone = masks.leave_alone<true>(first, at);
    const auto summary = [&](int row, int i) {
      const auto pair = *(const Vector<Value, 2>*)(staged_summaries(stage, row) + column_of(i & ~1));
      return pair.of[i % 2];
    };
    await_product<1>(x);
    masks.apply<true>(x, left_alone, first, at);
    UNROLLED(i, COLUMNS / 2) {
      x[i] = probability_of<CAREFUL>(x[i], summary(GREATEST, i), summary(INVERSE, i), summary(LIVE, i));
    }
    await_product<0>(slopes);
    UNROLLED(i, COLUMNS / 2) {
      const Value factor = kept.factor(i);
      slopes[i] = score_gradient<CAREFUL>(x[i], slopes[i], factor, summary(EXPECTED, i));
      x[i] = CAREFUL ? weight_if(!is_skipped(x[i]) && factor != 0, x[i] * factor) : x[i] * factor;
    }
    start_weighted_sums<CAREFUL>(value_sums, x, rows, gradients, task.slice);
    start_weighted_sums<CAREFUL>(key_sums, slopes, rows, queries, task.slice);
    await_product<0>(value_sums);
    await_product<0>(key_sums);
    await_tiles();
  }
  UNROLLED(i, SLICE / 2) key_sums[i] *= (Value)p.scale;
  store_rows(p.matrix(KEY_GRADIENT, task.head), first, p.keys, task.slice, key_sums);
  store_rows(p.matrix(VALUE_GRADIENT, task.head), first, p.keys, task.slice, value_sums);
  return all_finite(key_sums) && all_finite(value_sums);
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
attention_keys(const Problem p, const Tasks tasks, const Summaries summaries) {
  RUN_TASK(tasks, differentiate_keys, p, summaries)
}
