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

// If CAREFUL, the result is skipped for a pair that does not count.
template <bool CAREFUL> INLINE Value probability_of(Value score, Value greatest, Value inverse, Value live) {
  const Value probability = exponential(score - greatest) * inverse;
  return CAREFUL ? weight_if(score != HIDDEN && live != 0, probability) : probability;
}

// `slope` is the gradient of the probability after dropout.
template <bool CAREFUL> INLINE Value score_gradient(Value probability, Value slope, Value factor, Value expected) {
  const Value gradient = probability * fma(CAREFUL && factor == 0 ? 0 : slope, factor, -expected);
  return CAREFUL ? weight_if(!is_skipped(probability), gradient) : gradient;
}
