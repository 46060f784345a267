// Scans chunks of lines. Up to a warp of lanes shares a chunk, and each takes ITEMS adjacent
// elements in a round. If a line has several chunks, a first launch writes their summaries, and in
// a second each chunk starts from those before it.

#include "lanes.cuh"
#include "packs.cuh"
#include "scan_summaries.cuh"

typedef LoopsOf<Index, RANK, 3> Loops;
enum { SOURCE, OUTPUT, LINKS };

struct Line {
  int64 length;
  int64 rounds;  // In each chunk.
  int64 reverse;
  int64 strides[3];
};

template <typename Shuffle> FUNCTION Summary shuffled(Summary summary, Shuffle shuffle) {
  int64 words[sizeof(Summary) / 8];
  memcpy(words, &summary, sizeof summary);
  UNROLLED(i, (int)sizeof(Summary) / 8) words[i] = shuffle(words[i]);
  memcpy(&summary, words, sizeof summary);
  return summary;
}

FUNCTION Summary from_earlier_lane(Summary summary, int distance) {
  return shuffled(summary, [=](int64 word) { return __shfl_up_sync(WHOLE_WARP, word, distance); });
}

FUNCTION Summary from_last_lane(Summary summary, int lanes) {
  return shuffled(summary, [=](int64 word) { return __shfl_sync(WHOLE_WARP, word, lanes - 1, lanes); });
}

FUNCTION Summary scan_lanes(Summary own, int lane, int lanes) {
#pragma unroll 1
  for (int distance = 1; distance < lanes; distance *= 2) {
    const Summary earlier = from_earlier_lane(own, distance);
    if (lane >= distance) own = earlier.then(own);
  }
  return own;
}

// One spare slot after each lane's items keeps lanes in different banks.
__shared__ int64 slots[THREADS / 32][32 * (ITEMS + 1)];

// Memory is coalesced if adjacent lanes take adjacent elements, but a lane scans adjacent ones.
template <bool TO_SCAN, typename T> FUNCTION void rearrange(T* items, int lane, int lanes) {
  if (lanes == 1) return;
  T* own = (T*)slots[threadIdx.x / 32] + (threadIdx.x % 32 - lane) * (ITEMS + 1);
  const auto slot = [&](bool to_scan, uint32 k) {
    const uint32 i = to_scan ? lane * ITEMS + k : k * lanes + lane;
    return own + i + i / ITEMS;
  };
  UNROLLED(k, ITEMS) *slot(!TO_SCAN, k) = items[k];
  __syncwarp();
  UNROLLED(k, ITEMS) items[k] = *slot(TO_SCAN, k);
  __syncwarp();
}

// Joins the summaries of the chunks before one, which are `step` apart.
FUNCTION Summary carried_into(int64 chunk, const Summary* summaries, int64 step, int lane, int lanes) {
  const int64 share = (chunk + lanes - 1) / lanes, first = lane * share, end = min(first + share, chunk);
  Summary own = first < end ? summaries[first * step] : empty_summary();
  for (int64 i = first + 1; i < end; i++) own = own.then(summaries[i * step]);
  return from_last_lane(scan_lanes(own, lane, lanes), lanes);
}

// Writes the output, or if that is null the summaries. Those are null for lines of one chunk.
extern "C" __global__ void __launch_bounds__(THREADS) scan_chunks(
    Loops lines, Line line, const Element* source, Result* output, const Link* links, Summary* summaries, Rows tasks) {
  const int lane = tasks.lane(), lanes = tasks.lanes;
  FOR_EACH_ROW(task, tasks) {
    const bool active = task < tasks.count;
    const int64 chunk = active ? task / lines.count : 0, number = active ? task - chunk * lines.count : 0;
    Index starts[3] = {};
    lines.advance(number, starts);
    const Index length = line.length;
    const auto offset = [&](int operand, Index i) {
      // Link i is between elements i and i + 1.
      const Index place = line.reverse ? length - 1 - i : operand == LINKS ? i - 1 : i;
      return starts[operand] + place * (Index)line.strides[operand];
    };
    Summary carry = empty_summary();
    if (output && summaries) carry = carried_into(chunk, summaries + number, lines.count, lane, lanes);
    for (Index round = 0; round < (Index)line.rounds; round++) {
      const Index first = ((Index)(chunk * line.rounds) + round) * lanes * ITEMS;
      const int left = active && first < length ? (int)min(length - first, (Index)(32 * ITEMS)) : 0;
      Element values[ITEMS] = {};
      Link factors[ITEMS] = {};
      UNROLLED(k, ITEMS) if (k * lanes + lane < left) {
        const Index i = first + k * lanes + lane;
        values[k] = source[offset(SOURCE, i)];
        if (KIND == LINKED_SUM && i > 0) factors[k] = links[offset(LINKS, i)];
      }
      rearrange<true>(values, lane, lanes);
      if (KIND == LINKED_SUM) rearrange<true>(factors, lane, lanes);
      const auto item = [&](int k) { return Summary::of(widen(values[k]), widen(factors[k])); };
      // What follows the end of a line reaches no output, and no summary that is used.
      Summary running = carry;
      if (lanes > 1 || !output) {
        Summary own = item(0);
        UNROLLED(k, ITEMS - 1) own = own.then(item(k + 1));
        own = scan_lanes(own, lane, lanes);
        if (round > 0 || (output && chunk > 0)) own = carry.then(own);
        const Summary earlier = from_earlier_lane(own, 1);
        if (lane > 0) running = earlier;
        carry = from_last_lane(own, lanes);
      }
      if (!output) continue;
      Result results[ITEMS];
      UNROLLED(k, ITEMS) {
        running = k == 0 && lane == 0 && first == 0 ? item(k) : running.then(item(k));
        results[k] = Stored<Result>::of(running.value());
      }
      if (lanes == 1) carry = running;
      rearrange<false>(results, lane, lanes);
      UNROLLED(k, ITEMS) if (k * lanes + lane < left) output[offset(OUTPUT, first + k * lanes + lane)] = results[k];
    }
    if (!output && active && lane == 0) summaries[task] = carry;
  }
}
