// What a stretch of a line does to the running value. `then` joins two adjacent stretches, and is
// associative, which is what lets a scan run in parallel. Value is float64 or int64.

// A float64 with an exponent of its own. A stretch's product may be far out of range while the
// running product is not, as after a 0.
struct Unbounded {
  float64 fraction;
  int64 exponent;

  static FUNCTION Unbounded of(float64 value, int64 exponent = 0) {
    int more = 0;
    const float64 fraction = frexp(value, &more);
    return {fraction, exponent + more};
  }

  // Returns the value divided by a power of two.
  FUNCTION float64 over(int64 power) const {
    const int64 FAR = 2000;
    return ldexp(fraction, (int)max(-FAR, min(exponent - power, FAR)));
  }

  FUNCTION Unbounded operator*(Unbounded other) const { return of(fraction * other.fraction, exponent + other.exponent); }

  FUNCTION Unbounded operator+(Unbounded other) const {
    const int64 power = fraction == 0 ? other.exponent : other.fraction == 0 ? exponent : max(exponent, other.exponent);
    return of(over(power) + other.over(power), power);
  }

  FUNCTION bool is_infinite() const { return fraction == fraction && fraction - fraction != 0; }
};

// GpuScan.Kind has the same numbers.
enum { PLAIN, FLOAT_PRODUCT, LINKED_SUM };
template <int> struct SummaryOf;

template <> struct SummaryOf<PLAIN> {
  Value total;

  static FUNCTION SummaryOf of(Value value, Value) { return {value}; }
  FUNCTION Value value() const { return total; }

  FUNCTION SummaryOf then(SummaryOf next) const {
    combine(0, total, next.total, next.total);
    return next;
  }
};

template <> struct SummaryOf<FLOAT_PRODUCT> {
  Unbounded product;

  static FUNCTION SummaryOf of(Value value, Value) { return {Unbounded::of(value)}; }
  FUNCTION Value value() const { return product.over(0); }
  FUNCTION SummaryOf then(SummaryOf next) const { return {product * next.product}; }
};

// Takes a running sum s to `sum + link * s`. A link of 0 stops an infinite sum.
template <> struct SummaryOf<LINKED_SUM> {
  Unbounded sum;
  Unbounded link;

  static FUNCTION SummaryOf of(Value value, Value link) { return {Unbounded::of(value), Unbounded::of(link)}; }
  FUNCTION Value value() const { return sum.over(0); }

  FUNCTION SummaryOf then(SummaryOf next) const {
    const bool cut = next.link.fraction == 0;
    return {
        cut && sum.is_infinite() ? next.sum : next.sum + next.link * sum,
        cut || link.fraction == 0 ? Unbounded{} : link * next.link};
  }
};

typedef SummaryOf<KIND> Summary;

// Changes nothing when it follows a stretch.
FUNCTION Summary empty_summary() {
  Value value;
  identity(0, value);
  return Summary::of(value, 1);
}
