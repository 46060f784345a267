// The state of the driver, and what its parts know of each other. One lock guards all of it.
#pragma once
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "common/compiler.h"
#include "common/protocol.h"

struct Failure {
  Status status;
  std::string detail;
};
[[noreturn]] void fail(Status status, const char* format, ...) __attribute__((format(printf, 2, 3)));
Status report(const Failure& failure);
extern "C" Status cuGetErrorString(Status status, const char** text);

// Never destroyed, since the JVM's other threads may still call in while the process exits.
template <class T>
T& immortal() {
  static T* instance = new T();
  return *instance;
}

// The body of a call of the API.
template <class Body>
Status api(Body body) {
  std::lock_guard<std::mutex> lock(immortal<std::mutex>());
  try {
    body();
    return SUCCESS;
  } catch (const Failure& failure) {
    return report(failure);
  }
}

inline struct {
  long synchronisations, launches, graphLaunches, handles;
} counters;

// A device, which is also its primary context.
struct Device {
  int ordinal, retained;
  uint64_t liveBytes;
  int worker, socket;
};
constexpr int MAX_DEVICES = 8;

// context.cpp
Device& currentDevice();
int sharedBytesPerBlock();
Device& deviceOf(Device* context);

// The live objects of one kind. Handles are numbers that are never reused, so a stale one is caught.
template <class T>
class Handles {
 public:
  uintptr_t add(T object) {
    counters.handles++;
    live[++last] = std::make_shared<T>(std::move(object));
    return last;
  }

  const std::shared_ptr<T>& operator[](uintptr_t handle) const {
    auto found = live.find(handle);
    if (found == live.end()) fail(INVALID_HANDLE, "no such %s, or it was destroyed", T::KIND);
    return found->second;
  }

  void remove(uintptr_t handle) {
    (*this)[handle];
    counters.handles--;
    live.erase(handle);
  }

  std::map<uintptr_t, std::shared_ptr<T>> live;

 private:
  uintptr_t last = 1 << 12;
};

template <class T>
Handles<T>& handles() {
  return immortal<Handles<T>>();
}

// stream.cpp
using Work = std::function<void()>;
using Recording = std::vector<Work>;

struct Stream {
  static constexpr const char* KIND = "stream";
  Device* device;
  bool blocking;
  std::deque<Work> queue{};
  uint64_t done = 0;
  std::unique_ptr<Recording> capture{};
  bool captureSpoilt = false;
  int captureMode = 0, captureThread = 0;
};
std::shared_ptr<Stream> streamOf(uintptr_t handle);
void enqueue(uintptr_t stream, Work work);
void enqueueOnFirstStream(Device& device, Work work);
void synchronise(uintptr_t stream);
void synchronise(Device& device);

// graph.cpp
void forbidInCapture(Stream& stream, const char* what);
void forbidInAnyCapture(const char* what);

// memory.cpp
int memoryFile();
char* deviceBytes(uint64_t address, uint64_t bytes);
char* bytesInUse(uint64_t address, uint64_t bytes);
Device& ownerOf(uint64_t address);
void checkGuardsNear(uint64_t address);
std::string describeAddress(uint64_t address);
std::vector<Request> mappingsOf(const Device& device);
uint64_t memoryCapacity();

// pinned.cpp
bool isPinned(const void* start, size_t bytes);

// connection.cpp
void tellWorker(Device& device, const Request& request);
Reply askWorker(Device& device, Request request, const std::string& module, const std::string& kernel,
                const std::string& arguments);
