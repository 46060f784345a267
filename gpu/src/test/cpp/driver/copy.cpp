// Copies and memsets. Ranges are checked at the call, and again when the stream gets to them.
#include <cstring>

#include "common/vendor.h"
#include "driver.h"

namespace {
void requireStillPinned(const void* start, size_t bytes) {
  if (!isPinned(start, bytes)) fail(ILLEGAL_ADDRESS, "a copy uses pinned memory that was freed");
}

// Whether host memory is pinned. If not, the host must be done with it when the call returns.
bool checkHostCopy(uint64_t device, const void* host, size_t bytes, uintptr_t stream) {
  Stream& queue = *streamOf(stream);
  deviceBytes(device, bytes);
  if (!host || (uint64_t)host - DEVICE_BASE < DEVICE_SPAN) fail(INVALID_VALUE, "the host's side of a copy is not host memory");
  if (isPinned(host, bytes)) return true;
  forbidInCapture(queue, "a copy of pageable memory");
  return false;
}

void upload(uint64_t target, const void* source, size_t bytes, uintptr_t stream) {
  if (bytes == 0) return;
  if (checkHostCopy(target, source, bytes, stream)) {
    enqueue(stream, [=] {
      requireStillPinned(source, bytes);
      memcpy(deviceBytes(target, bytes), source, bytes);
    });
  } else {
    enqueue(stream, [=, staged = std::string((char*)source, bytes)] { memcpy(deviceBytes(target, bytes), staged.data(), bytes); });
  }
}

void download(void* target, uint64_t source, size_t bytes, uintptr_t stream, bool wait) {
  if (bytes == 0) return;
  vendor::number("downloaded bytes") += bytes;
  if (checkHostCopy(source, target, bytes, stream) && !wait) {
    enqueue(stream, [=] {
      requireStillPinned(target, bytes);
      memcpy(target, deviceBytes(source, bytes), bytes);
    });
  } else {
    synchronise(stream);
    memcpy(target, deviceBytes(source, bytes), bytes);
  }
}

void copyOnDevice(uint64_t target, uint64_t source, size_t bytes, uintptr_t stream) {
  if (bytes == 0) return;
  deviceBytes(target, bytes);
  deviceBytes(source, bytes);
  if (target < source + bytes && source < target + bytes) fail(INVALID_VALUE, "a copy whose ranges overlap");
  enqueue(stream, [=] { memcpy(deviceBytes(target, bytes), deviceBytes(source, bytes), bytes); });
}

template <class T>
Status fillWith(uint64_t target, T value, size_t count, uintptr_t stream) {
  return api([&] {
    if (count == 0) return;
    if (target % sizeof(T)) fail(INVALID_VALUE, "a misaligned memset");
    deviceBytes(target, count * sizeof(T));
    enqueue(stream, [=] { std::fill_n((T*)deviceBytes(target, count * sizeof(T)), count, value); });
  });
}
}  // namespace

extern "C" {
Status cuMemcpyHtoDAsync_v2(uint64_t target, const void* source, size_t bytes, uintptr_t stream) {
  return api([&] { upload(target, source, bytes, stream); });
}

Status cuMemcpyHtoD_v2(uint64_t target, const void* source, size_t bytes) {
  return api([&] {
    upload(target, source, bytes, 0);
    synchronise(0);
  });
}

Status cuMemcpyDtoHAsync_v2(void* target, uint64_t source, size_t bytes, uintptr_t stream) {
  return api([&] { download(target, source, bytes, stream, false); });
}

Status cuMemcpyDtoH_v2(void* target, uint64_t source, size_t bytes) {
  return api([&] { download(target, source, bytes, 0, true); });
}

Status cuMemcpyDtoDAsync_v2(uint64_t target, uint64_t source, size_t bytes, uintptr_t stream) {
  return api([&] { copyOnDevice(target, source, bytes, stream); });
}

Status cuMemcpyPeerAsync(uint64_t target, Device* to, uint64_t source, Device* from, size_t bytes, uintptr_t stream) {
  return api([&] {
    if (&ownerOf(target) != to || &ownerOf(source) != from) fail(INVALID_VALUE, "a peer copy names the wrong context");
    copyOnDevice(target, source, bytes, stream);
  });
}

Status cuMemsetD8Async(uint64_t target, uint8_t value, size_t count, uintptr_t stream) {
  return fillWith(target, value, count, stream);
}

Status cuMemsetD16Async(uint64_t target, uint16_t value, size_t count, uintptr_t stream) {
  return fillWith(target, value, count, stream);
}

Status cuMemsetD32Async(uint64_t target, uint32_t value, size_t count, uintptr_t stream) {
  return fillWith(target, value, count, stream);
}
}
