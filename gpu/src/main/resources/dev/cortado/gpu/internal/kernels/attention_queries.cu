// The gradients of attention's queries and mask.

#include "attention_backward.cuh"

// A query past the end gets probabilities of 0.
INLINE void summarize(Value (&summary)[SUMMARY_ROWS], const Problem& p, Index head, int query) {
  const Matrix<Element> output = p.matrix(OUTPUT, head), gradient = p.matrix(OUTPUT_GRADIENT, head);
  const Matrix<Value> statistics = p.matrix<Value>(STATISTICS, head);
  const bool inside = query < (int)p.queries;
  summary[GREATEST] = inside ? statistics.at(0, query) : LARGEST;
  summary[INVERSE] = inside ? statistics.at(1, query) : 0;
  Value dot = 0;
  bool live = false;
#pragma unroll 2
  for (int column = threadIdx.x % 4 * PACK; inside && column < (int)output.columns; column += 4 * PACK) {
    const Pack y = output.pack_at(query, column), slope = gradient.pack_at(query, column);
    UNROLLED(i, PACK) {
      dot = fma(widen(y.of[i]), widen(slope.of[i]), dot);
      live |= widen(slope.of[i]) != 0;
    }
  }
  summary[EXPECTED] = sum_of_row(dot);
  summary[LIVE] = max_of_row(live);
}

template <bool CAREFUL>
INLINE bool differentiate_queries(Task task, const Problem& p, const Tasks& tasks, const Summaries& summaries) {
  const int first = (tasks.tiles - 1 - task.tile) * ROWS, queries = p.queries;
  const auto query = own_tile(0, p.matrix(QUERY, task.head), first, queries);
  const auto gradient = own_tile(1, p.matrix(OUTPUT_GRADIENT, task.head), first, queries);
  query.start_loading();
  gradient.start_loading();
  const Matrix<Element> key = p.matrix(KEY, task.head), value = p.matrix(VALUE, task.head);
  const Masks masks(p, task.head);
  const Dropout dropout(p, task.head);
  const Matrix<Value> mask_gradient = p.matrix<Value>(MASK_GRADIENT, task.head);
  const int end = masks.seen_by(first + ROWS - 1);
  const auto start_loading = [&](int at, int stage) {
    if (at >= end) return;
    streamed_tile(stage, key, at, end).start_loading();
    streamed_tile(2 + stage, value, at, end).start_loading();
  };
  start_loading(0, 0);

  Value summary[2][SUMMARY_ROWS], sums[SLICE / 2] = {};
  UNROLLED(half, 2) {
    summarize(summary[half], p, task.head, first + row_of(half));
    if (task.slice > 0 || threadIdx.x % 4 > 0) continue;
    UNROLLED(row, SUMMARY_ROWS) summaries.of(task.head, row)[first + row_of(half)] = summary[half][row];
  }
  await_tiles();
  ROLLED for (int at = 0, stage = 0; at < end; at += COLUMNS, stage ^= 1) {
    const auto keys = streamed_tile(stage, key, at, end);
    Value x[COLUMNS / 2], slopes[COLUMNS / 2];
    start_dots(x, query, keys);
    start_dots(slopes, gradient, streamed_tile(2 + stage, value, at, end));
    start_loading(at + COLUMNS, stage ^ 1);
    const Kept kept = dropout.recall<false>(first, at);
    const bool left_alone = masks.leave_alone<false>(first, at);
    await_product<1>(x);
    masks.apply<false>(x, left_alone, first, at);
    UNROLLED(i, COLUMNS / 2) {
      const Value* own = summary[half_of(i)];
      x[i] = probability_of<CAREFUL>(x[i], own[GREATEST], own[INVERSE], own[LIVE]);
    }
    await_product<0>(slopes);
    UNROLLED(i, COLUMNS / 2) {
      const int row = first + row_of(half_of(i)), column = at + column_of(i);
      slopes[i] = score_gradient<CAREFUL>(x[i], slopes[i], kept.factor(i), summary[half_of(i)][EXPECTED]);
      if (LEARNS_MASK && task.slice == 0 && row < queries && column < end) {
        mask_gradient.at(row, column) = slopes[i] + (Value)0;
      }
    }
    start_weighted_sums<CAREFUL>(sums, slopes, queries - first, keys, task.slice);
    await_product<0>(sums);
    await_tiles();
  }
  UNROLLED(i, SLICE / 2) sums[i] *= (Value)p.scale;
  store_rows(p.matrix(QUERY_GRADIENT, task.head), first, queries, task.slice, sums);
  return all_finite(sums);
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
attention_queries(const Problem p, const Tasks tasks, const Summaries summaries) {
  RUN_TASK(tasks, differentiate_queries, p, tasks, summaries)
}
