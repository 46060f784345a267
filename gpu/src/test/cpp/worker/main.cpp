// The process that runs a device's kernels, so that none of them can harm the JVM.
#include <dlfcn.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <string>
#include <unordered_map>

#include "worker.h"

namespace {
constexpr int TIMEOUT_SECONDS = 300;
sigjmp_buf recovery;
Reply reply;

struct Kernel {
  void (*run)(void**);
  const int* sizes;
  long maxThreads;
  char* const* shared;
};

void onSignal(int signal, siginfo_t* info, void*) {
  if (signal == SIGALRM) fault(LAUNCH_TIMEOUT, "still running after %d s", TIMEOUT_SECONDS);
  if (signal == SIGILL) fault(MISALIGNED_ADDRESS, "a misaligned access, or an index outside a local or shared array");
  if (signal == SIGFPE) fault(LAUNCH_FAILED, "an integer division by zero, or one that overflows");
  reply.faultAddress = (uint64_t)info->si_addr;
  fault(ILLEGAL_ADDRESS, "an illegal access");
}

void catchSignals() {
  static char stack[1 << 17];
  stack_t alternate{stack, 0, sizeof stack};
  sigaltstack(&alternate, nullptr);
  struct sigaction action {};
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGALRM}) sigaction(signal, &action, nullptr);
  sigprocmask(SIG_SETMASK, &action.sa_mask, nullptr);
}

void* symbol(void* module, const char* prefix, const char* name) {
  void* address = dlsym(module, (std::string(prefix) + name).c_str());
  if (!address) fault(NOT_FOUND, "the module has no such kernel");
  return address;
}

const Kernel& findKernel(const char* text, size_t bytes) {
  static std::unordered_map<std::string, Kernel> kernels;
  auto known = kernels.find({text, bytes});
  if (known != kernels.end()) return known->second;
  const char* name = text + strlen(text) + 1;
  void* module = dlopen(text, RTLD_NOW);
  if (!module) fault(INVALID_IMAGE, "%s", dlerror());
  Kernel kernel{(void (*)(void**))symbol(module, "standin_run_", name), *(const int**)symbol(module, "standin_sizes_", name),
                *(long*)symbol(module, "standin_bounds_", name), (char**)symbol(module, "standin_shared", "")};
  return kernels[{text, bytes}] = kernel;
}

void describe(const Kernel& kernel) {
  reply.maxThreads = kernel.maxThreads;
  reply.staticSharedBytes = kernel.shared[1] - kernel.shared[0];
  int bytes = 0;
  for (const int* size = kernel.sizes; *size; size++) {
    bytes += *size;
    if (bytes > MAX_PARAMETER_BYTES || reply.parameterCount == MAX_PARAMETERS) fault(INVALID_IMAGE, "too many parameters");
    reply.parameterSizes[reply.parameterCount++] = *size;
  }
}

void launch(const Kernel& kernel, const Request& request, char* values) {
  void* arguments[MAX_PARAMETERS];
  for (int i = 0; kernel.sizes[i]; i++) {
    arguments[i] = values;
    values += roundUp(kernel.sizes[i], ARGUMENT_ALIGNMENT);
  }
  useSharedMemory(kernel.shared[0], kernel.shared[1] - kernel.shared[0], request.sharedBytes);
  alarm(TIMEOUT_SECONDS);
  runGrid(kernel.run, arguments, request.grid, request.block);
  reply.loads = takeLoads();
}

bool answer(const Request& request) {
  static char text[1 << 14];
  alignas(64) static char values[MAX_PARAMETER_BYTES + MAX_PARAMETERS * ARGUMENT_ALIGNMENT];
  if (request.textBytes > sizeof text || !receiveAll(WORKER_SOCKET, text, request.textBytes) ||
      !receiveAll(WORKER_SOCKET, values, request.argumentBytes)) {
    return false;
  }
  reply = {};
  if (sigsetjmp(recovery, 0) == 0) {
    const Kernel& kernel = findKernel(text, request.textBytes);
    request.kind == Request::DESCRIBE ? describe(kernel) : launch(kernel, request, values);
  }
  alarm(0);
  currentThread = -1;
  return sendAll(WORKER_SOCKET, &reply, sizeof reply);
}
}  // namespace

void fault(Status status, const char* format, ...) {
  reply.status = status;
  int length = currentThread < 0 ? 0
                                 : sprintf(reply.message, "block (%u, %u, %u), thread %d: ", blockIdx.x, blockIdx.y,
                                           blockIdx.z, currentThread);
  va_list values;
  va_start(values, format);
  vsnprintf(reply.message + length, sizeof reply.message - length, format, values);
  va_end(values);
  siglongjmp(recovery, 1);
}

int main() {
  int flags = MAP_SHARED | MAP_NORESERVE | MAP_FIXED;
  if (mmap((void*)DEVICE_BASE, DEVICE_SPAN, PROT_NONE, flags, WORKER_MEMORY, 0) == MAP_FAILED) return 1;
  catchSignals();
  // The socket closes when the JVM ends, however it does.
  for (Request request{}; receiveAll(WORKER_SOCKET, &request, sizeof request);) {
    if (request.kind == Request::MAP || request.kind == Request::UNMAP) {
      int access = request.kind == Request::MAP ? PROT_READ | PROT_WRITE : PROT_NONE;
      if (mprotect((void*)request.address, request.bytes, access) != 0) return 1;
    } else if (!answer(request)) {
      return 1;
    }
  }
}
