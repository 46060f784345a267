// The twins of the PTX for tensor cores and for asynchronous copies, with the fragment layouts of
// NVIDIA's "Parallel Thread Execution ISA". They know only dynamic shared memory.
#include <cmath>
#include <cstring>

#include "worker.h"
// The worker is one unit, so the conversions of intrinsics.cpp are in scope.

namespace standin {
extern char dynamicShared[];
}
extern "C" void __tsan_read16(const char*), __tsan_write16(const char*);
unsigned __ballot_sync(unsigned, int);

namespace {
constexpr int PACK = 16, MAX_COPIES = 128;

char* sharedPack(unsigned address) {
  if (address % PACK) fault(MISALIGNED_ADDRESS, "a misaligned row of shared memory");
  if (address >= MAX_SHARED_BYTES) fault(ILLEGAL_ADDRESS, "an address outside shared memory");
  return standin::dynamicShared + address;
}

union Fragment {
  unsigned short halves[8];
  float values[12];
};

bool turns[MAX_THREADS];

// Returns what each lane of the warp brought. A lane may be one call ahead, so there are two tables.
const Fragment* exchange(const Fragment& own) {
  static Fragment tables[2][MAX_THREADS];
  Fragment* table = tables[turns[currentThread] ^= true];
  table[currentThread] = own;
  __ballot_sync(~0u, 0);
  return table + currentThread / WARP * WARP;
}

void loadMatrices(unsigned* const (&x)[4], unsigned address, bool transposed) {
  Fragment row;
  __tsan_read16(sharedPack(address));
  memcpy(row.halves, sharedPack(address), PACK);
  const Fragment* rows = exchange(row);
  int group = currentThread % WARP / 4, pair = currentThread % 4 * 2;
  for (int matrix = 0; matrix < 4; matrix++, rows += 8) {
    auto at = [&](int column) -> unsigned { return transposed ? rows[column].halves[group] : rows[group].halves[column]; };
    *x[matrix] = at(pair) | at(pair + 1) << 16;
  }
}

float widenHalf(unsigned short bits, bool brain) {
  float x;
  if (brain) return bitCast<float>(unsigned(bits) << 16);
  ptx_cvt_f32_f16(x, bits);
  return x;
}

// Registers 0 to 3 hold a, and 4 and 5 hold b.
void warpProduct(float* const (&d)[4], const unsigned (&registers)[6], bool brain) {
  Fragment own;
  for (int i = 0; i < 12; i++) own.values[i] = widenHalf(registers[i / 2] >> i % 2 * 16, brain);
  const Fragment* lanes = exchange(own);
  int group = currentThread % WARP / 4, pair = currentThread % 4 * 2;
  for (int i = 0; i < 4; i++) {
    for (int k = 0; k < 16; k++) {
      float a = lanes[4 * group + k % 8 / 2].values[k / 8 * 4 + i / 2 * 2 + k % 2];
      float b = lanes[4 * (pair + i % 2) + k % 8 / 2].values[8 + k / 8 * 2 + k % 2];
      *d[i] += a * b;
    }
  }
}

// Reads a row's pack of a matrix with the 128-byte swizzle, as floats.
void readSwizzled(float* to, uint64_t descriptor, int row, int pack, bool brain) {
  if (descriptor >> 46 != 1 << 16) fault(LAUNCH_FAILED, "a matrix descriptor that the stand-in lacks");
  unsigned address = ((descriptor & 0x3FFF) + row / 8 * (descriptor >> 32 & 0x3FFF) + row % 8 * 8 + pack) * PACK;
  const char* from = sharedPack(address ^ (address >> 7 & 7) << 4);
  __tsan_read16(from);
  for (int i = 0; i < 8; i++) to[i] = widenHalf(((const unsigned short*)from)[i], brain);
}

// The products of four warps happen at once here, so a missing wait for one goes unseen.
void groupDots(float* d, uint64_t a, uint64_t b, bool adds, bool brain) {
  int row = currentThread % 128 / WARP * 16 + currentThread % WARP / 4, pair = currentThread % 4 * 2;
  float own[2][16], other[16];
  for (int i = 0; i < 4; i++) readSwizzled(own[i / 2] + i % 2 * 8, a, row + i / 2 * 8, i % 2, brain);
  for (int column = 0; column < 16; column++) {
    for (int pack = 0; pack < 2; pack++) readSwizzled(other + 8 * pack, b, column / 2 * 8 + pair + column % 2, pack, brain);
    for (int half = 0; half < 2; half++) {
      float& sum = d[column / 2 * 4 + 2 * half + column % 2];
      if (!adds) sum = 0;
      for (int k = 0; k < 16; k++) sum += own[half][k] * other[k];
    }
  }
}

void groupProduct(float* d, const unsigned (&a)[4], uint64_t b, bool brain) {
  Fragment own;
  for (int i = 0; i < 8; i++) own.values[i] = widenHalf(a[i / 2] >> i % 2 * 16, brain);
  const Fragment* quad = exchange(own) + currentThread % WARP / 4 * 4;
  for (int k = 0; k < 16; k++) {
    for (int pack = 0; pack < 8; pack++) {
      float other[8];
      readSwizzled(other, b, k, pack, brain);
      for (int i = 0; i < 4; i++) {
        d[4 * pack + i] += quad[k % 8 / 2].values[k / 8 * 4 + i / 2 * 2 + k % 2] * other[currentThread % 4 * 2 + i % 2];
      }
    }
  }
}

struct Copies {
  int count;
  struct {
    char *to, bytes[PACK];
  } all[MAX_COPIES];
} pendingCopies[MAX_THREADS];
}  // namespace

