// Runs the threads of a block one after another. A thread keeps a stack, as a fiber, only once it
// has to wait for others, so a kernel with no barrier or shuffle is a plain loop over each warp.
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "worker.h"

uint3 threadIdx, blockIdx, blockDim, gridDim;
int currentThread = -1;

// Saves the registers that calls preserve and the stack pointer, and carries on from another's.
extern "C" void switchStack(void** save, void* resume);
asm(R"(
  .pushsection .text
switchStack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi); mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  pop %rax; jmp *%rax
  .popsection
)");

namespace {
constexpr size_t STACK_BYTES = 256 << 10;
constexpr int SAVED_REGISTERS = 6;

struct Thread {
  enum State { READY, IN_WARP_CALL, AT_BARRIER, DONE } state;
  uint3 index;
  void* stack;
  unsigned mask;    // The lanes that a warp call waits for.
  int source;       // The lane whose value it wants.
  int line;         // Where its barrier is.
  uint64_t value;   // What it brings, and then what it is given.
  unsigned ballot;  // The lanes that brought a value other than 0.
};

Thread threads[MAX_THREADS];
int threadCount, nextThread, warpEnd;
void (*runKernel)(void**);
void** kernelArguments;
void* scheduler;

void enter(int thread) {
  currentThread = thread;
  threadIdx = threads[thread].index;
}

void fiber() {
  do {
    enter(nextThread++);
    runKernel(kernelArguments);
    threads[currentThread].state = Thread::DONE;
  } while (nextThread < warpEnd);
  void* finished;
  switchStack(&finished, scheduler);
}

void* newFiber(int number) {
  static char* stacks[MAX_THREADS];
  if (!stacks[number]) {
    stacks[number] = (char*)mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(stacks[number], PAGE, PROT_NONE);
  }
  // Staggered, or the tops of all stacks would compete for the same sets of the cache.
  void** top = (void**)(stacks[number] + STACK_BYTES - number % 64 * 320);
  top[-2] = (void*)fiber;
  return top - 2 - SAVED_REGISTERS;
}

Thread& waitIn(Thread::State state) {
  Thread& self = threads[currentThread];
  self.state = state;
  switchStack(&self.stack, scheduler);
  return self;
}

// Completes a warp call if every lane that it names, and that has not ended, has made it.
bool completeWarpCall(Thread* lanes, int count, unsigned mask) {
  uint64_t values[WARP];
  unsigned present = 0, ballot = 0;
  for (int lane = 0; lane < count; lane++) {
    if (!(mask >> lane & 1) || lanes[lane].state == Thread::DONE) continue;
    if (lanes[lane].state != Thread::IN_WARP_CALL || lanes[lane].mask != mask) return false;
    present |= 1u << lane;
    values[lane] = lanes[lane].value;
    ballot |= unsigned(values[lane] != 0) << lane;
  }
  for (int lane = 0; lane < count; lane++) {
    if (!(present >> lane & 1)) continue;
    Thread& thread = lanes[lane];
    thread.value = present >> thread.source & 1 ? values[thread.source] : ~0ull;
    thread.ballot = ballot;
    thread.state = Thread::READY;
  }
  return true;
}

// Runs a warp until each of its threads has ended or is at a barrier.
void runWarp(int first, int& fibers) {
  warpEnd = std::min(first + WARP, threadCount);
  while (nextThread < warpEnd) {
    switchStack(&scheduler, newFiber(fibers));
    if (threads[currentThread].state != Thread::DONE) fibers++;
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (int i = first; i < warpEnd; i++) {
      if (threads[i].state == Thread::IN_WARP_CALL) completeWarpCall(threads + first, warpEnd - first, threads[i].mask);
      if (threads[i].state != Thread::READY) continue;
      enter(i);
      switchStack(&scheduler, threads[i].stack);
      moved = true;
    }
  }
}

// Lets the block past its barrier, or returns false if it has ended.
bool passBarrier() {
  uint64_t votes = 0;
  for (currentThread = 0; currentThread < threadCount; currentThread++) {
    const Thread& thread = threads[currentThread];
    if (thread.state == Thread::IN_WARP_CALL) fault(LAUNCH_FAILED, "a warp call that not all lanes of its mask reach");
    if (thread.state != threads[0].state || (thread.state == Thread::AT_BARRIER && thread.line != threads[0].line)) {
      int line = thread.state == Thread::AT_BARRIER ? thread.line : threads[0].line;
      fault(LAUNCH_FAILED, "not all threads reach the barrier on line %d", line);
    }
    votes += thread.value;
  }
  if (threads[0].state == Thread::DONE) return false;
  for (int i = 0; i < threadCount; i++) {
    threads[i].state = Thread::READY;
    threads[i].value = votes;
  }
  return true;
}

void runBlock() {
  poisonSharedMemory();
  startCountingBlock();
  nextThread = 0;
  int fibers = 0;
  do {
    orderBlock();
    for (int first = 0; first < threadCount; first += WARP) runWarp(first, fibers);
  } while (fibers > 0 && passBarrier());
}

int lane() { return currentThread % WARP; }

Thread& warpCall(unsigned mask, uint64_t value, int source) {
  if (!(mask >> lane() & 1)) fault(LAUNCH_FAILED, "a warp call whose mask leaves out the calling lane");
  Thread& self = threads[currentThread];
  self.mask = mask;
  self.value = value;
  self.source = source;
  return waitIn(Thread::IN_WARP_CALL);
}

// The source counts from the start of the caller's group of `width` lanes. Outside it, a lane gets
// its own value.
template <class T>
T shuffle(unsigned mask, T value, long source, int width) {
  if (width < 1 || width > WARP || (width & (width - 1))) fault(LAUNCH_FAILED, "a shuffle of width %d", width);
  uint64_t bits = 0;
  memcpy(&bits, &value, sizeof value);
  bits = warpCall(mask, bits, source < 0 || source >= width ? lane() : (lane() & -width) + source).value;
  memcpy(&value, &bits, sizeof value);
  return value;
}
}  // namespace

