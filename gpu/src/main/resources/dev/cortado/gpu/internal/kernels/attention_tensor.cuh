// Attention's two products on tensor cores, for 16-bit floats and heads of up to DEPTH values.
// Shared memory holds the block's OWN_TILES, and two stages of two streamed tiles.

#include "attention_ptx.cuh"

const int PANELS = (DEPTH + 63) / 64, ROW_BYTES = 128 * PANELS;
[[maybe_unused]] const int TILES_BYTES = (OWN_TILES * ROWS + 4 * COLUMNS) * ROW_BYTES;

INLINE Value exponential(Value x) { return power_of_two(x * (Value)(LOG2_E / UNIT)); }

INLINE Vector<Element, 2> narrow_pair(Value a, Value b) {
  const uint32 bits = pair_bits(a, b);
  return {{{(unsigned short)bits}, {(unsigned short)(bits >> 16)}}};
}

INLINE void await_tiles() {
  await_copies();
  publish_tiles();
  __syncthreads();
}

// Panels of 64 columns. The packs of a row are permuted by its number, so that the same pack of
// eight rows lies in different banks. This is PTX's 128-byte swizzle.
template <int HEIGHT> struct Tile {
  char* start;
  Matrix<Element> matrix;
  int first, end;

  INLINE char* pack_at(int row, int pack) const {
    return start + (pack / 8 * HEIGHT + row) * 128 + (pack % 8 ^ row % 8) * 16;
  }

  INLINE void start_loading() const {
    if (!ALL_PACKED && !matrix.packed) {
      ROLLED for (int i = threadIdx.x; i < HEIGHT * PANELS * 8; i += THREADS) {
        const int row = i / (PANELS * 8), pack = i % (PANELS * 8);
        *(Pack*)pack_at(row, pack) = first + row < end ? matrix.pack_at(first + row, pack * 8) : Pack{};
      }
      return;
    }
    if (first + HEIGHT <= end && (int)matrix.columns == PANELS * 64) start_copies<true>();
    else start_copies<false>();
  }

  template <bool WHOLE> INLINE void start_copies() const {
    const int AT_ONCE = THREADS / 8, row = threadIdx.x / 8, pack = threadIdx.x % 8;
    const Element* from = matrix.data + (first + row) * matrix.row_stride + pack * 8;
    UNROLLED(i, (HEIGHT + AT_ONCE - 1) / AT_ONCE) {
      if (HEIGHT % AT_ONCE != 0 && row + i * AT_ONCE >= HEIGHT) break;
      UNROLLED(panel, PANELS) {
        char* to = pack_at(row, pack) + (panel * HEIGHT + i * AT_ONCE) * 128;
        const bool inside =
            WHOLE || (first + row + i * AT_ONCE < end && panel * 64 + pack * 8 < (int)matrix.columns);
        start_copy(to, inside ? from + panel * 64 : matrix.data, inside ? 16 : 0);
      }
      from += AT_ONCE * matrix.row_stride;
    }
  }
};

INLINE Tile<ROWS> own_tile(int slot, const Matrix<Element>& matrix, int first, int end) {
  return {shared() + slot * ROWS * ROW_BYTES, matrix, first, end};
}

