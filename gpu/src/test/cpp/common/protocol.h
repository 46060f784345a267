// What the driver, inside the JVM, and a worker, which runs one device's kernels, say to each other.
#pragma once
#include <sys/socket.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>

#include "status.h"

// Device memory is one sparse file. Only workers map it at the addresses that the driver hands out.
constexpr uint64_t DEVICE_BASE = 1ull << 45, DEVICE_SPAN = 1ull << 42, PAGE = 4096;
constexpr int WORKER_SOCKET = 3, WORKER_MEMORY = 4;
constexpr int MAX_THREADS = 1024, MAX_PARAMETERS = 512, MAX_PARAMETER_BYTES = 4096;
constexpr int DEFAULT_SHARED_BYTES = 48 << 10, MAX_SHARED_BYTES = 227 << 10;
constexpr int POISON = 0xFF;

constexpr uint64_t roundUp(uint64_t size, uint64_t unit) { return (size + unit - 1) / unit * unit; }

struct Extent {
  unsigned x, y, z;
  uint64_t count() const { return uint64_t(x) * y * z; }
};

// Followed by textBytes of "module path\0kernel name\0", then by the arguments, each on 16 bytes.
struct Request {
  enum Kind { MAP, UNMAP, DESCRIBE, LAUNCH } kind;
  uint64_t address = 0, bytes = 0;
  Extent grid{}, block{};
  unsigned sharedBytes = 0, textBytes = 0, argumentBytes = 0;
};
constexpr int ARGUMENT_ALIGNMENT = 16;

// How often a launch read device memory, if its module is instrumented.
struct Loads {
  long count, mostInOneThread;
};

// The answer to DESCRIBE and LAUNCH.
struct Reply {
  Status status;
  uint64_t faultAddress;
  char message[400];
  Loads loads;
  int maxThreads, staticSharedBytes, parameterCount;
  uint16_t parameterSizes[MAX_PARAMETERS];
};

inline bool sendAll(int socket, const void* data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    ssize_t count = send(socket, (const char*)data + done, bytes - done, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

inline bool receiveAll(int socket, void* data, size_t bytes) {
  for (size_t done = 0; done < bytes;) {
    ssize_t count = recv(socket, (char*)data + done, bytes - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR)) return false;
    if (count > 0) done += count;
  }
  return true;
}
