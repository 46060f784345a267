// Modules, their kernels, and launches.
#include <chrono>
#include <cstring>

#include "common/vendor.h"
#include "common/vendor.h"
#include "driver.h"

namespace {
// About what it costs to compile a module again with optimisation.
constexpr std::chrono::milliseconds HOT(150);
constexpr int MAX_THREADS_ATTRIBUTE = 0, STATIC_SHARED_ATTRIBUTE = 1, DYNAMIC_SHARED_ATTRIBUTE = 8;

struct Module {
  static constexpr const char* KIND = "module";
  Device* device;
  std::string source, path;
  std::map<std::string, uintptr_t> functions{};
  std::chrono::nanoseconds spent{};
  bool optimised = false;
};

struct Function {
  static constexpr const char* KIND = "kernel";
  std::shared_ptr<Module> module;
  std::string name;
  std::vector<uint16_t> parameterSizes;
  int maxThreads, staticSharedBytes, maxDynamicSharedBytes;
};

std::string compiledPath(const std::string& source, bool optimised) {
  Compiled compiled = compileModule(source, optimised);
  if (compiled.path.empty()) fail(INVALID_IMAGE, "%s", compiled.log.c_str());
  return compiled.path;
}

Function describe(const std::shared_ptr<Module>& module, const char* name) {
  Reply reply = askWorker(*module->device, {Request::DESCRIBE}, module->path, name, "");
  // The kernels of a module cannot be told apart in its shared memory, so only a lone one is charged.
  bool alone = module->source.find("__global__") == module->source.rfind("__global__");
  int shared = alone ? reply.staticSharedBytes : 0;
  if (shared > DEFAULT_SHARED_BYTES) fail(INVALID_IMAGE, "kernel %s has %d bytes of static shared memory", name, shared);
  std::vector<uint16_t> sizes(reply.parameterSizes, reply.parameterSizes + reply.parameterCount);
  return {module, name, sizes, reply.maxThreads, shared, DEFAULT_SHARED_BYTES - shared};
}

void checkLimits(const Function& function, const Request& request) {
  auto [grid, block] = std::pair(request.grid, request.block);
  const char* name = function.name.c_str();
  if (grid.count() == 0 || grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535) {
    fail(INVALID_VALUE, "kernel %s: a grid of (%u, %u, %u)", name, grid.x, grid.y, grid.z);
  }
  if (block.count() == 0 || block.count() > uint64_t(std::min(function.maxThreads, MAX_THREADS)) || block.z > 64) {
    fail(INVALID_VALUE, "kernel %s: a block of (%u, %u, %u)", name, block.x, block.y, block.z);
  }
  if (request.sharedBytes > unsigned(function.maxDynamicSharedBytes)) {
    fail(INVALID_VALUE, "kernel %s: %u bytes of dynamic shared memory", name, request.sharedBytes);
  }
}

std::string pack(const Function& function, void** values) {
  std::string arguments;
  for (size_t i = 0; i < function.parameterSizes.size(); i++) {
    if (!values || !values[i]) fail(INVALID_VALUE, "kernel %s: argument %zu is missing", function.name.c_str(), i);
    arguments.append((char*)values[i], function.parameterSizes[i]);
    arguments.resize(roundUp(arguments.size(), ARGUMENT_ALIGNMENT));
  }
  return arguments;
}

// Any eight bytes of the arguments may be a pointer, as in a struct.
void checkGuardsOf(const Function& function, const std::string& arguments) try {
  for (size_t at = 0; at < arguments.size(); at += sizeof(uint64_t)) {
    uint64_t address;
    memcpy(&address, arguments.data() + at, sizeof address);
    if (address - DEVICE_BASE < DEVICE_SPAN) checkGuardsNear(address);
  }
} catch (const Failure& failure) {
  fail(failure.status, "kernel %s: %s", function.name.c_str(), failure.detail.c_str());
}

// Only a source that mentions shared memory is instrumented, and so has its loads counted.
std::string pathToRun(const Module& module) {
  bool lacksCounts = vendor::number("counting loads") && module.source.find("__shared__") == std::string::npos;
  return lacksCounts ? compiledPath(module.source + "\n// __shared__", false) : module.path;
}

void run(const Function& function, const Request& request, const std::string& arguments) {
  Module& module = *function.module;
  if (module.spent > HOT && !module.optimised) {
    module.optimised = true;
    module.path = compiledPath(module.source, true);
  }
  auto start = std::chrono::steady_clock::now();
  try {
    Loads loads = askWorker(*module.device, request, pathToRun(module), function.name, arguments).loads;
    vendor::number("loads") += loads.count;
    vendor::number("serial loads") += loads.mostInOneThread;
  } catch (const Failure&) {
    // Guards that it broke on its way would otherwise be blamed on a later call.
    checkGuardsOf(function, arguments);
    throw;
  }
  module.spent += std::chrono::steady_clock::now() - start;
  checkGuardsOf(function, arguments);
}
}  // namespace

