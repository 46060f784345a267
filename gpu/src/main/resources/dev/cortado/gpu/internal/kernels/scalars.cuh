// The storage types, and the IR operations whose C++ semantics differ from Interpreter's.

#define FUNCTION __device__ inline

typedef float float32;
typedef double float64;
typedef signed char int8;
typedef unsigned char uint8;
typedef int int32;
typedef long long int64;
typedef unsigned int uint32;
typedef unsigned long long uint64;
struct float16 { unsigned short bits; };
struct bfloat16 { unsigned short bits; };
struct bool8 { unsigned char bits; };

FUNCTION int32 bitcast(float32 x) { return __float_as_int(x); }
FUNCTION float32 bitcast(int32 x) { return __int_as_float(x); }
FUNCTION int64 bitcast(float64 x) { return __double_as_longlong(x); }
FUNCTION float64 bitcast(int64 x) { return __longlong_as_double(x); }

// widen(x) gives a stored value in its computed type.
template <typename T> FUNCTION T widen(T x) { return x; }
FUNCTION int32 widen(int8 x) { return x; }
FUNCTION int32 widen(uint8 x) { return x; }
FUNCTION bool widen(bool8 x) { return x.bits != 0; }
FUNCTION float32 widen(bfloat16 x) { return bitcast((int32)((uint32)x.bits << 16)); }

FUNCTION float32 widen(float16 x) {
  float32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
}

FUNCTION unsigned short float16_bits(float32 x) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
  return bits;
}

FUNCTION unsigned short bfloat16_bits(float32 x) {
  uint32 bits = bitcast(x);
  return x != x ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// Rounds to odd, so that a further conversion to a 16-bit float does not round twice.
FUNCTION float32 round_to_odd(float32 x) { return x; }
template <typename T> FUNCTION float32 round_to_odd(T value) {
  float64 x = value;
  float32 nearest = (float32)x;
  if (nearest == x || x != x) return nearest;
  return bitcast((bitcast(nearest) - (fabs((float64)nearest) > fabs(x))) | 1);
}

template <typename Integer, typename Float> FUNCTION Integer saturate_to(Float x) {
  const Integer most = (Integer)(~0ULL >> (65 - 8 * sizeof(Integer)));
  const Float limit = -(Float)(-most - 1);
  return x != x ? 0 : x >= limit ? most : x <= -limit ? -most - 1 : (Integer)x;
}

// Stored<T>::of(x) converts a value of any computed type, as Scalars.cast does.
template <typename T> struct Stored {
  template <typename V> static FUNCTION T of(V x) { return (T)x; }
};
template <typename T, typename Saturated> struct StoredInteger {
  template <typename V> static FUNCTION T of(V x) { return (T)x; }
  static FUNCTION T of(float32 x) { return (T)saturate_to<Saturated>(x); }
  static FUNCTION T of(float64 x) { return (T)saturate_to<Saturated>(x); }
};
template <> struct Stored<int8> : StoredInteger<int8, int32> {};
template <> struct Stored<uint8> : StoredInteger<uint8, int32> {};
template <> struct Stored<int32> : StoredInteger<int32, int32> {};
template <> struct Stored<int64> : StoredInteger<int64, int64> {};
template <> struct Stored<bool8> {
  template <typename V> static FUNCTION bool8 of(V x) { return {(unsigned char)(x != 0)}; }
};
template <> struct Stored<float16> {
  template <typename V> static FUNCTION float16 of(V x) { return {float16_bits(round_to_odd(x))}; }
};
template <> struct Stored<bfloat16> {
  template <typename V> static FUNCTION bfloat16 of(V x) { return {bfloat16_bits(round_to_odd(x))}; }
};

// Signed overflow is undefined, so integers that may wrap go through their unsigned types.
FUNCTION uint32 wrapping(int32 x) { return x; }
FUNCTION uint64 wrapping(int64 x) { return x; }

template <typename T> FUNCTION T quotient(T a, T b) {
  return b == 0 ? 0 : b == -1 ? (T)(0 - wrapping(a)) : a / b;
}

template <typename T> FUNCTION T remainder_of(T a, T b) { return b == 0 || b == -1 ? 0 : a % b; }

template <typename T> FUNCTION T rotate_left(T x, int count) {
  return wrapping(x) << count | wrapping(x) >> (-count & (8 * sizeof(T) - 1));
}

// Both propagate NaN, and treat -0 as less than 0.
template <typename T> FUNCTION T float_min(T a, T b) {
  return a == b ? bitcast(bitcast(a) | bitcast(b)) : a < b || a != a ? a : b;
}

template <typename T> FUNCTION T float_max(T a, T b) {
  return a == b ? bitcast(bitcast(a) & bitcast(b)) : a > b || a != a ? a : b;
}

#if __CUDA_ARCH__ >= 800
FUNCTION float32 float_min(float32 a, float32 b) {
  float32 least;
  asm("min.NaN.f32 %0, %1, %2;" : "=f"(least) : "f"(a), "f"(b));
  return least;
}

FUNCTION float32 float_max(float32 a, float32 b) {
  float32 greatest;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(greatest) : "f"(a), "f"(b));
  return greatest;
}
#endif

// The exponent is never positive, so that no small result is lost to an overflow.
FUNCTION float32 sigmoidf(float32 x) {
  float32 power = expf(-fabsf(x));
  return (x < 0 ? power : 1) / (1 + power);
}

FUNCTION float64 sigmoid(float64 x) {
  float64 power = exp(-fabs(x));
  return (x < 0 ? power : 1) / (1 + power);
}
