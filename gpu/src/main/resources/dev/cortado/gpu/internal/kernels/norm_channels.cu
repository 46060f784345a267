// Batch, group and instance norm. A line is one channel of the batch, or of one sample; a set is
// the lines normalized together. The first kernel sums chunks of each line, the second combines
// each set's sums into factors for its lines, and a map applies the factors.

#include "lanes.cuh"
#include "norm.cuh"

struct Lines {
  int64 count;
  int64 length;
  int64 in_set;
  int64 chunks;
  int64 positions;
  int64 channels_last;

  FUNCTION Index start(const Norm& norm, Index line) const {
    const Index channel = line % (Index)norm.channels;
    return channels_last ? (line - channel) * (Index)positions + channel : line * (Index)positions;
  }

  FUNCTION Index offset(const Norm& norm, Index i) const {
    const Index channels = norm.channels;
    return WIDTH > 1 || channels_last ? i * channels : i + i / (Index)positions * (channels - 1) * (Index)positions;
  }

  FUNCTION float64 shift(const Norm& norm, const Element* x, Index set) const {
    return widen(x[start(norm, set * (Index)in_set)]);
  }
};

struct Sums {
  float64 plain;
  float64 products;
};

struct alignas(sizeof(Element) * WIDTH) Channels { Element of[WIDTH]; };

// A thread sums this many values in the compute type, and then adds them to its float64 sums.
const int RUN = 32;

// Sums a and a * (x - centre), where a is the gradient if BACKWARD, and else x - centre. A thread
// reads WIDTH adjacent channels, and `lanes` threads share them.
extern "C" __global__ void __launch_bounds__(256) norm_sums(
    Norm norm, Lines lines, const Element* x, const Element* gradient, Sums* sums, int64 lanes) {
  __shared__ Sums of_lanes[256 * WIDTH];
  const int columns = blockDim.x / (int)lanes;
  const int lane = lines.channels_last ? threadIdx.x / columns : threadIdx.x % (int)lanes;
  const int column = lines.channels_last ? threadIdx.x % columns : threadIdx.x / (int)lanes;
  const int tile_lines = columns * WIDTH;
  const Index tiles = ((Index)lines.count + tile_lines - 1) / tile_lines;
  const Index stride = lines.chunks * lanes;
  for (Index task = blockIdx.x; task < tiles * (Index)lines.chunks; task += gridDim.x) {
    const Index chunk = task / tiles;
    const Index first_line = task % tiles * tile_lines;
    const Index line = first_line + column * WIDTH;
    Sums* own = of_lanes + lane * tile_lines + column * WIDTH;
    for (int c = 0; c < WIDTH; c++) own[c] = {};
    const Index start = lines.start(norm, line);
    Index i = chunk * (Index)lanes + lane;
    while (line < (Index)lines.count && i < (Index)lines.length) {
      const int count = min((Index)RUN, ((Index)lines.length - i + stride - 1) / stride);
      Value origin[WIDTH], plain[WIDTH] = {}, products[WIDTH] = {};
#pragma unroll
      for (int c = 0; c < WIDTH; c++) {
        const auto of_run = [&](int k) {
          const Channels values = *(const Channels*)(x + (start + lines.offset(norm, i + k * stride)));
          return widen(values.of[c]);
        };
        origin[c] = BACKWARD ? norm.get((line + c) / (Index)lines.in_set).mean : typical_of(count, of_run);
      }
#pragma unroll 4
      for (int k = 0; k < count; k++) {
        const Index at = start + lines.offset(norm, i + k * stride);
        const Channels values = *(const Channels*)(x + at);
        const Channels terms = BACKWARD ? *(const Channels*)(gradient + at) : values;
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
          const Value deviation = widen(values.of[c]) - origin[c];
          const Value term = BACKWARD ? widen(terms.of[c]) : deviation;
          plain[c] += term;
          products[c] = fma(term, deviation, products[c]);
        }
      }
      i += count * stride;
#pragma unroll
      for (int c = 0; c < WIDTH; c++) {
        const float64 gap = BACKWARD ? 0 : origin[c] - lines.shift(norm, x, (line + c) / (Index)lines.in_set);
        own[c].plain += plain[c] + count * gap;
        own[c].products += products[c] + (BACKWARD ? 0 : gap * (2.0 * plain[c] + count * gap));
      }
    }
    __syncthreads();
    for (int k = threadIdx.x; k < tile_lines && first_line + k < (Index)lines.count; k += blockDim.x) {
      Sums total = {};
      for (int each = 0; each < (int)lanes; each++) {
        total.plain += of_lanes[each * tile_lines + k].plain;
        total.products += of_lanes[each * tile_lines + k].products;
      }
      sums[(first_line + k) * lines.chunks + chunk] = total;
    }
    __syncthreads();
  }
}