void resetMatrixState() {
  memset(turns, 0, sizeof turns);
  for (Copies& copies : pendingCopies) copies.count = 0;
}

size_t __cvta_generic_to_shared(const void* address) { return (const char*)address - standin::dynamicShared; }

// The target holds poison until the thread waits.
void ptx_cp_async_cg_shared_global(unsigned to, const void* from, int bytes) {
  if ((uintptr_t)from % PACK) fault(MISALIGNED_ADDRESS, "a misaligned asynchronous copy");
  Copies& copies = pendingCopies[currentThread];
  if (copies.count == MAX_COPIES) fault(LAUNCH_FAILED, "more asynchronous copies than the stand-in holds");
  auto& copy = copies.all[copies.count++];
  copy = {sharedPack(to), {}};
  memcpy(copy.bytes, from, bytes);
  __tsan_write16(copy.to);
  memset(copy.to, POISON, PACK);
}

void ptx_cp_async_wait_all() {
  Copies& copies = pendingCopies[currentThread];
  for (int i = 0; i < copies.count; i++) {
    __tsan_write16(copies.all[i].to);
    memcpy(copies.all[i].to, copies.all[i].bytes, PACK);
  }
  copies.count = 0;
}

void ptx_ldmatrix_sync_aligned_m8n8_x4_shared_b16(unsigned& a, unsigned& b, unsigned& c, unsigned& d, unsigned row) {
  loadMatrices({&a, &b, &c, &d}, row, false);
}

void ptx_ldmatrix_sync_aligned_m8n8_x4_trans_shared_b16(unsigned& a, unsigned& b, unsigned& c, unsigned& d, unsigned row) {
  loadMatrices({&a, &b, &c, &d}, row, true);
}

#define PRODUCTS(T, brain) \
  void ptx_mma_sync_aligned_m16n8k16_row_col_f32_##T##_##T##_f32( \
      float& d0, float& d1, float& d2, float& d3, unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) { \
    warpProduct({&d0, &d1, &d2, &d3}, {a0, a1, a2, a3, b0, b1}, brain); \
  } \
  void ptx_wgmma_mma_async_sync_aligned_m64n64k16_f32_##T##_##T(float* d, unsigned long long a, unsigned long long b, int adds) { \
    groupDots(d, a, b, adds, brain); \
  } \
  void ptx_wgmma_mma_async_sync_aligned_m64n64k16_f32_##T##_##T( \
      float* d, unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned long long b) { \
    groupProduct(d, {a0, a1, a2, a3}, b, brain); \
  } \
  void ptx_cvt_rn_##T##x2_f32(unsigned& pair, float high, float low) { \
    pair = unsigned(toSixteenBits(high, brain ? 7 : 10)) << 16 | toSixteenBits(low, brain ? 7 : 10); \
  }
PRODUCTS(f16, false)
PRODUCTS(bf16, true)

void ptx_fence_proxy_async_sharedcta() {}
void ptx_wgmma_fence_sync_aligned() {}
void ptx_wgmma_commit_group_sync_aligned() {}
void ptx_wgmma_wait_group_sync_aligned(int) {}

void ptx_ex2_approx_ftz_f32(float& power, float x) { power = x < -126 ? 0 : std::exp2(x); }
