// Finds missing barriers. g++'s thread sanitizer calls in here at each load and store, and it is a
// fault for one thread to read and another to write a byte of shared memory with no barrier between.
// The same calls count the loads of device memory.
#include <algorithm>
#include <cstring>
#include <utility>

#include "worker.h"

namespace standin {
alignas(1024) char dynamicShared[2 * MAX_SHARED_BYTES];
}

namespace {
struct Access {
  uint64_t time : 48, thread : 16;
};

// The first and the last reader are enough to know whether there was one besides a given thread.
struct History {
  Access write, firstRead, lastRead;
};

struct Region {
  char* start;
  size_t bytes;
  History history[MAX_SHARED_BYTES];
} staticRegion, dynamicRegion;

uint64_t now, blockOrderedAt, warpOrderedAt[MAX_THREADS / WARP];

Loads loads;
long loadsOfThread[MAX_THREADS];

bool racesWith(Access earlier) {
  int thread = earlier.thread, warp = thread / WARP;
  return earlier.time >= blockOrderedAt && thread != currentThread &&
         (warp != currentThread / WARP || earlier.time >= warpOrderedAt[warp]);
}

[[noreturn]] void reportRace(const char* does, Access earlier, const char* did) {
  fault(LAUNCH_FAILED, "a missing barrier: it %s shared memory that thread %d %s", does, int(earlier.thread), did);
}

template <bool WRITES>
void record(Region& region, size_t offset, size_t bytes) {
  if (offset + bytes > region.bytes) fault(ILLEGAL_ADDRESS, "an overrun of %zu bytes of shared memory", region.bytes);
  Access access{now, uint64_t(currentThread)};
  // Stores mark every byte, so a load can look at its first alone.
  for (size_t i = 0; i < (WRITES ? bytes : 1); i++) {
    History& history = region.history[offset + i];
    if (WRITES) {
      if (racesWith(history.firstRead)) reportRace("writes", history.firstRead, "read");
      if (racesWith(history.lastRead)) reportRace("writes", history.lastRead, "read");
      history.write = access;
    } else {
      if (racesWith(history.write)) reportRace("reads", history.write, "wrote");
      if (history.firstRead.time < blockOrderedAt) history.firstRead = access;
      history.lastRead = access;
    }
  }
}

template <bool WRITES>
void observe(const char* address, size_t bytes) {
  if (!WRITES && (uint64_t)address - DEVICE_BASE < DEVICE_SPAN) {
    loads.count++;
    loads.mostInOneThread = std::max(loads.mostInOneThread, ++loadsOfThread[currentThread]);
  }
  size_t inStatic = address - staticRegion.start, inDynamic = address - standin::dynamicShared;
  if (inStatic < staticRegion.bytes) record<WRITES>(staticRegion, inStatic, bytes);
  if (inDynamic < sizeof standin::dynamicShared) record<WRITES>(dynamicRegion, inDynamic, bytes);
}
}  // namespace

void useSharedMemory(char* staticStart, size_t staticBytes, size_t dynamicBytes) {
  if (staticBytes > MAX_SHARED_BYTES) fault(INVALID_VALUE, "the module has %zu bytes of shared memory", staticBytes);
  staticRegion.start = staticStart;
  staticRegion.bytes = staticBytes;
  dynamicRegion.start = standin::dynamicShared;
  dynamicRegion.bytes = dynamicBytes;
}

void poisonSharedMemory() {
  memset(staticRegion.start, POISON, staticRegion.bytes);
  memset(dynamicRegion.start, POISON, dynamicRegion.bytes);
}

void startCountingBlock() { std::fill_n(loadsOfThread, blockDim.x * blockDim.y * blockDim.z, 0); }
Loads takeLoads() { return std::exchange(loads, {}); }

void orderBlock() { blockOrderedAt = ++now; }
void orderWarp(int warp) { warpOrderedAt[warp] = ++now; }

#define HOOKS(bytes) \
  void __tsan_read##bytes(const char* address) { observe<false>(address, bytes); } \
  void __tsan_write##bytes(const char* address) { observe<true>(address, bytes); }
extern "C" {
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)
void __tsan_read_range(const char* address, size_t bytes) { observe<false>(address, bytes); }
void __tsan_write_range(const char* address, size_t bytes) { observe<true>(address, bytes); }
void __tsan_init() {}
}
