// What the parts of a worker know of each other.
#pragma once
#include "common/protocol.h"

struct uint3 {
  unsigned x, y, z;
};
extern uint3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int WARP = 32;

// Abandons the request, and answers it with this.
[[noreturn]] void fault(Status status, const char* format, ...) __attribute__((format(printf, 2, 3)));

// threads.cpp
extern int currentThread;
void runGrid(void (*kernel)(void**), void** arguments, Extent grid, Extent block);

// matrices.cpp. A fault can leave copies pending, and lanes out of step.
void resetMatrixState();

// races.cpp
void useSharedMemory(char* staticStart, size_t staticBytes, size_t dynamicBytes);
void poisonSharedMemory();
void startCountingBlock();
Loads takeLoads();
void orderBlock();
void orderWarp(int warp);
