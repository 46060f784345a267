// Reductions across lanes: the threads that cooperate on one result.

const uint32 WHOLE_WARP = 0xFFFFFFFFu;
#define MINUS_INFINITY bitcast((int32)0xFF800000u)

struct Sum {
  template <typename T> FUNCTION T operator()(T a, T b) const { return a + b; }
};

struct Max {
  template <typename T> FUNCTION T operator()(T a, T b) const { return float_max(a, b); }
};

// An all-reduce over `lanes` adjacent threads, a power of two. The whole block must call it, or the
// whole warp if the lanes are within one.
template <typename Combine, typename T> FUNCTION T all_reduce(T value, int lanes) {
  __shared__ T of_warps[32];
  const auto in_warp = [&](int count) {
#pragma unroll
    for (int distance = 16; distance > 0; distance /= 2) {
      if (distance < count) value = Combine()(value, __shfl_xor_sync(WHOLE_WARP, value, distance));
    }
  };
  in_warp(lanes);
  if (lanes > 32) {
    const int warps = lanes / 32;
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = of_warps[(threadIdx.x / 32 & -warps) + (threadIdx.x & (warps - 1))];
    __syncthreads();
    in_warp(warps);
  }
  return value;
}

// The same over threads that are `step` apart, also a power of two, in a block of at most 256.
template <typename Combine, typename T> FUNCTION T all_reduce(T value, int lanes, int step) {
  __shared__ T values[256];
  for (int distance = lanes * step / 2; distance >= step; distance /= 2) {
    T other;
    if (distance < 32) {
      other = __shfl_xor_sync(WHOLE_WARP, value, distance);
    } else {
      values[threadIdx.x] = value;
      __syncthreads();
      other = values[threadIdx.x ^ distance];
      __syncthreads();
    }
    value = Combine()(value, other);
  }
  return value;
}

// Assigns `lanes` adjacent threads to each row. RowGrid.java fills it in.
struct Rows {
  int64 count;
  int64 lanes;

  FUNCTION int lane() const { return threadIdx.x & ((int)lanes - 1); }
  FUNCTION int in_block() const { return threadIdx.x >> (__ffs((int)lanes) - 1); }
  FUNCTION int64 per_block() const { return blockDim.x >> (__ffs((int)lanes) - 1); }
};

// A block's threads iterate equally often, for the barriers, so `row` may be out of range.
#define FOR_EACH_ROW(row, rows)                                     \
  for (int64 row = blockIdx.x * rows.per_block() + rows.in_block(); \
       row - rows.in_block() < rows.count; row += gridDim.x * rows.per_block())

// Visits this lane's share of a row, or nothing if there is no such row.
#define FOR_EACH_IN_ROW(i, length, row, rows) \
  for (int64 i = rows.lane(); row < rows.count && i < (length); i += rows.lanes)
