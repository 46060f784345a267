// cuBLAS's handles and general matrix products, as NVIDIA's manual describes them.
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

#include "common/vendor.h"

using vendor::reject;

namespace {
enum { NOT_INITIALIZED = 1, INVALID_VALUE = 7, EXECUTION_FAILED = 13, NOT_SUPPORTED = 15 };
enum { R_32F = 0, R_64F = 1, R_16F = 2, R_16BF = 14 };
enum { COMPUTE_32F = 68, COMPUTE_64F = 70, COMPUTE_32F_FAST_TF32 = 77 };
enum { OP_N, OP_T, OP_C };
constexpr int TF32_MATH = 3, NO_REDUCED_PRECISION = 16, DEFAULT_ALGORITHM = -1;

struct Handle {
  int device, math = 0;
  uintptr_t stream = 0;
  const void* workspace = nullptr;
  size_t workspaceBytes = 0;
};
auto& handles = *new std::map<uintptr_t, Handle>;
uintptr_t lastHandle;

Handle& handleOf(uintptr_t handle) {
  auto found = handles.find(handle);
  if (found == handles.end()) reject(NOT_INITIALIZED, "no such handle");
  if (found->second.device != vendor::device()) reject(EXECUTION_FAILED, "the handle is of another device");
  return found->second;
}

size_t bytesOf(int type) { return type == R_64F ? 8 : type == R_32F ? 4 : 2; }

// Rounds to nearest even, with some bits after the point and a least normal exponent.
double rounded(double value, int bits, int leastExponent) {
  if (value == 0 || !__builtin_isfinite(value)) return value;
  int exponent = __builtin_ilogb(value);
  int unit = (exponent < leastExponent ? leastExponent : exponent) - bits;
  return __builtin_ldexp(__builtin_nearbyint(__builtin_ldexp(value, -unit)), unit);
}

double load(const char* start, int type, size_t index) {
  if (type == R_64F) return ((const double*)start)[index];
  if (type == R_32F) return ((const float*)start)[index];
  uint32_t bits = ((const uint16_t*)start)[index];
  if (type == R_16BF) return __builtin_bit_cast(float, bits << 16);
  uint32_t magnitude = (bits & 0x7FFF) << 13, sign = (bits & 0x8000) << 16;
  if (magnitude >= 0x7C00 << 13) return __builtin_bit_cast(float, sign | magnitude | 0x7F800000);
  return __builtin_bit_cast(float, sign | magnitude) * 0x1p112;
}

void store(char* start, int type, size_t index, double value) {
  if (type == R_64F) return void(((double*)start)[index] = value);
  if (type == R_32F) return void(((float*)start)[index] = value);
  uint16_t& half = ((uint16_t*)start)[index];
  if (value != value) return void(half = 0x7FFF);
  if (type == R_16BF) return void(half = __builtin_bit_cast(uint32_t, float(rounded(value, 7, -126))) >> 16);
  double magnitude = __builtin_fabs(rounded(value, 10, -14));
  half = magnitude > 65504 ? 0x7C00 : __builtin_bit_cast(uint32_t, float(magnitude * 0x1p-112)) >> 13;
  if (__builtin_signbit(value)) half |= 0x8000;
}

// Column-major matrices, of which `rows` by `columns` is the size after the operation.
struct Matrices {
  const char* name;
  const void* start;
  int type, operation, rows, columns, leading;
  long long stride;

  size_t at(int row, int column) const {
    return operation == OP_N ? row + size_t(column) * leading : column + size_t(row) * leading;
  }

  size_t bytes(int count) const { return ((count - 1) * stride + at(rows - 1, columns - 1) + 1) * bytesOf(type); }

