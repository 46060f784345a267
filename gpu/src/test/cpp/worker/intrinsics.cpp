// The functions of device.h that the C library lacks.
#include <cmath>
#include <cstring>
#include <limits>

#include "worker.h"

namespace {
template <class To, class From>
To bitCast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Threads take turns, so an atomic is a plain update.
template <class T, class Update>
T atomically(T* address, Update update) {
  if ((uintptr_t)address % sizeof(T)) fault(MISALIGNED_ADDRESS, "a misaligned atomic");
  T old = *address;
  *address = update(old);
  return old;
}

template <class Integer>
Integer saturate(double value, Integer forNan) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(value)) return forNan;
  return value >= double(Limits::max()) ? Limits::max() : value <= double(Limits::min()) ? Limits::min() : Integer(value);
}

// Rounds to the nearest 16-bit float that has so many bits of fraction, ties to even.
unsigned short toSixteenBits(double value, int fractionBits) {
  if (std::isnan(value)) return 0x7FFF;
  int bias = (1 << (14 - fractionBits)) - 1, sign = std::signbit(value) << 15;
  int exponent = value == 0 ? 1 - bias : std::max(std::ilogb(value), 1 - bias);
  if (exponent > bias) return sign | (2 * bias + 1) << fractionBits;
  // The leading 1 of a normal number, and any carry, add to the exponent's field.
  int significand = std::rint(std::ldexp(std::fabs(value), fractionBits - exponent));
  return sign | (((exponent + bias - 1) << fractionBits) + significand);
}
}  // namespace

#define VECTORS(name, T) \
  struct name##2 { T x, y; }; \
  struct name##4 { T x, y, z, w; }; \
  name##2 make_##name##2(T x, T y) { return {x, y}; } \
  name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
VECTORS(float, float)
VECTORS(double, double)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(ushort, unsigned short)
VECTORS(uchar, unsigned char)
VECTORS(longlong, long long)

#define ATOMIC(name, T, result) \
  T name(T* address, T value) { return atomically(address, [=]([[maybe_unused]] T old) { return result; }); }
#define COMPARE_AND_SWAP(T) \
  T atomicCAS(T* address, T expected, T value) { return atomically(address, [=](T old) { return old == expected ? value : old; }); }
#define INTEGER(T) \
  T min(T a, T b) { return a < b ? a : b; } \
  T max(T a, T b) { return a > b ? a : b; } \
  ATOMIC(atomicAdd, T, old + value) ATOMIC(atomicExch, T, value) ATOMIC(atomicMin, T, min(old, value)) \
  ATOMIC(atomicMax, T, max(old, value)) ATOMIC(atomicAnd, T, old & value) ATOMIC(atomicOr, T, old | value) \
  COMPARE_AND_SWAP(T)
INTEGER(int)
INTEGER(unsigned)
INTEGER(long long)
INTEGER(unsigned long long)
COMPARE_AND_SWAP(unsigned short)

#define REAL(T, letter) \
  T min(T a, T b) { return std::fmin(a, b); } \
  T max(T a, T b) { return std::fmax(a, b); } \
  T __##letter##add_rn(T a, T b) { return a + b; } \
  T __##letter##sub_rn(T a, T b) { return a - b; } \
  T __##letter##mul_rn(T a, T b) { return a * b; } \
  T __##letter##div_rn(T a, T b) { return a / b; } \
  long long __##T##2ll_rz(T x) { return saturate<long long>(x, INT64_MIN); } \
  ATOMIC(atomicAdd, T, old + value) ATOMIC(atomicExch, T, value)
REAL(float, f)
REAL(double, d)

void __threadfence() {}
void __trap() { fault(LAUNCH_FAILED, "a trap"); }

extern "C" double rsqrt(double x) noexcept { return 1 / std::sqrt(x); }
extern "C" float rsqrtf(float x) noexcept { return rsqrt(x); }

float __int_as_float(int x) { return bitCast<float>(x); }
float __uint_as_float(unsigned x) { return bitCast<float>(x); }
double __longlong_as_double(long long x) { return bitCast<double>(x); }
int __float_as_int(float x) { return bitCast<int>(x); }
unsigned __float_as_uint(float x) { return bitCast<unsigned>(x); }
long long __double_as_longlong(double x) { return bitCast<long long>(x); }

// In PTX, NaN converts to 0 only where neither type has 64 bits.
int __float2int_rz(float x) { return saturate<int>(x, 0); }
int __double2int_rz(double x) { return saturate<int>(x, INT32_MIN); }
float __double2float_rn(double x) { return x; }
float __double2float_rz(double x) { return std::fabs(float(x)) > std::fabs(x) ? std::nextafter(float(x), 0.f) : float(x); }

unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
int __popc(unsigned x) { return __builtin_popcount(x); }
int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
int __clz(int x) { return x ? __builtin_clz(x) : 32; }
int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
int __ffs(int x) { return __builtin_ffs(x); }

void ptx_max_NaN_f32(float& greatest, float a, float b) {
  greatest = std::isunordered(a, b) ? bitCast<float>(0x7FFFFFFF) : a > b || (a == b && std::signbit(b)) ? a : b;
}

void ptx_min_NaN_f32(float& least, float a, float b) {
  least = std::isunordered(a, b) ? bitCast<float>(0x7FFFFFFF) : a < b || (a == b && std::signbit(a)) ? a : b;
}

void ptx_cvt_rn_f16_f32(unsigned short& half, float x) { half = toSixteenBits(x, 10); }
void ptx_cvt_rn_f16_f64(unsigned short& half, double x) { half = toSixteenBits(x, 10); }
void ptx_cvt_rn_bf16_f32(unsigned short& half, float x) { half = toSixteenBits(x, 7); }

void ptx_cvt_f32_f16(float& x, unsigned short half) {
  unsigned exponent = half >> 10 & 31, fraction = half & 1023;
  x = exponent == 0 ? fraction * 0x1p-24f : bitCast<float>((exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
  if (half >> 15) x = -x;
}