INLINE Tile<COLUMNS> streamed_tile(int slot, const Matrix<Element>& matrix, int first, int end) {
  return {shared() + (OWN_TILES * ROWS + slot * COLUMNS) * ROW_BYTES, matrix, first, end};
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

template <int PENDING, int N> INLINE void await_product(Value (&x)[N]) {
  await_groups<PENDING>();
  UNROLLED(i, N) pin(x[i]);
}

INLINE void start_dots(Value (&dots)[COLUMNS / 2], const Tile<ROWS>& a, const Tile<COLUMNS>& b) {
  const int group = ROWS > 64 ? uniform(threadIdx.x / 128) : 0;
  const uint32 left = in_packs(a.start) + group * 64 * 8, right = in_packs(b.start);
  open_group();
  UNROLLED(k, DEPTH / 16) UNROLLED(n, COLUMNS / 64) {
    const uint64 own = descriptor(left + (k / 4 * ROWS * 8 + k % 4 * 2));
    const uint64 other = descriptor(right + ((k / 4 * COLUMNS + n * 64) * 8 + k % 4 * 2));
    if (k == 0) group_dots<0>(dots + 32 * n, own, other);
    else group_dots<1>(dots + 32 * n, own, other);
  }
  close_group();
}

INLINE void start_product(
    Value (&sums)[SLICE / 2], uint32 (&weights)[COLUMNS / 4], const Tile<COLUMNS>& b, int slice) {
  const uint32 right = in_packs(b.start) + slice * (SLICE / 64) * COLUMNS * 8;
  UNROLLED(i, SLICE / 2) pin(sums[i]);
  UNROLLED(i, COLUMNS / 4) pin(weights[i]);
  open_group();
  UNROLLED(k, COLUMNS / 16) UNROLLED(n, SLICE / 64) {
    group_product(sums + 32 * n, weights + 4 * k, descriptor(right + (n * COLUMNS + k * 16) * 8));
  }
  close_group();
}

#else

template <int PENDING, int N> INLINE void await_product(Value (&)[N]) {}

INLINE void start_dots(Value (&dots)[COLUMNS / 2], const Tile<ROWS>& a, const Tile<COLUMNS>& b) {
  const int lane = threadIdx.x % 32;
  UNROLLED(i, COLUMNS / 2) dots[i] = 0;
  UNROLLED(k, DEPTH / 16) {
    uint32 own[4], other[4];
    load_matrices<false>(own, a.pack_at(threadIdx.x / 32 * 16 + lane % 16, 2 * k + lane / 16));
    UNROLLED(n, COLUMNS / 16) {
      load_matrices<false>(other, b.pack_at(16 * n + lane / 16 * 8 + lane % 8, 2 * k + lane / 8 % 2));
      UNROLLED(j, 2) warp_product(dots + 8 * n + 4 * j, own, other + 2 * j);
    }
  }
}

INLINE void start_product(
    Value (&sums)[SLICE / 2], uint32 (&weights)[COLUMNS / 4], const Tile<COLUMNS>& b, int slice) {
  const int lane = threadIdx.x % 32;
  UNROLLED(k, COLUMNS / 16) UNROLLED(n, SLICE / 16) {
    uint32 other[4];
    load_matrices<true>(other, b.pack_at(16 * k + lane % 16, slice * SLICE / 8 + 2 * n + lane / 16));
    UNROLLED(j, 2) warp_product(sums + 8 * n + 4 * j, weights + 4 * k, other + 2 * j);
  }
}

#endif

// Adds a tile's infinities and NaNs to the sums of the rows that count them, and leaves zeros in
// their place.
INLINE void take_out_non_finite(
    Value (&sums)[SLICE / 2], const Value (&weights)[COLUMNS / 2], const Tile<COLUMNS>& b, int slice) {
  Element* all = (Element*)b.start;
  bool found = false;
  ROLLED for (int i = threadIdx.x; i < COLUMNS * PANELS * 64; i += THREADS) found |= !is_finite(widen(all[i]));
  if (!__syncthreads_or(found)) return;
  ROLLED for (int k = 0; k < COLUMNS; k++) {
    Value weight[2] = {};
    UNROLLED(i, COLUMNS / 2) if (column_of(i) == k) weight[half_of(i)] = weights[i];
    UNROLLED(half, 2) weight[half] = __shfl_sync(WHOLE_WARP, weight[half], k / 2 % 4, 4);
    if (is_skipped(weight[0]) && is_skipped(weight[1])) continue;
    UNROLLED(i, SLICE / 2) {
      const Value x = widen(((Element*)b.pack_at(k, slice * SLICE / 8 + i / 4))[column_of(i) % 8]);
      if (!is_finite(x) && !is_skipped(weight[half_of(i)])) sums[i] += weight[half_of(i)] * x;
    }
  }
  __syncthreads();
  ROLLED for (int i = threadIdx.x; i < COLUMNS * PANELS * 64; i += THREADS) {
    if (!is_finite(widen(all[i]))) all[i] = {};
  }
  publish_tiles();
  __syncthreads();
}

template <bool CAREFUL>
INLINE void start_weighted_sums(
    Value (&sums)[SLICE / 2], const Value (&weights)[COLUMNS / 2], int, const Tile<COLUMNS>& b,
    int slice) {
  if (CAREFUL) take_out_non_finite(sums, weights, b, slice);
  uint32 narrow[COLUMNS / 4];
  UNROLLED(i, COLUMNS / 4) narrow[i] = pair_bits(weights[2 * i], weights[2 * i + 1]);
  start_product(sums, narrow, b, slice);
  if (CAREFUL) await_product<0>(sums);
}
