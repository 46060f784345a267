// Devices, their primary contexts, and each thread's current one.
#include <cstdio>

#include "driver.h"

namespace {
Device devices[MAX_DEVICES];
int deviceCount;
thread_local std::vector<Device*> contextStack;

void requireInitialised() {
  if (deviceCount == 0) fail(NOT_INITIALIZED, "cuInit has not succeeded");
}

Device& deviceNumber(int ordinal) {
  requireInitialised();
  if (ordinal < 0 || ordinal >= deviceCount) fail(INVALID_DEVICE, "there is no device %d", ordinal);
  return devices[ordinal];
}

int architecture() { return setting("STANDIN_ARCHITECTURE", 80); }

// The limits are those of compute capability 8.0, but for few multiprocessors, which keeps grids small.
int attributeValue(int attribute) {
  switch (attribute) {
    case 1: case 2: case 3: return MAX_THREADS;  // In a block, and along its x and y.
    case 4: return 64;                           // Along a block's z.
    case 5: return INT32_MAX;                    // Blocks along x.
    case 6: case 7: return 65535;                // Along y and z.
    case 8: return DEFAULT_SHARED_BYTES;
    case 10: return 32;                          // The warp.
    case 12: case 82: return 65536;              // Registers of a block and of a multiprocessor.
    case 16: return 2;                           // Multiprocessors.
    case 39: return 2048;                        // Threads of a multiprocessor.
    case 41: return 1;                           // Unified addressing.
    case 75: return architecture() / 10;
    case 76: return architecture() % 10;
    case 97: return sharedBytesPerBlock();
    default: fail(NOT_SUPPORTED, "the stand-in lacks device attribute %d", attribute);
  }
}
}  // namespace

int sharedBytesPerBlock() {
  int version = architecture();
  return version >= 90 ? MAX_SHARED_BYTES : (version > 80 ? 99 : version == 80 ? 163 : 64) << 10;
}

Device& deviceOf(Device* context) {
  requireInitialised();
  if (context < devices || context >= devices + deviceCount || context->retained == 0) {
    fail(INVALID_CONTEXT, "no such context, or it was released");
  }
  return *context;
}

Device& currentDevice() {
  requireInitialised();
  if (contextStack.empty()) fail(INVALID_CONTEXT, "this thread has no current context");
  return deviceOf(contextStack.back());
}

extern "C" {
Status cuInit(unsigned flags) {
  return api([&] {
    if (flags != 0) fail(INVALID_VALUE, "the flags must be 0");
    deviceCount = std::min(setting("STANDIN_DEVICES", 2), MAX_DEVICES);
    if (deviceCount == 0) fail(NO_DEVICE, "no CUDA-capable device is detected");
    for (int i = 0; i < deviceCount; i++) devices[i].ordinal = i;
  });
}

Status cuDriverGetVersion(int* version) {
  return api([&] { *version = setting("STANDIN_DRIVER_VERSION", 12060); });
}

Status cuDeviceGetCount(int* count) {
  return api([&] {
    requireInitialised();
    *count = deviceCount;
  });
}

Status cuDeviceGet(int* device, int ordinal) {
  return api([&] { *device = deviceNumber(ordinal).ordinal; });
}

Status cuDeviceGetName(char* name, int length, int device) {
  return api([&] { snprintf(name, length, "Stand-in %d (not a GPU)", deviceNumber(device).ordinal); });
}

Status cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return api([&] {
    deviceNumber(device);
    *bytes = memoryCapacity();
  });
}

Status cuDeviceGetAttribute(int* value, int attribute, int device) {
  return api([&] {
    deviceNumber(device);
    *value = attributeValue(attribute);
  });
}

Status cuDevicePrimaryCtxRetain(Device** context, int device) {
  return api([&] { (*context = &deviceNumber(device))->retained++; });
}

Status cuDevicePrimaryCtxRelease_v2(int device) {
  return api([&] { deviceOf(&deviceNumber(device)).retained--; });
}

Status cuCtxPushCurrent_v2(Device* context) {
  return api([&] { contextStack.push_back(&deviceOf(context)); });
}

Status cuCtxPopCurrent_v2(Device** context) {
  return api([&] {
    Device& popped = currentDevice();
    if (context) *context = &popped;
    contextStack.pop_back();
  });
}

Status cuCtxSetCurrent(Device* context) {
  return api([&] {
    if (context) deviceOf(context);
    if (!contextStack.empty()) contextStack.pop_back();
    if (context) contextStack.push_back(context);
  });
}

Status cuCtxGetCurrent(Device** context) {
  return api([&] {
    requireInitialised();
    *context = contextStack.empty() ? nullptr : contextStack.back();
  });
}

Status cuCtxGetDevice(int* device) {
  return api([&] { *device = currentDevice().ordinal; });
}

// Only from a later device to an earlier one, so that both answers are seen. Kernels gain no access.
Status cuCtxEnablePeerAccess(Device* peer, unsigned flags) {
  return api([&] {
    if (flags != 0 || &deviceOf(peer) == &currentDevice()) fail(INVALID_VALUE, "bad flags, or a device that is its own peer");
    if (peer->ordinal > currentDevice().ordinal) fail(PEER_ACCESS_UNSUPPORTED, "the devices are not connected");
  });
}

Status cuCtxSynchronize() {
  return api([&] { synchronise(currentDevice()); });
}
}
