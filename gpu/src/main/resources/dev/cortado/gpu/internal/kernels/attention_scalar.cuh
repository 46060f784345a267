// Attention's two products without tensor cores, for any type and head size. A tile stays in global
// memory, and each product passes it through shared memory, CHUNK columns at a time.

const int CHUNK = 256 / sizeof(Value), STEP = 16 / sizeof(Value), PITCH = CHUNK + STEP;
[[maybe_unused]] const int TILES_BYTES = (ROWS + COLUMNS) * PITCH * sizeof(Value);
typedef Vector<Value, STEP> Step;

INLINE Value exponential(Value x) { return exp(x * (Value)(1 / UNIT)); }

INLINE Vector<Element, 2> narrow_pair(Value a, Value b) {
  return {{Stored<Element>::of(a), Stored<Element>::of(b)}};
}

INLINE void start_copy(char* to, const void* from) { *(Step*)to = *(const Step*)from; }
INLINE void await_tiles() { __syncthreads(); }
template <int PENDING, int N> INLINE void await_product(Value (&)[N]) {}

template <int HEIGHT> struct Tile {
  Matrix<Element> matrix;
  int first, count;

  INLINE void start_loading() const {}

  INLINE void stage(Value* to, int first_column) const {
    const int PACKS = CHUNK / PACK, column = threadIdx.x % PACKS * PACK;
#pragma unroll 4
    for (int row = threadIdx.x / PACKS; row < HEIGHT; row += THREADS / PACKS) {
      const Pack pack = row < count ? matrix.pack_at(first + row, first_column + column) : Pack{};
      UNROLLED(i, PACK / STEP) {
        Step wide;
        UNROLLED(k, STEP) wide.of[k] = widen(pack.of[i * STEP + k]);
        *(Step*)(to + row * PITCH + column + i * STEP) = wide;
      }
    }
  }
};

INLINE Tile<ROWS> own_tile(int, const Matrix<Element>& matrix, int first, int end) {
  return {matrix, first, min(ROWS, end - first)};
}

INLINE Tile<COLUMNS> streamed_tile(int, const Matrix<Element>& matrix, int first, int end) {
  return {matrix, first, min(COLUMNS, end - first)};
}

INLINE void start_dots(Value (&dots)[COLUMNS / 2], const Tile<ROWS>& a, const Tile<COLUMNS>& b) {
  Value *left = (Value*)shared(), *right = left + ROWS * PITCH;
  UNROLLED(i, COLUMNS / 2) dots[i] = 0;
  ROLLED for (int first = 0; first < (int)a.matrix.columns; first += CHUNK) {
    __syncthreads();
    a.stage(left, first);
    b.stage(right, first);
    __syncthreads();
    const int depth = threadIdx.x / 32 * 16 < a.count ? min(CHUNK, (int)a.matrix.columns - first) : 0;
    ROLLED for (int at = 0; at < depth; at += STEP) {
      Step own[2];
      UNROLLED(half, 2) own[half] = *(const Step*)(left + row_of(half) * PITCH + at);
      UNROLLED(i, COLUMNS / 2) {
        const Step other = *(const Step*)(right + column_of(i) * PITCH + at);
        UNROLLED(k, STEP) dots[i] = fma(own[half_of(i)].of[k], other.of[k], dots[i]);
      }
    }
  }
}

template <bool CAREFUL>
INLINE void start_weighted_sums(
    Value (&sums)[SLICE / 2], const Value (&weights)[COLUMNS / 2], int rows, const Tile<COLUMNS>& b,
    int slice) {
  const int PART = SLICE < CHUNK ? SLICE : CHUNK;
  Value *left = (Value*)shared(), *right = left + ROWS * PITCH;
  const int depth = threadIdx.x / 32 * 16 < rows ? b.count : 0;
  UNROLLED(part, SLICE / PART) {
    __syncthreads();
    if (part == 0) UNROLLED(i, COLUMNS / 2) left[row_of(half_of(i)) * PITCH + column_of(i)] = weights[i];
    b.stage(right, slice * SLICE + part * PART);
    __syncthreads();
    ROLLED for (int at = 0; at < depth; at += STEP) {
      Step own[2];
      UNROLLED(half, 2) own[half] = *(const Step*)(left + row_of(half) * PITCH + at);
      UNROLLED(k, STEP) UNROLLED(i, PART / 2) {
        const auto pair = *(const Vector<Value, 2>*)(right + (at + k) * PITCH + column_of(i & ~1));
        const Value weight = own[half_of(i)].of[k];
        Value& sum = sums[part * PART / 2 + i];
        if (!CAREFUL || !is_skipped(weight)) sum = fma(weight, pair.of[i % 2], sum);
      }
    }
  }
}
