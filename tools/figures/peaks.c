// Measures the peaks from which docs/performance.md works out its floors, on all cores:
//   gcc -O2 -march=native -fopenmp -ffp-contract=fast peaks.c -o peaks && ./peaks
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __AVX512F__
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

typedef float vector __attribute__((vector_size(4 * LANES)));

// More independent sums than a processor has multiply-adds in flight.
enum { SUMS = 12, ROUNDS = 4000000, TRIALS = 40 };

static volatile float opaque = 0.5f;

static double operations(void) {
#pragma omp parallel
  {
    vector sums[SUMS], factor = (vector){0} + opaque;
    for (int i = 0; i < SUMS; i++) sums[i] = factor * (float)i;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 12
      for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * factor + factor;
    }
    for (int i = 1; i < SUMS; i++) sums[0] += sums[i];
    if (sums[0][0] < 0) puts("");
  }
  return 2.0 * LANES * SUMS * ROUNDS * omp_get_max_threads();
}

// Three arrays of 16 MiB are read and one is written, as in the workload `pointwise`.
enum { VECTORS = (1 << 22) / LANES };
static vector *arrays;

static double bytes(void) {
#pragma omp parallel for
  for (long i = 0; i < VECTORS; i++) {
    arrays[i] = arrays[VECTORS + i] + arrays[2 * VECTORS + i] + arrays[3 * VECTORS + i];
  }
  return 4.0 * VECTORS * sizeof(vector);
}

static double best_rate(double (*work)(void)) {
  double best = 0;
  for (int trial = 0; trial < TRIALS; trial++) {
    double start = omp_get_wtime();
    double amount = work();
    double rate = amount / (omp_get_wtime() - start);
    best = rate > best ? rate : best;
  }
  return best / 1e9;
}

int main(void) {
  arrays = aligned_alloc(sizeof(vector), 4 * VECTORS * sizeof(vector));
  if (!arrays) return 1;
  for (long i = 0; i < 4 * VECTORS; i++) arrays[i] = (vector){0} + opaque;
  printf("%.0f GFLOP/s, %.1f GB/s\n", best_rate(operations), best_rate(bytes));
}
