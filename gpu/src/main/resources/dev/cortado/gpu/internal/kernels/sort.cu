// A merge sort. Each thread makes ITEMS adjacent entries of a merged run, and finds where they start
// by a binary search: see Green, McColl and Bader, "GPU Merge Path" (2012). ITEMS is odd, which
// keeps the threads in different banks of shared memory. Runs are cut to `kept` entries.

#include "sort.cuh"

const int TILE = THREADS * ITEMS;

__shared__ Entry tile[TILE];

// Makes the entries from `first` on of the merger of two runs, of which b follows a in memory.
FUNCTION void merge(const Entry* a, int a_size, int b_size, int first, Entry (&items)[ITEMS]) {
  const int end = a_size + b_size;
  first = min(first, end);
  int low = max(0, first - b_size), high = min(first, a_size);
  while (low < high) {
    const int middle = (low + high) / 2;
    if (a[middle] < a[a_size + first - 1 - middle]) low = middle + 1; else high = middle;
  }
  int i = low, j = a_size + first - low;
  Entry of_a = i < a_size ? a[i] : last_entry(), of_b = j < end ? a[j] : last_entry();
  UNROLLED(k, ITEMS) {
    const bool takes_a = of_a < of_b;
    items[k] = takes_a ? of_a : of_b;
    i += takes_a;
    j += !takes_a;
    const Entry next = (takes_a ? i < a_size : j < end) ? a[takes_a ? i : j] : last_entry();
    of_a = takes_a ? next : of_a;
    of_b = takes_a ? of_b : next;
  }
}

// Replaces the tile by every thread's items.
FUNCTION void publish(const Entry (&items)[ITEMS]) {
  __syncthreads();
  UNROLLED(k, ITEMS) tile[threadIdx.x * ITEMS + k] = items[k];
  __syncthreads();
}

// Sorts each line's tiles. Short lines share a block.
extern "C" __global__ void __launch_bounds__(THREADS) sort_tiles(Pass pass, Rows tasks) {
  const int lane = tasks.lane(), lanes = tasks.lanes;
  const int64 tiles = (pass.length + TILE - 1) / TILE;
  FOR_EACH_ROW(task, tasks) {
    const Line line(pass, task / tiles);
    const int64 first = (task - line.number * tiles) * TILE;
    const int size = task < tasks.count ? min(pass.length - first, (int64)TILE) : 0;
    Entry items[ITEMS];
    line.read(first + lane, lanes, size - lane, items);
    UNROLLED(round, ITEMS) UNROLLED(k, ITEMS - 1) if (k % 2 == round % 2) {
      const Entry a = items[k], b = items[k + 1];
      items[k] = b < a ? b : a;
      items[k + 1] = b < a ? a : b;
    }
    publish(items);
#pragma unroll 1
    for (int width = 1; width < lanes; width *= 2) {
      const int in_pair = threadIdx.x & (2 * width - 1);
      merge(tile + (threadIdx.x - in_pair) * ITEMS, width * ITEMS, width * ITEMS, in_pair * ITEMS, items);
      publish(items);
    }
    const int wanted = min((int64)size, pass.kept);
    for (int i = lane; i < wanted; i += lanes) line.write(first + i, tile[(threadIdx.x - lane) * ITEMS + i]);
  }
}

// Returns how many of a merger's first entries come from a. A warp tries 32 places at a time.
FUNCTION int64 taken_from_a(const Entry* a, int64 a_size, const Entry* b, int64 b_size, int64 count) {
  int64 low = max((int64)0, count - b_size), high = min(count, a_size);
  while (low < high) {
    const int64 step = (high - low + 31) / 32, probe = low + threadIdx.x % 32 * step;
    const int passed = __popc(__ballot_sync(WHOLE_WARP, probe < high && a[probe] < b[count - 1 - probe]));
    high = min(high, low + passed * step);
    if (passed > 0) low += (passed - 1) * step + 1;
  }
  return low;
}

// Merges pairs of runs that start `run` entries apart, a multiple of TILE. A block makes a tile.
extern "C" __global__ void __launch_bounds__(THREADS) merge_runs(Pass pass, int64 run) {
  __shared__ int64 bounds[2];
  const int64 tiles = (pass.length + TILE - 1) / TILE, longest = min(run, pass.kept);
  for (int64 task = blockIdx.x; task < pass.lines.count * tiles; task += gridDim.x) {
    const Line line(pass, task / tiles);
    const int64 target = (task - line.number * tiles) * TILE, first = target % (2 * run), pair = target - first;
    const int64 a_size = min(longest, pass.length - pair);
    const int64 b_size = max((int64)0, min(longest, pass.length - pair - run));
    const int64 end = min(first + TILE, min(a_size + b_size, pass.kept));
    if (end <= first) continue;
    const Entry* a = pass.from + line.number * pass.length + pair;
    const Entry* b = a + run;
    if (threadIdx.x < 64) {
      const int64 taken = taken_from_a(a, a_size, b, b_size, threadIdx.x < 32 ? first : end);
      if (threadIdx.x % 32 == 0) bounds[threadIdx.x / 32] = taken;
    }
    __syncthreads();
    const int size = end - first, of_a = bounds[1] - bounds[0];
    a += bounds[0];
    b += first - bounds[0] - of_a;
    Entry items[ITEMS] = {};
    UNROLLED(k, ITEMS) {
      const int i = k * THREADS + threadIdx.x;
      if (i < size) items[k] = (i < of_a ? a : b)[i];
    }
    UNROLLED(k, ITEMS) tile[k * THREADS + threadIdx.x] = items[k];
    __syncthreads();
    merge(tile, of_a, size - of_a, threadIdx.x * ITEMS, items);
    publish(items);
    for (int i = threadIdx.x; i < size; i += THREADS) line.write(target + i, tile[i]);
  }
}
