// The mean and variance of each set (the values normalized together), and their gradients.

struct Moments {
  Value mean;
  Value variance;
};

// Returns the median of three of `count` values. Sums are of differences from it, so that neither a
// large mean nor one outlier costs the other values their digits.
template <typename Read> FUNCTION Value typical_of(int64 count, Read read) {
  const Value a = read(0), b = read(count > 1), c = read(count > 2 ? 2 : 0);
  return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

struct Norm {
  int64 channels;
  int64 sets;
  int64 centred;
  float64 inverse_count;
  float64 epsilon;
  const Value* weight;
  Value* statistics;

  // The sums are of values minus `shift`, one of them, so a large mean causes no cancellation.
  FUNCTION Moments moments(float64 shift, float64 sum, float64 squares) const {
    const float64 shifted_mean = centred ? sum * inverse_count : 0;
    return {(Value)(shift + shifted_mean), (Value)float_max(squares * inverse_count - shifted_mean * shifted_mean, 0.0)};
  }

  FUNCTION Moments get(int64 set) const { return {statistics[set], statistics[sets + set]}; }

  FUNCTION void put(int64 set, Moments moments) const {
    statistics[set] = moments.mean;
    statistics[sets + set] = moments.variance;
  }

  FUNCTION float64 scale(Moments moments) const { return 1 / sqrt(moments.variance + epsilon); }

  // The gradient of each x through the mean, given the sum of g times the weight.
  FUNCTION float64 through_mean(float64 scale, float64 sum) const {
    return centred ? -scale * sum * inverse_count : 0;
  }

  // The coefficient of x - mean in the gradient of x through the variance, given the sum of g times
  // the weight times x - mean.
  FUNCTION float64 through_variance(float64 scale, float64 sum) const {
    return -scale * sum * inverse_count * scale * scale;
  }
};
