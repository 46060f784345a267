// The forward pass of attention, with an online softmax. Where there are too few queries to fill
// the device, as in decoding, the keys are split among blocks, and a second kernel merges those.

#include "attention.cuh"

// A split's results for one query: the weighted sums, the maximum score, and the sum of the weights.
INLINE Value* partial_of(const Problem& p, Value* partials, int64 splits, int64 head, int query, int split) {
  return partials + ((head * p.queries + query) * splits + split) * (p.operands[OUTPUT].columns + 2);
}

INLINE Value inverse_of(Value total) { return total == 0 ? 0 : 1 / total; }

template <bool CAREFUL>
INLINE bool attend(Task task, const Problem& p, const Tasks& tasks, Value* partials) {
  // Under a causal mask the last queries have the most work, so they start first.
  const int first = (tasks.tiles - 1 - task.tile) * ROWS, queries = p.queries;
  const auto query = own_tile(0, p.matrix(QUERY, task.head), first, queries);
  query.start_loading();
  const Matrix<Element> key = p.matrix(KEY, task.head), value = p.matrix(VALUE, task.head);
  const Masks masks(p, task.head);
  const Dropout dropout(p, task.head);
  const int seen = masks.seen_by(first + ROWS - 1), splits = tasks.splits;
  const int share = ((seen + COLUMNS - 1) / COLUMNS + splits - 1) / splits * COLUMNS;
  const int begin = task.split * share, end = min(seen, begin + share);
  const auto start_loading = [&](int at, int stage) {
    if (at >= end) return;
    streamed_tile(stage, key, at, end).start_loading();
    streamed_tile(2 + stage, value, at, end).start_loading();
  };

  // Starting from a finite number gives hidden scores an exponential of 0, never NaN.
  Value greatest[2] = {-LARGEST, -LARGEST}, total[2] = {}, sums[SLICE / 2] = {};
  start_loading(begin, 0);
  await_tiles();
  ROLLED for (int at = begin, stage = 0; at < end; at += COLUMNS, stage ^= 1) {
    Value x[COLUMNS / 2];
    start_dots(x, query, streamed_tile(stage, key, at, end));
    start_loading(at + COLUMNS, stage ^ 1);
    const Kept kept = dropout.draw<false>(first, at);
    if (task.slice == 0) dropout.save(kept, first, at);
    const bool left_alone = masks.leave_alone<false>(first, at);
    await_product<0>(x);
    masks.apply<false>(x, left_alone, first, at);

    Value raised[2] = {greatest[0], greatest[1]}, rescale[2];
    UNROLLED(i, COLUMNS / 2) raised[half_of(i)] = fmax(raised[half_of(i)], x[i]);
    UNROLLED(half, 2) {
      raised[half] = max_of_row(raised[half]);
      rescale[half] = exponential(greatest[half] - raised[half]);
      greatest[half] = raised[half];
      total[half] *= rescale[half];
    }
    UNROLLED(i, SLICE / 2) sums[i] *= rescale[half_of(i)];
    UNROLLED(i, COLUMNS / 2) {
      const Value power = exponential(x[i] - greatest[half_of(i)]);
      const Value factor = kept.factor(i);
      total[half_of(i)] += power;
      x[i] = CAREFUL ? weight_if(x[i] != HIDDEN && factor != 0, power * factor) : power * factor;
    }
    start_weighted_sums<CAREFUL>(
        sums, x, queries - first, streamed_tile(2 + stage, value, at, end), task.slice);
    await_product<0>(sums);
    await_tiles();
  }

  const bool finite = all_finite(sums), leads = task.slice == 0 && threadIdx.x % 4 == 0;
  const int width = value.columns;
  UNROLLED(half, 2) total[half] = sum_of_row(total[half]);
  if (splits > 1) {
    UNROLLED(half, 2) {
      if (first + row_of(half) >= queries) continue;
      Value* partial = partial_of(p, partials, splits, task.head, first + row_of(half), task.split);
      UNROLLED(i, SLICE / 2) {
        const int column = task.slice * SLICE + column_of(i);
        if (half_of(i) == half && column < width) partial[column] = sums[i];
      }
      if (leads) partial[width] = greatest[half], partial[width + 1] = total[half];
    }
    return finite;
  }
  const Value inverse[2] = {inverse_of(total[0]), inverse_of(total[1])};
  UNROLLED(i, SLICE / 2) sums[i] *= inverse[half_of(i)];
  store_rows(p.matrix(OUTPUT, task.head), first, queries, task.slice, sums);
  const Matrix<Value> statistics = p.matrix<Value>(STATISTICS, task.head);
  UNROLLED(half, 2) {
    const int row = first + row_of(half);
    if (leads && row < queries) statistics.at(0, row) = greatest[half], statistics.at(1, row) = inverse[half];
  }
  return finite;
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS)
attention_forward(const Problem p, const Tasks tasks, Value* partials) {
  RUN_TASK(tasks, attend, p, tasks, partials)
}

// A thread for each element of the output.
extern "C" __global__ void attention_merge(const Problem p, int64 splits, Value* partials) {
  const int width = p.operands[OUTPUT].columns;
  FOR_EACH(int64, i, p.heads.count * p.queries * width) {
    const int column = i % width, query = i / width % p.queries;
    const Index head = i / width / p.queries;
    const Value* all = partial_of(p, partials, splits, head, query, 0);
    Value greatest = -LARGEST, total = 0, sum = 0;
#pragma unroll 8
    for (int split = 0; split < (int)splits; split++) greatest = fmax(greatest, all[split * (width + 2) + width]);
#pragma unroll 8
    for (int split = 0; split < (int)splits; split++) {
      const Value* partial = all + split * (width + 2);
      const Value rescale = exponential(partial[width] - greatest);
      total = fma(partial[width + 1], rescale, total);
      sum = fma(partial[column], rescale, sum);
    }
    p.matrix(OUTPUT, head).at(query, column) = Stored<Element>::of(sum * inverse_of(total));
    if (column > 0) continue;
    const Matrix<Value> statistics = p.matrix<Value>(STATISTICS, head);
    statistics.at(0, query) = greatest;
    statistics.at(1, query) = inverse_of(total);
  }
}
