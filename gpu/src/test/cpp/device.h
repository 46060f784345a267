// What CUDA C has built in. g++ parses this for every module, so it includes nothing, and leaves
// what it can to be defined in worker/.
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ 800
#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))
// One block runs at a time, so the zero-filled data of a module can be its shared memory.
#define __shared__ static

typedef unsigned long size_t;
struct uint3 { unsigned x, y, z; };
extern const uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int warpSize = 32;

#define STANDIN_VECTORS(name, T) \
  struct __align__(2 * sizeof(T)) name##2 { T x, y; }; \
  struct __align__(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  name##2 make_##name##2(T, T); \
  name##4 make_##name##4(T, T, T, T);
STANDIN_VECTORS(float, float)
STANDIN_VECTORS(double, double)
STANDIN_VECTORS(int, int)
STANDIN_VECTORS(uint, unsigned)
STANDIN_VECTORS(ushort, unsigned short)
STANDIN_VECTORS(uchar, unsigned char)
STANDIN_VECTORS(longlong, long long)

void __syncthreads(int line = __builtin_LINE());
int __syncthreads_count(int, int line = __builtin_LINE());
int __syncthreads_or(int, int line = __builtin_LINE());
int __syncthreads_and(int, int line = __builtin_LINE());
void __syncwarp(unsigned mask = ~0u);
void __threadfence();
void __trap();
unsigned __ballot_sync(unsigned, int);
int __any_sync(unsigned, int);
int __all_sync(unsigned, int);
template <class T> T __ldg(const T* address) { return *address; }

#define STANDIN_NUMBER(T) \
  T __shfl_sync(unsigned, T, int, int = 32), __shfl_xor_sync(unsigned, T, int, int = 32), \
    __shfl_up_sync(unsigned, T, unsigned, int = 32), __shfl_down_sync(unsigned, T, unsigned, int = 32), \
    min(T, T), max(T, T);
STANDIN_NUMBER(int)
STANDIN_NUMBER(unsigned)
STANDIN_NUMBER(long long)
STANDIN_NUMBER(unsigned long long)
STANDIN_NUMBER(float)
STANDIN_NUMBER(double)

#define STANDIN_ATOMICS(T) \
  T atomicAdd(T*, T), atomicExch(T*, T), atomicMin(T*, T), atomicMax(T*, T), atomicAnd(T*, T), \
    atomicOr(T*, T), atomicCAS(T*, T, T);
STANDIN_ATOMICS(int)
STANDIN_ATOMICS(unsigned)
STANDIN_ATOMICS(unsigned long long)
long long atomicMin(long long*, long long), atomicMax(long long*, long long);
unsigned short atomicCAS(unsigned short*, unsigned short, unsigned short);
float atomicAdd(float*, float), atomicExch(float*, float);
double atomicAdd(double*, double);

#define STANDIN_UNARY(F) extern "C" double F(double); extern "C" float F##f(float); float F(float) __asm__(#F "f");
#define STANDIN_BINARY(F) \
  extern "C" double F(double, double); extern "C" float F##f(float, float); float F(float, float) __asm__(#F "f");
STANDIN_UNARY(fabs) STANDIN_UNARY(sqrt) STANDIN_UNARY(rsqrt) STANDIN_UNARY(cbrt)
STANDIN_UNARY(floor) STANDIN_UNARY(ceil) STANDIN_UNARY(trunc) STANDIN_UNARY(rint) STANDIN_UNARY(round)
STANDIN_UNARY(exp) STANDIN_UNARY(exp2) STANDIN_UNARY(expm1)
STANDIN_UNARY(log) STANDIN_UNARY(log2) STANDIN_UNARY(log10) STANDIN_UNARY(log1p)
STANDIN_UNARY(sin) STANDIN_UNARY(cos) STANDIN_UNARY(tan) STANDIN_UNARY(asin) STANDIN_UNARY(acos) STANDIN_UNARY(atan)
STANDIN_UNARY(sinh) STANDIN_UNARY(cosh) STANDIN_UNARY(tanh) STANDIN_UNARY(asinh) STANDIN_UNARY(acosh) STANDIN_UNARY(atanh)
STANDIN_UNARY(erf) STANDIN_UNARY(erfc) STANDIN_UNARY(lgamma) STANDIN_UNARY(tgamma)
STANDIN_BINARY(pow) STANDIN_BINARY(atan2) STANDIN_BINARY(hypot) STANDIN_BINARY(fmod) STANDIN_BINARY(copysign)
STANDIN_BINARY(fmin) STANDIN_BINARY(fmax) STANDIN_BINARY(nextafter)
extern "C" {
double fma(double, double, double), ldexp(double, int), frexp(double, int*);
float fmaf(float, float, float), ldexpf(float, int);
int abs(int);
long long llabs(long long);
void* memcpy(void*, const void*, size_t);
}
float fma(float, float, float) __asm__("fmaf");
long long abs(long long) __asm__("llabs");
float __expf(float) __asm__("expf"), __logf(float) __asm__("logf");
float __fmaf_rn(float, float, float) __asm__("fmaf"), __fsqrt_rn(float) __asm__("sqrtf");
double __fma_rn(double, double, double) __asm__("fma"), __dsqrt_rn(double) __asm__("sqrt");
float __fadd_rn(float, float), __fsub_rn(float, float), __fmul_rn(float, float), __fdiv_rn(float, float);
double __dadd_rn(double, double), __dsub_rn(double, double), __dmul_rn(double, double), __ddiv_rn(double, double);
#define isnan(x) (__builtin_isnan(x) != 0)
#define isinf(x) (__builtin_isinf(x) != 0)
#define isfinite(x) (__builtin_isfinite(x) != 0)
#define signbit(x) (__builtin_signbit(x) != 0)

float __int_as_float(int), __uint_as_float(unsigned), __double2float_rn(double), __double2float_rz(double);
double __longlong_as_double(long long);
int __float_as_int(float), __float2int_rz(float), __double2int_rz(double);
long long __double_as_longlong(double), __float2ll_rz(float), __double2ll_rz(double);
unsigned __float_as_uint(float), __umulhi(unsigned, unsigned);
unsigned long long __umul64hi(unsigned long long, unsigned long long);
int __popc(unsigned), __popcll(unsigned long long), __clz(int), __clzll(long long), __ffs(int);

void ptx_min_NaN_f32(float&, float, float), ptx_max_NaN_f32(float&, float, float);
void ptx_cvt_f32_f16(float&, unsigned short), ptx_cvt_rn_f16_f32(unsigned short&, float);
void ptx_cvt_rn_f16_f64(unsigned short&, double), ptx_cvt_rn_bf16_f32(unsigned short&, float);
void ptx_cvt_rn_f16x2_f32(unsigned&, float, float), ptx_cvt_rn_bf16x2_f32(unsigned&, float, float);
void ptx_ex2_approx_ftz_f32(float&, float);

size_t __cvta_generic_to_shared(const void*);
void ptx_cp_async_cg_shared_global(unsigned, const void*, int), ptx_cp_async_wait_all();
#define STANDIN_FOUR(T) T, T, T, T
void ptx_ldmatrix_sync_aligned_m8n8_x4_shared_b16(STANDIN_FOUR(unsigned&), unsigned);
void ptx_ldmatrix_sync_aligned_m8n8_x4_trans_shared_b16(STANDIN_FOUR(unsigned&), unsigned);
#define STANDIN_PRODUCTS(T) \
  void ptx_mma_sync_aligned_m16n8k16_row_col_f32_##T##_##T##_f32(STANDIN_FOUR(float&), STANDIN_FOUR(unsigned), unsigned, unsigned), \
    ptx_wgmma_mma_async_sync_aligned_m64n64k16_f32_##T##_##T(float*, unsigned long long, unsigned long long, int), \
    ptx_wgmma_mma_async_sync_aligned_m64n64k16_f32_##T##_##T(float*, STANDIN_FOUR(unsigned), unsigned long long);
STANDIN_PRODUCTS(f16) STANDIN_PRODUCTS(bf16)
void ptx_fence_proxy_async_sharedcta(), ptx_wgmma_fence_sync_aligned(), ptx_wgmma_commit_group_sync_aligned();
void ptx_wgmma_wait_group_sync_aligned(int);

namespace standin {
extern char dynamicShared[];
struct DynamicShared {
  template <class T> operator T*() const { return (T*)dynamicShared; }
};

template <int...> struct Indices {};
template <class Kernel> struct Signature;
template <class... P> struct Signature<void(P...)> {
  using All = Indices<__integer_pack(sizeof...(P))...>;
  static constexpr int sizes[] = {sizeof(P)..., 0};
  template <int... I> static void call(void (*kernel)(P...), void** arguments, Indices<I...>) {
    kernel(*(P*)arguments[I]...);
  }
};
}  // namespace standin

// What the worker looks up for a kernel: how to call it, its parameters' sizes, and its bounds.
#define STANDIN_ENTRY(name, ...) \
  using Signature_##name = standin::Signature<decltype(name)>; \
  extern "C" __attribute__((visibility("default"))) void standin_run_##name(void** arguments) { \
    Signature_##name::call(name, arguments, Signature_##name::All()); \
  } \
  extern "C" __attribute__((visibility("default"))) const int* const standin_sizes_##name = Signature_##name::sizes; \
  extern "C" __attribute__((visibility("default"))) const long standin_bounds_##name[] = {__VA_ARGS__};
#define STANDIN_MODULE \
  extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[]; \
  extern "C" __attribute__((visibility("default"))) char* const standin_shared[] = {__bss_start, _end};