extern "C" {
Status cuModuleLoadData(uintptr_t* module, const char* image) {
  return api([&] {
    Device& device = currentDevice();
    if (!image || strncmp(image, IMAGE_MARK.c_str(), IMAGE_MARK.size()) != 0) {
      fail(INVALID_IMAGE, "the image did not come from the stand-in's NVRTC");
    }
    if (device.liveBytes >= memoryCapacity()) fail(OUT_OF_MEMORY, "no room for a module");
    std::string source = image + IMAGE_MARK.size();
    *module = handles<Module>().add({&device, source, compiledPath(source, false)});
  });
}

Status cuModuleUnload(uintptr_t module) {
  return api([&] {
    currentDevice();
    for (auto& [name, function] : handles<Module>()[module]->functions) handles<Function>().remove(function);
    handles<Module>().remove(module);
  });
}

Status cuModuleGetFunction(uintptr_t* function, uintptr_t handle, const char* name) {
  return api([&] {
    currentDevice();
    auto module = handles<Module>()[handle];
    if (!module->functions.count(name)) module->functions[name] = handles<Function>().add(describe(module, name));
    *function = module->functions[name];
  });
}

Status cuFuncGetAttribute(int* value, int attribute, uintptr_t handle) {
  return api([&] {
    Function& function = *handles<Function>()[handle];
    if (attribute == MAX_THREADS_ATTRIBUTE) *value = function.maxThreads;
    else if (attribute == STATIC_SHARED_ATTRIBUTE) *value = function.staticSharedBytes;
    else fail(NOT_SUPPORTED, "the stand-in lacks kernel attribute %d", attribute);
  });
}

Status cuFuncSetAttribute(uintptr_t handle, int attribute, int value) {
  return api([&] {
    Function& function = *handles<Function>()[handle];
    if (attribute != DYNAMIC_SHARED_ATTRIBUTE) fail(NOT_SUPPORTED, "the stand-in lacks kernel attribute %d", attribute);
    if (value < 0 || value > sharedBytesPerBlock() - function.staticSharedBytes) fail(INVALID_VALUE, "%d bytes of shared memory", value);
    if (value > DEFAULT_SHARED_BYTES && vendor::number("no large shared memory")) fail(INVALID_VALUE, "a planted refusal");
    function.maxDynamicSharedBytes = value;
  });
}

Status cuLaunchKernel(uintptr_t handle, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                      unsigned blockZ, unsigned sharedBytes, uintptr_t stream, void** values, void** extra) {
  return api([&] {
    Device& device = currentDevice();
    auto function = handles<Function>()[handle];
    if (function->module->device != &device || streamOf(stream)->device != &device) {
      fail(INVALID_HANDLE, "kernel %s: it or its stream is not of the current context", function->name.c_str());
    }
    if (extra) fail(NOT_SUPPORTED, "the stand-in takes arguments only as kernelParams");
    Request request{Request::LAUNCH, 0, 0, {gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes};
    checkLimits(*function, request);
    enqueue(stream, [=, arguments = pack(*function, values)] { run(*function, request, arguments); });
    counters.launches++;
  });
}

long standinLaunches() { return counters.launches; }
}
