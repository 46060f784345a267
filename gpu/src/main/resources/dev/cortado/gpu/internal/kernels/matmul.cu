// Batched matmul. A block computes a square TILE of the output, and each thread 4 by 4 of that.

typedef LoopsOf<Index, RANK, 3> Loops;
const int DEPTH = 16;
const int SPAN = TILE / 4;
static_assert(SPAN * SPAN == THREADS, "the threads cover the tile");

// One operand. Its lines are the rows of a, or the columns of b.
struct Factor {
  int64 lines;
  int64 line_stride;
  int64 depth_stride;
};

// Rows are padded by one to avoid bank conflicts.
typedef Value Panel[DEPTH][TILE + 1];

FUNCTION float32 multiply_add(float32 a, float32 b, float32 c) { return fmaf(a, b, c); }
FUNCTION float64 multiply_add(float64 a, float64 b, float64 c) { return fma(a, b, c); }

// Adjacent threads read along the smaller stride, for coalescing. Out of bounds reads as 0.
FUNCTION void load_panel(
    Panel& panel, const Element* matrix, Factor factor, int64 first_line, int64 first, int64 depth) {
  const bool along_depth = factor.depth_stride < factor.line_stride;
#pragma unroll
  for (int turn = 0; turn < DEPTH * TILE / THREADS; turn++) {
    const int i = turn * THREADS + threadIdx.x;
    const int line = along_depth ? i / DEPTH : i % TILE;
    const int k = along_depth ? i % DEPTH : i / TILE;
    const int64 offset = (first_line + line) * factor.line_stride + (first + k) * factor.depth_stride;
    const bool inside = first_line + line < factor.lines && first + k < depth;
    panel[k][line] = inside ? widen(matrix[offset]) : 0;
  }
}

extern "C" __global__ void matmul_tiles(
    Loops batch, Result* output, const Element* a, Factor rows, const Element* b, Factor columns,
    int64 depth, const Element* bias, int64 bias_stride) {
  __shared__ Panel a_panel;
  __shared__ Panel b_panel;
  const int own_row = threadIdx.x / SPAN;
  const int own_column = threadIdx.x % SPAN;
  const int64 across = (columns.lines + TILE - 1) / TILE;
  const int64 tiles = (rows.lines + TILE - 1) / TILE * across;
  for (int64 task = blockIdx.x; task < batch.count * tiles; task += gridDim.x) {
    Index starts[3] = {};
    batch.advance(task / tiles, starts);
    const int64 first_row = task % tiles / across * TILE;
    const int64 first_column = task % across * TILE;
    const bool active = first_row + own_row < rows.lines && first_column + own_column < columns.lines;
    Value sums[4][4] = {};
    for (int64 first = 0; first < depth; first += DEPTH) {
      load_panel(a_panel, a + starts[1], rows, first_row, first, depth);
      load_panel(b_panel, b + starts[2], columns, first_column, first, depth);
      __syncthreads();
      if (active) {
#pragma unroll
        for (int k = 0; k < DEPTH; k++) {
#pragma unroll
          for (int i = 0; i < 4; i++) {
#pragma unroll
            for (int j = 0; j < 4; j++) {
              sums[i][j] = multiply_add(
                  a_panel[k][own_row + i * SPAN], b_panel[k][own_column + j * SPAN], sums[i][j]);
            }
          }
        }
      }
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 4; i++) {
#pragma unroll
      for (int j = 0; j < 4; j++) {
        const int64 row = first_row + own_row + i * SPAN;
        const int64 column = first_column + own_column + j * SPAN;
        if (row < rows.lines && column < columns.lines) {
          const Value sum = bias ? sums[i][j] + widen(bias[column * bias_stride]) : sums[i][j];
          output[starts[0] + row * columns.lines + column] = Stored<Result>::of(sum);
        }
      }
    }
  }
}
