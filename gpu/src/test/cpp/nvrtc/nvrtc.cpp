// NVRTC's calls. Compiling fills the disk cache, in which the driver then finds the module.
#include <cstring>

#include "common/compiler.h"

namespace {
enum Result { OK = 0, INVALID_INPUT = 3, INVALID_PROGRAM = 4, INVALID_OPTION = 5, COMPILATION = 6 };
constexpr int ARCHITECTURES[] = {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90};

struct Program {
  std::string source, log, image;
  bool hasCubin = false;
};

bool startsWith(const std::string& text, const char* prefix) { return text.rfind(prefix, 0) == 0; }

Result sizeOf(const Program* program, std::string Program::*text, size_t* size) {
  if (!program) return INVALID_PROGRAM;
  *size = (program->*text).size() + 1;
  return OK;
}

Result copy(const Program* program, std::string Program::*text, char* target) {
  if (!program) return INVALID_PROGRAM;
  strcpy(target, (program->*text).c_str());
  return OK;
}
}  // namespace

extern "C" {
Result nvrtcVersion(int* major, int* minor) {
  int version = setting("STANDIN_NVRTC_VERSION", 12060);
  *major = version / 1000;
  *minor = version % 1000 / 10;
  return OK;
}

const char* nvrtcGetErrorString(int result) {
  switch (result) {
    case OK: return "NVRTC_SUCCESS";
    case INVALID_INPUT: return "NVRTC_ERROR_INVALID_INPUT";
    case INVALID_PROGRAM: return "NVRTC_ERROR_INVALID_PROGRAM";
    case INVALID_OPTION: return "NVRTC_ERROR_INVALID_OPTION";
    case COMPILATION: return "NVRTC_ERROR_COMPILATION";
    default: return "not supported by the stand-in";
  }
}

Result nvrtcGetNumSupportedArchs(int* count) {
  *count = sizeof ARCHITECTURES / sizeof(int);
  return OK;
}

Result nvrtcGetSupportedArchs(int* architectures) {
  memcpy(architectures, ARCHITECTURES, sizeof ARCHITECTURES);
  return OK;
}

Result nvrtcCreateProgram(Program** program, const char* source, const char*, int headers, const char**, const char**) {
  if (!program || !source || headers != 0) return INVALID_INPUT;
  *program = new Program{source, "", ""};
  return OK;
}

Result nvrtcDestroyProgram(Program** program) {
  if (!program || !*program) return INVALID_PROGRAM;
  delete *program;
  *program = nullptr;
  return OK;
}

Result nvrtcCompileProgram(Program* program, int count, const char** options) {
  if (!program) return INVALID_PROGRAM;
  std::string source;
  for (int i = 0; i < count; i++) {
    std::string option = options[i];
    if (!startsWith(option, "-")) return INVALID_OPTION;
    if (startsWith(option, "-arch=sm_") || startsWith(option, "--gpu-architecture=sm_")) program->hasCubin = true;
    if (option == "--gpu-architecture=sm_90a") source += "#define __CUDA_ARCH_FEAT_SM90_ALL 1\n";
    if (startsWith(option, "-D")) {
      size_t equals = option.find('=');
      source += "#define " + (equals == std::string::npos ? option + " 1" : option.replace(equals, 1, " ")).substr(2) + "\n";
    }
  }
  source += program->source;
  Compiled compiled = compileModule(source, false);
  program->log = compiled.log;
  if (compiled.path.empty()) return COMPILATION;
  program->image = IMAGE_MARK + source;
  return OK;
}

Result nvrtcGetProgramLogSize(Program* program, size_t* size) { return sizeOf(program, &Program::log, size); }
Result nvrtcGetProgramLog(Program* program, char* log) { return copy(program, &Program::log, log); }
Result nvrtcGetPTXSize(Program* program, size_t* size) { return sizeOf(program, &Program::image, size); }
Result nvrtcGetPTX(Program* program, char* ptx) { return copy(program, &Program::image, ptx); }

// As with NVIDIA's, a virtual architecture gives an empty cubin.
Result nvrtcGetCUBINSize(Program* program, size_t* size) {
  *size = 0;
  return program && !program->hasCubin ? OK : nvrtcGetPTXSize(program, size);
}

Result nvrtcGetCUBIN(Program* program, char* cubin) {
  return program && !program->hasCubin ? OK : nvrtcGetPTX(program, cubin);
}
}