  void check(int count) const {
    if (operation < OP_N || operation > OP_C) reject(INVALID_VALUE, "%s has operation %d", name, operation);
    int least = operation == OP_N ? rows : columns;
    if (leading < least) reject(INVALID_VALUE, "%s has a leading dimension of %d, below %d", name, leading, least);
    if (stride < 0) reject(NOT_SUPPORTED, "%s has a negative stride", name);
    if ((uintptr_t)start % bytesOf(type)) reject(NOT_SUPPORTED, "%s is misaligned", name);
    vendor::checkRange(start, bytes(count));
  }
};

struct Product {
  Matrices a, b, c;
  int count;
  double alpha = 0, beta = 0;
  bool tf32 = false, roundsParts = false;

  // The rows of a, or the columns of b, one after another.
  template <class Value>
  std::vector<Value> lines(const Matrices& factor, int matrix, bool byRows) const {
    const char* start = vendor::bytesAt(factor.start, factor.bytes(count));
    std::vector<Value> values(size_t(factor.rows) * factor.columns);
    for (size_t i = 0; i < values.size(); i++) {
      int line = i / a.columns, k = i % a.columns;
      double value = load(start, factor.type, matrix * factor.stride + (byRows ? factor.at(line, k) : factor.at(k, line)));
      values[i] = tf32 ? rounded(value, 10, -126) : value;
    }
    return values;
  }

  template <class Value>
  void run() const {
    char* output = vendor::bytesAt(c.start, c.bytes(count));
    size_t depth = a.columns;
    for (int matrix = 0; matrix < count; matrix++) {
      std::vector<Value> rows = lines<Value>(a, matrix, true), columns = lines<Value>(b, matrix, false);
      for (int j = 0; j < c.columns; j++) {
        for (int i = 0; i < c.rows; i++) {
          const Value *row = rows.data() + i * depth, *column = columns.data() + j * depth;
          Value sum = 0;
          for (size_t k = 0; k < depth; k++) {
            sum += row[k] * column[k];
            if (roundsParts && k == depth / 2) sum = rounded(sum, c.type == R_16F ? 10 : 7, -126);
          }
          size_t place = matrix * c.stride + c.at(i, j);
          sum *= Value(alpha);
          if (beta != 0) sum += Value(beta) * Value(load(output, c.type, place));
          store(output, c.type, place, sum);
        }
      }
    }
  }
};

// Only the rows of the manual's table in which all three matrices have one type.
void checkTypes(const Product& product, int compute) {
  int type = product.a.type;
  bool known = compute == COMPUTE_64F             ? type == R_64F
               : compute == COMPUTE_32F_FAST_TF32 ? type == R_32F
                                                  : compute == COMPUTE_32F && (type == R_32F || type == R_16F || type == R_16BF);
  if (!known || product.b.type != type || (product.c.type != type && (bytesOf(type) != 2 || product.c.type != R_32F))) {
    reject(NOT_SUPPORTED, "types %d, %d and %d with compute type %d", product.a.type, product.b.type, product.c.type, compute);
  }
}

void multiply(uintptr_t which, Product product, const void* alpha, const void* beta, int compute, int algorithm) {
  Handle handle = handleOf(which);
  auto& [a, b, c, count, alphaValue, betaValue, tf32, roundsParts] = product;
  if (c.rows < 0 || c.columns < 0 || a.columns < 0 || count < 0) reject(INVALID_VALUE, "a negative size");
  if (c.rows == 0 || c.columns == 0 || a.columns == 0 || count == 0) reject(NOT_SUPPORTED, "the stand-in takes no empty product");
  if (algorithm != DEFAULT_ALGORITHM) reject(NOT_SUPPORTED, "the stand-in lacks algorithm %d", algorithm);
  if (!alpha || !beta) reject(INVALID_VALUE, "alpha or beta is null");
  checkTypes(product, compute);
  if (vendor::number("cublas leading dimension")) a.leading--;
  for (const Matrices* matrices : {&a, &b, &c}) matrices->check(count);
  if (count > 1 && size_t(c.stride) * bytesOf(c.type) < c.bytes(1)) reject(INVALID_VALUE, "the matrices of C overlap");
  if (c.start == a.start || c.start == b.start) reject(INVALID_VALUE, "C is also a factor");
  if (!handle.workspace) vendor::forbidInCapture(handle.stream, "on the stand-in, a product without a workspace");
  int scalar = compute == COMPUTE_64F ? R_64F : R_32F;
  alphaValue = load((const char*)alpha, scalar, 0) + vendor::number("cublas wrong result");
  betaValue = load((const char*)beta, scalar, 0);
  tf32 = c.type == R_32F && (compute == COMPUTE_32F_FAST_TF32 || (handle.math & ~NO_REDUCED_PRECISION) == TF32_MATH);
  // The manual allows this unless it is forbidden, so here it always happens.
  roundsParts = bytesOf(c.type) == 2 && !(handle.math & NO_REDUCED_PRECISION);
  vendor::enqueue(handle.stream, [=] {
    if (handle.workspace) *vendor::bytesAt(handle.workspace, handle.workspaceBytes) = 0;
    compute == COMPUTE_64F ? product.run<double>() : product.run<float>();
  });
}
}  // namespace

