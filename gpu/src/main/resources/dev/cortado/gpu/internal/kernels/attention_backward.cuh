// The backward pass of attention is two kernels, which both recompute the probabilities: one for
// the queries' gradients, and then one for the keys' and values'. Each sum so has a single owner.

#include "attention.cuh"

// What the first kernel leaves the second about each query. EXPECTED is the sum of the probabilities
// times their gradients, and LIVE is whether the output gradient is other than 0.
enum Summary { GREATEST, INVERSE, EXPECTED, LIVE, SUMMARY_ROWS };

// An array (heads, SUMMARY_ROWS, length), whose length is padded to whole tiles.
struct Summaries {
  Value* data;
  int64 length;

  INLINE Value* of(int64 head, int row) const { return data + (head * SUMMARY_ROWS + row) * length; }
};

// Replaces a score by its probability after dropout, and that one's gradient by the score's.
template <bool CAREFUL>
INLINE void differentiate(Value& score, Value& gradient, const Value (&query)[SUMMARY_ROWS], Value factor) {
  const bool counts = score != HIDDEN && query[LIVE] != 0;
  const Value probability = exponential(score - query[GREATEST]) * query[INVERSE];
  gradient = probability * fma(CAREFUL && factor == 0 ? 0 : gradient, factor, -query[EXPECTED]);
  score = probability * factor;
  if (CAREFUL) {
    gradient = weight_if(counts, gradient);
    score = weight_if(counts && factor != 0, score);
  }
}
