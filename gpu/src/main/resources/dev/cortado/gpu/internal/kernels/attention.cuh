// What the kernels of attention share (Dao et al., 2022; Dao, 2023). A block owns ROWS rows, 16 for
// each warp, and streams tiles of COLUMNS columns past them. Rows are queries and columns are keys,
// except where a template says BY_KEY. A block computes SLICE columns of its result.
//
// A hidden pair has a weight of 0, and 0 times NaN is NaN. So a block whose result is not finite
// runs again, CAREFUL, and skips such pairs. That changes no bit of what was finite.

#define INLINE __device__ __forceinline__
#define UNROLLED(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define ROLLED _Pragma("unroll 1")
#define HIDDEN ((Value)bitcast((int32)0xFF800000u))

const uint32 WHOLE_WARP = 0xFFFFFFFFu;
const int THREADS = 2 * ROWS;
const int PACK = 16 / sizeof(Element);
constexpr Value LARGEST = sizeof(Value) == 4 ? 3.4028234663852886e38 : 1.7976931348623157e308;

// For 16-bit floats, scores and the maxima among the statistics are multiplied by UNIT, which saves
// tensor cores a product for each exponential. A mask of floats rules that out, since its lowest values
// would overflow. The plain kernels use the same unit, since either kind may follow the other.
constexpr float64 LOG2_E = 1.4426950408889634;
constexpr float64 UNIT = sizeof(Element) == 2 && sizeof(MaskElement) == 1 ? LOG2_E : 1;

INLINE char* shared() {
  extern __shared__ __align__(1024) char memory[];
  return memory;
}

template <typename T, int N> struct __align__(N * sizeof(T)) Vector { T of[N]; };
typedef Vector<Element, PACK> Pack;

// A thread holds part of two rows of each result, laid out as the tensor cores' accumulators are.
INLINE int half_of(int i) { return i >> 1 & 1; }
INLINE int row_of(int half) { return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + 8 * half; }
INLINE int column_of(int i) { return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2; }

INLINE Value sum_of_row(Value x) {
  x += __shfl_xor_sync(WHOLE_WARP, x, 1);
  return x + __shfl_xor_sync(WHOLE_WARP, x, 2);
}

INLINE Value max_of_row(Value x) {
  x = fmax(x, __shfl_xor_sync(WHOLE_WARP, x, 1));
  return fmax(x, __shfl_xor_sync(WHOLE_WARP, x, 2));
}

INLINE bool is_finite(Value x) { return fabs(x) <= LARGEST; }

template <int N> INLINE bool all_finite(const Value (&x)[N]) {
  Value zero = 0;
  UNROLLED(i, N) zero = fma(x[i], (Value)0, zero);
  return zero == 0;
}

// A careful product skips the weights that are -0. Adding 0 keeps any other from being that.
INLINE Value weight_if(bool counts, Value weight) { return counts ? weight + (Value)0 : -(Value)0; }
INLINE bool is_skipped(Value weight) { return weight == 0 && bitcast(weight) != 0; }

template <typename T> struct Matrix {
  T* data;
  int64 row_stride, column_stride, columns;
  int64 packed;  // Whether each row consists of whole, aligned packs.

  INLINE T& at(int row, int column) const { return data[row * row_stride + column * column_stride]; }

  // Gives zeros past the end of the row.
  INLINE Pack pack_at(int row, int column) const {
    if (packed && column < (int)columns) return *(const Pack*)(data + row * row_stride + column);
    Pack pack = {};
    UNROLLED(i, PACK) if (column + i < (int)columns) pack.of[i] = at(row, column + i);
    return pack;
  }
};

// The order of GpuAttention.operands.
enum Operand {
  QUERY, KEY, VALUE, OUTPUT, MASK, STATISTICS,
  OUTPUT_GRADIENT, QUERY_GRADIENT, KEY_GRADIENT, VALUE_GRADIENT, MASK_GRADIENT, OPERANDS
};

struct Problem {
  LoopsOf<Index, RANK, OPERANDS> heads;
  Matrix<char> operands[OPERANDS];
  int64 queries, keys;
  // Query i sees the keys before reach + offset + i * reach_step.
  int64 reach, reach_step;
  const int64* offset;
  float64 scale;
  const char* dropout_arguments[4];

  template <typename T = Element> INLINE Matrix<T> matrix(Operand which, Index head) const {
    Index offsets[OPERANDS] = {};
    heads.advance(head, offsets);
    const Matrix<char>& m = operands[which];
    return {(T*)m.data + offsets[which], m.row_stride, m.column_stride, m.columns, m.packed};
  }
};

// One block's work. The tasks of a head are adjacent, so that they find its operands in the cache.
struct Task {
  Index head;
  int tile, slice, split;
};

struct Tasks {
  int64 tiles, slices, splits;

  INLINE Task operator[](uint32 block) const {
    const uint32 of_tile = slices * splits, of_head = of_tile * tiles, in_tile = block % of_tile;
    const int slice = TENSOR_CORES && DEPTH <= SLICE ? 0 : in_tile % (uint32)slices;
    return {block / of_head, (int)(block % of_head / of_tile), slice, (int)(in_tile / (uint32)slices)};
  }
};

// Tells the compiler that a value is the same in all lanes, so that it can use scalar registers.
template <typename T> INLINE T uniform(T x) { return __shfl_sync(WHOLE_WARP, x, 0); }

// Runs `pass`, which stores its results and tells whether they were finite. The second call's task
// looks new to the compiler, which would otherwise keep values for it in registers.
#define RUN_TASK(tasks, pass, ...)                                      \
  if (!__syncthreads_and(pass<false>(tasks[blockIdx.x], __VA_ARGS__))) { \
    pass<true>(tasks[uniform(blockIdx.x)], __VA_ARGS__);                \
  }

#if TENSOR_CORES && __CUDA_ARCH__ >= 800
#include "attention_tensor.cuh"
#else
#include "attention_scalar.cuh"
#endif

// Stores this thread's part of a slice, for the rows before `end`.
INLINE void store_rows(
    const Matrix<Element>& to, int first, int end, int slice, const Value (&x)[SLICE / 2]) {
  UNROLLED(half, 2) {
    const int row = first + row_of(half);
    if (row >= end) continue;
    Element* start = &to.at(row, 0);
    UNROLLED(j, SLICE / 8) {
      const int i = 4 * j + 2 * half, column = slice * SLICE + column_of(i);
      if (column >= (int)to.columns) continue;
      const Vector<Element, 2> pair = narrow_pair(x[i], x[i + 1]);
      if (to.packed) {
        *(Vector<Element, 2>*)(start + column) = pair;
      } else {
        start[column * to.column_stride] = pair.of[0];
        if (column + 1 < (int)to.columns) start[(column + 1) * to.column_stride] = pair.of[1];
      }
    }
  }
}

#include "attention_masks.cuh"
#include "attention_dropout.cuh"