// Sets `factors` (2, lines) to the mean and the scale times the weight.
extern "C" __global__ void norm_factors(
    Norm norm, Lines lines, const Element* x, const Sums* sums, Value* factors, Rows sets) {
  const int64 terms = lines.in_set * lines.chunks;
  FOR_EACH_ROW(set, sets) {
    Sums own = {};
    FOR_EACH_IN_ROW(i, terms, set, sets) {
      own.plain += sums[set * terms + i].plain;
      own.products += sums[set * terms + i].products;
    }
    own = {all_reduce<Sum>(own.plain, sets.lanes), all_reduce<Sum>(own.products, sets.lanes)};
    if (set >= sets.count) continue;
    const Moments moments = norm.moments(lines.shift(norm, x, set), own.plain, own.products);
    if (sets.lane() == 0) norm.put(set, moments);
    FOR_EACH_IN_ROW(i, lines.in_set, set, sets) {
      const int64 line = set * lines.in_set + i;
      factors[line] = moments.mean;
      factors[lines.count + line] = norm.scale(moments) * norm.weight[line % norm.channels];
    }
  }
}

// Sets `factors` (4, lines) to those above, the factor of x - mean and a constant, and `partials`
// (N or 1, 2, C) to each line's part in the gradients of the weight and the bias. `chunk_lanes` of a
// set's lanes share a line.
extern "C" __global__ void norm_gradient_factors(
    Norm norm, Lines lines, const Sums* sums, Value* factors, Value* partials, int64 chunk_lanes, Rows sets) {
  const int own_chunk = sets.lane() % (int)chunk_lanes;
  FOR_EACH_ROW(set, sets) {
    const Moments moments = norm.get(min(set, sets.count - 1));
    const float64 scale = norm.scale(moments);
    Sums weighted = {};
    for (int64 first = 0; first < lines.in_set; first += sets.lanes / chunk_lanes) {
      const int64 member = first + sets.lane() / (int)chunk_lanes;
      const int64 line = set * lines.in_set + member;
      const bool active = set < sets.count && member < lines.in_set;
      Sums own = {};
      for (int64 chunk = own_chunk; active && chunk < lines.chunks; chunk += chunk_lanes) {
        own.plain += sums[line * lines.chunks + chunk].plain;
        own.products += sums[line * lines.chunks + chunk].products;
      }
      own = {all_reduce<Sum>(own.plain, chunk_lanes), all_reduce<Sum>(own.products, chunk_lanes)};
      if (active && own_chunk == 0) {
        const int64 channel = line % norm.channels;
        partials[2 * line - channel] = own.products * scale;
        partials[2 * line - channel + norm.channels] = own.plain;
        weighted.plain += own.plain * norm.weight[channel];
        weighted.products += own.products * norm.weight[channel];
      }
    }
    weighted = {all_reduce<Sum>(weighted.plain, sets.lanes), all_reduce<Sum>(weighted.products, sets.lanes)};
    FOR_EACH_IN_ROW(i, lines.in_set, set, sets) {
      const int64 line = set * lines.in_set + i;
      factors[line] = moments.mean;
      factors[lines.count + line] = scale * norm.weight[line % norm.channels];
      factors[2 * lines.count + line] = norm.through_variance(scale, weighted.products);
      factors[3 * lines.count + line] = norm.through_mean(scale, weighted.plain);
    }
  }
}
