// Shared by both passes of a recurrent layer. A launch is one time step of both directions: the
// second runs from the last frame to the first, and a sample keeps its state past its length. A
// block multiplies the states of SAMPLES samples by the weights of UNITS hidden units, and then one
// thread per (sample, unit) applies the cell. In a WIDE layer a matmul has made the products, from
// states in the stored type, and every thread applies the cell.

const int UNITS = WIDE ? THREADS : 8;
const int SAMPLES = WIDE ? 1 : 8;
const int LINES = 4;
static_assert(WIDE || (LINES * SAMPLES == 32 && UNITS * 32 == THREADS), "a sum for each lane, a warp for each unit");

struct Layer {
  int64 steps;
  int64 samples;
  int64 directions;
  int64 cells;
  int64 outputs;
  const int64* lengths;
};

struct PerDirection {
  const Element* first;
  const Element* second;

  FUNCTION const Element* of(int64 direction) const { return direction ? second : first; }
};

// The direction, sample and hidden unit that a thread computes.
struct ThreadSlot {
  int64 direction, first_unit, first_sample, unit, sample, length;
  bool active;

  FUNCTION ThreadSlot(const Layer& layer, int64 units, int64 task) {
    const uint32 unit_tiles = (units + UNITS - 1) / UNITS;
    const uint32 rest = (uint32)task / unit_tiles;
    first_unit = (int64)((uint32)task % unit_tiles) * UNITS;
    direction = rest & (layer.directions - 1);
    first_sample = (int64)(rest >> (layer.directions - 1)) * SAMPLES;
    unit = first_unit + threadIdx.x % UNITS;
    sample = first_sample + threadIdx.x / UNITS;
    active = threadIdx.x < UNITS * SAMPLES && unit < units && sample < layer.samples;
    length = active ? min(layer.lengths[sample], layer.steps) : 0;
  }

  FUNCTION int64 frame(const Layer& layer, int64 step) const {
    return direction ? layer.steps - 1 - step : step;
  }

  FUNCTION bool runs(const Layer& layer, int64 step) const {
    return frame(layer, step) >= 0 && frame(layer, step) < length;
  }

  // The offset in an array (D, N, width).
  FUNCTION int64 in_state(const Layer& layer, int64 width) const {
    return (direction * layer.samples + sample) * width + unit;
  }

  // The offset in an array (D, GATES, N, H).
  FUNCTION int64 in_gate(const Layer& layer, int gate) const {
    return ((direction * GATES + gate) * layer.samples + sample) * layer.cells + unit;
  }

  // The offset in an array (T, N, D, width).
  FUNCTION int64 in_frame(const Layer& layer, int64 step, int64 width) const {
    return ((frame(layer, step) * layer.samples + sample) * layer.directions + direction) * width + unit;
  }
};

#define FOR_EACH_TASK(task, layer, units)                                                           \
  for (int64 task = blockIdx.x;                                                                     \
       task < (units + UNITS - 1) / UNITS * ((layer.samples + SAMPLES - 1) / SAMPLES) * layer.directions; \
       task += gridDim.x)

// Leaves the warp's total of sums[lane] in sums[0]. Each exchange halves the sums that a lane keeps.
FUNCTION void total_for_each_lane(Value (&sums)[32]) {
#pragma unroll
  for (int level = 0; level < 5; level++) {
    const int half = 16 >> level;
    const bool upper = threadIdx.x & half;
#pragma unroll
    for (int i = 0; i < 16; i++) {
      if (i < half) {
        const Value low = sums[i], high = sums[i + half];
        sums[i] = (upper ? high : low) + __shfl_xor_sync(0xFFFFFFFFu, upper ? low : high, half);
      }
    }
  }
}

// Multiplies states (D, N, depth) by weights (PARTS, units, depth). A thread that `needs` them gets
// the products for its sample and unit. A warp reads LINES rows of weights: one unit's parts
// (gates), or, if there is one part, a slice of the depth of several units.
template <int PARTS>
FUNCTION void multiply(
    Value* products, bool needs, const Layer& layer, const ThreadSlot& slot, const Value* states,
    PerDirection weights, int64 units, int64 depth) {
  __shared__ Value totals[UNITS][32 + 1];
  const int GROUPS = PARTS > 1 ? UNITS : UNITS / LINES;
  const int SHARES = UNITS / GROUPS;
  if (!__syncthreads_or(needs)) return;
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  // Past an edge, the last line or sample is read again, and its sums go unused.
  const Element* lines[LINES];
  const Value* rows[SAMPLES];
#pragma unroll
  for (int i = 0; i < LINES; i++) {
    const int64 unit = slot.first_unit + (PARTS > 1 ? warp : warp % GROUPS * LINES + i);
    const int64 line = (i < PARTS ? i : 0) * units + min(unit, units - 1);
    lines[i] = weights.of(slot.direction) + line * depth;
  }
#pragma unroll
  for (int j = 0; j < SAMPLES; j++) {
    const int64 sample = min(slot.first_sample + j, layer.samples - 1);
    rows[j] = states + (slot.direction * layer.samples + sample) * depth;
  }
  Value sums[32] = {};
#pragma unroll 4
  for (int64 k = warp / GROUPS * 32 + lane; k < depth; k += SHARES * 32) {
    Value line[LINES];
#pragma unroll
    for (int i = 0; i < LINES; i++) line[i] = widen(lines[i][k]);
#pragma unroll
    for (int j = 0; j < SAMPLES; j++) {
      const Value state = rows[j][k];
#pragma unroll
      for (int i = 0; i < LINES; i++) sums[i * SAMPLES + j] = fma(line[i], state, sums[i * SAMPLES + j]);
    }
  }
  total_for_each_lane(sums);
  totals[warp][lane] = sums[0];
  __syncthreads();
  if (!needs) return;
  const int unit = threadIdx.x % UNITS, sample = threadIdx.x / UNITS;
  if (PARTS > 1) {
#pragma unroll
    for (int i = 0; i < PARTS; i++) products[i] = totals[unit][i * SAMPLES + sample];
  } else {
#pragma unroll
    for (int share = 0; share < SHARES; share++) {
      products[0] += totals[share * GROUPS + unit / LINES][unit % LINES * SAMPLES + sample];
    }
  }
}

// Arguments of a cell's program.
#define GIVEN(k, T, N) , given[k]
#define SAVED_VALUE(k, T, N) , saved[k]
#define RESULT(k, T, N) , results[k]
