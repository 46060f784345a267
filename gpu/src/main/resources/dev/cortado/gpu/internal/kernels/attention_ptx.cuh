// The PTX that attention uses from sm_80 on. The stand-in's worker/matrices.cpp has the twins.

template <typename T> constexpr bool IS_BFLOAT16 = false;
template <> constexpr bool IS_BFLOAT16<bfloat16> = true;

INLINE uint32 shared_address(const void* p) { return (uint32)__cvta_generic_to_shared(p); }

INLINE float32 power_of_two(float32 x) {
  float32 power;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(x));
  return power;
}

INLINE uint32 pair_bits(float32 low, float32 high) {
  uint32 bits;
  if (IS_BFLOAT16<Element>) asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  else asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
  return bits;
}

// Fills 16 bytes of shared memory: so many from the source, and then zeros.
INLINE void start_copy(char* to, const void* from, int bytes = 16) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :: "r"(shared_address(to)), "l"(from), "r"(bytes) : "memory");
}

INLINE void await_copies() { asm volatile("cp.async.wait_all;" ::: "memory"); }

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

// Four warps multiply 64 x 16 by 16 x 64, in the background. They read shared memory by another
// path than loads and stores take, so what those wrote must be published first.
INLINE void publish_tiles() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
INLINE void open_group() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
INLINE void close_group() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

template <int PENDING> INLINE void await_groups() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" :: "n"(PENDING) : "memory");
}

// Keeps the compiler from moving a register's uses past the instructions above.
INLINE void pin(float32& x) { asm volatile("" : "+f"(x) :: "memory"); }
INLINE void pin(uint32& x) { asm volatile("" : "+r"(x) :: "memory"); }

// Describes rows of 128 bytes, swizzled, in groups of eight that are 1,024 bytes apart.
// Its low word counts packs of 16 bytes, so adding to that moves the start.
INLINE uint32 in_packs(const char* start) { return 64 << 16 | (shared_address(start) & 0x3FFFF) >> 4; }
INLINE uint64 descriptor(uint32 low) { return 1ULL << 62 | 64ULL << 32 | low; }

#define EIGHT(d, i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), \
                    "+f"(d[i + 4]), "+f"(d[i + 5]), "+f"(d[i + 6]), "+f"(d[i + 7])
#define SUMS(d) EIGHT(d, 0), EIGHT(d, 8), EIGHT(d, 16), EIGHT(d, 24)
#define SUMS_TEXT "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17," \
                  " %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, "

// d = a * transpose(b), plus d if it ADDS.
template <int ADDS> INLINE void group_dots(float32* d, uint64 a, uint64 b) {
  if (IS_BFLOAT16<Element>) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " SUMS_TEXT
                 "%32, %33, %34, 1, 1, 0, 0;" : SUMS(d) : "l"(a), "l"(b), "n"(ADDS));
  } else {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " SUMS_TEXT
                 "%32, %33, %34, 1, 1, 0, 0;" : SUMS(d) : "l"(a), "l"(b), "n"(ADDS));
  }
}

// d += a * b.
INLINE void group_product(float32* d, const uint32* a, uint64 b) {
  if (IS_BFLOAT16<Element>) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.bf16.bf16 " SUMS_TEXT
                 "{%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
                 : SUMS(d) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
  } else {
    asm volatile("wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 " SUMS_TEXT
                 "{%32, %33, %34, %35}, %36, 1, 1, 1, 1;"
                 : SUMS(d) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b));
  }
}

#else

INLINE void publish_tiles() {}

// Loads four 8 x 8 matrices. Lane i gives the address of row i % 8 of matrix i / 8.
template <bool TRANSPOSED> INLINE void load_matrices(uint32 (&x)[4], const char* row) {
  if (TRANSPOSED) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(shared_address(row)) : "memory");
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(shared_address(row)) : "memory");
  }
}

// One warp's d (16 x 8) += a (16 x 16) * b (16 x 8).
INLINE void warp_product(float32* d, const uint32* a, const uint32* b) {
  if (IS_BFLOAT16<Element>) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  } else {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
  }
}

#endif
