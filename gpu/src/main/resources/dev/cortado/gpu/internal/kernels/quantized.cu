// A product of a few rows with a quantized weight. A warp computes one result, and each of its
// threads decodes a word of codes at a time. CodeLayout.java describes the codes.

#include "lanes.cuh"

const int CODES = 32 / BITS;

extern "C" __global__ void quantized_rows(
    const Element* x, const uint32* words, const float32* groups, const float32* columns,
    const Element* bias, Element* output, int64 count, int64 depth, int64 outputs,
    int64 row_words, Rows results) {
  FOR_EACH_ROW(result, results) {
    // Neighboring warps share a row of the weight, so that it is read from memory once.
    const int64 row = result % count, feature = result / count;
    float32 sum = 0;
    FOR_EACH_IN_ROW(word, row_words, result, results) {
      const int64 at = feature * row_words + word;
      const uint32 codes = words[at];
      const float32* group = groups + at / GROUP_WORDS * 2;
      const int64 first = BITS == 8 ? 4 * word : word / 8 * 64 + word % 8 * 4;
#pragma unroll
      for (int i = 0; i < CODES; i++) {
        const int64 k = first + (BITS == 8 ? i : i / 2 + i % 2 * 32);
        if (k < depth) {
          const float32 code = (codes >> (i * BITS)) & ((1 << BITS) - 1);
          const float32 weight = fmaf(fmaf(code, group[0], group[1]), columns[2 * k], columns[2 * k + 1]);
          sum = fmaf(weight, widen(x[row * depth + k]), sum);
        }
      }
    }
    sum = all_reduce<Sum>(sum, results.lanes);
    if (result < results.count && results.lane() == 0) {
      output[row * outputs + feature] = Stored<Element>::of(bias ? sum + widen(bias[feature]) : sum);
    }
  }
}