#define API(...) return vendor::call(__func__, EXECUTION_FAILED, [&] { __VA_ARGS__; })

extern "C" {
int cublasGetProperty(int which, int* value) {
  const char* chosen = getenv("STANDIN_CUBLAS_VERSION");
  int version = chosen ? atoi(chosen) : 120604;
  API(*value = which == 0 ? version / 10000 : which == 1 ? version / 100 % 100 : version % 100);
}

int cublasCreate_v2(uintptr_t* handle) { API(handles[*handle = ++lastHandle] = {vendor::device()}); }

int cublasDestroy_v2(uintptr_t handle) { API(handleOf(handle), handles.erase(handle)); }

int cublasSetMathMode(uintptr_t handle, int mode) {
  API(if (unsigned(mode & ~NO_REDUCED_PRECISION) > TF32_MATH) reject(INVALID_VALUE, "math mode %d", mode);
      handleOf(handle).math = mode);
}

int cublasSetStream_v2(uintptr_t handle, uintptr_t stream) {
  API(handleOf(handle).stream = stream, handleOf(handle).workspace = nullptr);
}

int cublasSetWorkspace_v2(uintptr_t handle, void* workspace, size_t bytes) {
  API(if ((uintptr_t)workspace % 256) reject(INVALID_VALUE, "the workspace is not aligned to 256 bytes");
      vendor::checkRange(workspace, bytes);
      handleOf(handle).workspace = workspace, handleOf(handle).workspaceBytes = bytes);
}

int cublasGemmEx(uintptr_t handle, int opA, int opB, int m, int n, int k, const void* alpha, const void* a, int typeA,
                 int lda, const void* b, int typeB, int ldb, const void* beta, void* c, int typeC, int ldc, int compute,
                 int algorithm) {
  Product product{{"A", a, typeA, opA, m, k, lda, 0}, {"B", b, typeB, opB, k, n, ldb, 0}, {"C", c, typeC, OP_N, m, n, ldc, 0}, 1};
  API(multiply(handle, product, alpha, beta, compute, algorithm));
}

int cublasGemmStridedBatchedEx(uintptr_t handle, int opA, int opB, int m, int n, int k, const void* alpha, const void* a,
                               int typeA, int lda, long long strideA, const void* b, int typeB, int ldb, long long strideB,
                               const void* beta, void* c, int typeC, int ldc, long long strideC, int count, int compute,
                               int algorithm) {
  Product product{{"A", a, typeA, opA, m, k, lda, strideA}, {"B", b, typeB, opB, k, n, ldb, strideB},
                  {"C", c, typeC, OP_N, m, n, ldc, strideC}, count};
  API(multiply(handle, product, alpha, beta, compute, algorithm));
}
}