void runGrid(void (*kernel)(void**), void** arguments, Extent grid, Extent block) {
  resetMatrixState();
  runKernel = kernel;
  kernelArguments = arguments;
  gridDim = {grid.x, grid.y, grid.z};
  blockDim = {block.x, block.y, block.z};
  threadCount = block.count();
  for (unsigned i = 0; i < block.count(); i++) threads[i].index = {i % block.x, i / block.x % block.y, i / block.x / block.y};
  // Last to first, to upset a kernel that counts on the order of its blocks.
  for (uint64_t i = grid.count(); i-- > 0;) {
    blockIdx = {unsigned(i % grid.x), unsigned(i / grid.x % grid.y), unsigned(i / grid.x / grid.y)};
    runBlock();
  }
}

int __syncthreads_count(int vote, int line) {
  threads[currentThread].line = line;
  threads[currentThread].value = vote != 0;
  return waitIn(Thread::AT_BARRIER).value;
}

void __syncthreads(int line) { __syncthreads_count(0, line); }
int __syncthreads_or(int vote, int line) { return __syncthreads_count(vote, line) != 0; }
int __syncthreads_and(int vote, int line) { return __syncthreads_count(!vote, line) == 0; }
unsigned __ballot_sync(unsigned mask, int vote) { return warpCall(mask, vote != 0, lane()).ballot; }
int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

void __syncwarp(unsigned mask) {
  // The first lane to go on marks the point for all of them.
  if (__builtin_ctz(__ballot_sync(mask, 1)) == lane()) orderWarp(currentThread / WARP);
}

#define SHUFFLES(T) \
  T __shfl_sync(unsigned m, T v, int source, int w) { return shuffle(m, v, source & (w - 1), w); } \
  T __shfl_xor_sync(unsigned m, T v, int bits, int w) { return shuffle(m, v, (lane() & (w - 1)) ^ bits, w); } \
  T __shfl_up_sync(unsigned m, T v, unsigned by, int w) { return shuffle(m, v, long(lane() & (w - 1)) - by, w); } \
  T __shfl_down_sync(unsigned m, T v, unsigned by, int w) { return shuffle(m, v, long(lane() & (w - 1)) + by, w); }
SHUFFLES(int)
SHUFFLES(unsigned)
SHUFFLES(long long)
SHUFFLES(unsigned long long)
SHUFFLES(float)
SHUFFLES(double)
