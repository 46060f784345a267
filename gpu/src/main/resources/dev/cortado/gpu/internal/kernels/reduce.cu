// Reduces the values of `program` over the `reduced` loops, a chunk at a time, for each iteration
// of the `kept` loops. The operands are the INPUTS, the output and the element's position. A pack
// of WIDTH elements holds values of one result, or if PACKS_RESULTS a value of each of WIDTH results.

#include "packs.cuh"

typedef LoopsOf<Index, RANK, OPERANDS> Loops;
typedef AddressesOf<OPERANDS> Addresses;

const int OUTPUT = OPERANDS - 2, POSITION = OPERANDS - 1;
const int RESULTS = PACKS_RESULTS ? WIDTH : 1;

// `lanes` threads, `lane_step` apart in their block, share a result. Both are powers of two.
struct Sharing {
  int64 lanes;
  int64 lane_step;
  int64 chunks;
  int64 chunk_length;
  int64 chunk_stride;
};

// How the output's offset and the position change from one element of a pack to the next.
struct InPack {
  int64 output;
  int64 position;
};

#define DECLARE(k, T, N) Pack<T, N> packs##k[BATCH];
#define LOAD(k, T, N) packs##k[b] = load<N>((const T*)at.of[k] + offsets[b][k]);
#define ELEMENT(k, T, N) , packs##k[b].lanes[w % N]

// Leaves the totals in each first lane. What the other lanes hold afterwards is never used.
FUNCTION void combine_lanes(Value* totals, int lane, int lanes, int lane_step) {
  __shared__ Value of_warps[RESULTS][THREADS];
  const int span = lanes * lane_step, next_warp = max(lane_step, 32);
  for (int distance = min(span, 32) / 2; distance >= lane_step; distance /= 2) {
    UNROLLED(r, RESULTS) combine(0, totals[r], __shfl_down_sync(0xFFFFFFFFu, totals[r], distance), totals[r]);
  }
  if (span <= next_warp) return;
  UNROLLED(r, RESULTS) of_warps[r][threadIdx.x] = totals[r];
  __syncthreads();
  for (int distance = next_warp; lane == 0 && distance < span; distance += next_warp) {
    UNROLLED(r, RESULTS) combine(0, totals[r], of_warps[r][threadIdx.x + distance], totals[r]);
  }
  __syncthreads();
}

extern "C" __global__ void reduce_chunks(Loops kept, Loops reduced, Addresses at, Sharing sharing, InPack in_pack) {
  const int lanes = sharing.lanes;
  const int lane_step = sharing.lane_step;
  const int lane = threadIdx.x / lane_step % lanes;
  const int column = threadIdx.x % lane_step + threadIdx.x / (lane_step * lanes) * lane_step;
  const int columns = blockDim.x / lanes;
  const Index tiles = ((Index)kept.count + columns - 1) / columns;
  for (Index task = blockIdx.x; task < tiles * (Index)sharing.chunks; task += gridDim.x) {
    const Index chunk = task / tiles;
    const Index result = task % tiles * columns + column;
    const bool active = result < (Index)kept.count;
    Index starts[OPERANDS] = {};
    kept.advance(result, starts);
    const Index first = chunk * (Index)sharing.chunk_length;
    const Index end = min(first + (Index)sharing.chunk_length, (Index)reduced.count);
    Value totals[WIDTH];
    UNROLLED(w, WIDTH) identity(0, totals[w]);
    for (Index i = first + lane; active && i < end; i += BATCH * lanes) {
      Index offsets[BATCH][OPERANDS];
      INPUTS(DECLARE)
      UNROLLED(b, BATCH) {
        const Index step = i + b * lanes;
        UNROLLED(k, OPERANDS) offsets[b][k] = starts[k] + (ONE_LOOP ? step * (Index)reduced.axes[0].strides[k] : 0);
        if (!ONE_LOOP) reduced.advance(step, offsets[b]);
      }
      UNROLLED(b, BATCH) if (i + b * lanes < end) { INPUTS(LOAD) }
      UNROLLED(b, BATCH) if (i + b * lanes < end) {
        UNROLLED(w, WIDTH) {
          Value value;
          program(offsets[b][POSITION] + w * (Index)in_pack.position INPUTS(ELEMENT), value);
          combine(0, totals[w], value, totals[w]);
        }
      }
    }
    UNROLLED(w, WIDTH) if (w >= RESULTS) combine(0, totals[0], totals[w], totals[0]);
    combine_lanes(totals, lane, lanes, lane_step);
    if (active && lane == 0) {
      Result* results = (Result*)at.of[OUTPUT] + chunk * sharing.chunk_stride + starts[OUTPUT];
      UNROLLED(r, RESULTS) results[r * in_pack.output] = Stored<Result>::of(totals[r]);
    }
  }
}
