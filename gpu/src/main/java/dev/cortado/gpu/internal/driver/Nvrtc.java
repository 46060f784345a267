package dev.cortado.gpu.internal.driver;

import dev.cortado.CortadoException;
import dev.cortado.gpu.internal.loader.CudaLibraries;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import jcuda.nvrtc.JNvrtc;
import jcuda.nvrtc.nvrtcProgram;
import jcuda.nvrtc.nvrtcResult;

/** Compiles CUDA C for one architecture. */
public final class Nvrtc {
  private final String library = CudaLibraries.loadNvrtc();
  private final boolean machineCode;
  private final List<String> options;

  /** Makes machine code if NVRTC knows the architecture, and otherwise PTX for an older one. */
  public Nvrtc(int architecture) {
    int[] count = {0};
    check("nvrtcGetNumSupportedArchs", JNvrtc.nvrtcGetNumSupportedArchs(count));
    int[] known = new int[count[0]];
    check("nvrtcGetSupportedArchs", JNvrtc.nvrtcGetSupportedArchs(known));
    OptionalInt nearest = Arrays.stream(known).filter(other -> other <= architecture).max();
    if (nearest.isEmpty()) {
      throw new CortadoException(
          "the architecture is sm_%s; expected one of %s, or a later one"
              .formatted(architecture, Arrays.toString(known)));
    }
    machineCode = nearest.getAsInt() == architecture;
    String target = (machineCode ? "sm_" : "compute_") + nearest.getAsInt();
    // Hopper's matrix instructions are in a target of their own, which no other device runs.
    target += target.equals("sm_90") ? "a" : "";
    // Programs use an explicit FMA where they want one, so the compiler must not contract.
    options = List.of("--gpu-architecture=" + target, "--std=c++17", "--fmad=false");
  }

  /** Returns everything but the source that affects the compiled code, for use in cache keys. */
  public String identity() {
    long modified = new File(library).lastModified();
    return List.of(library, modified, version(), options).toString();
  }

  /** Throws unless the driver's major version is at least NVRTC's, which it needs to load code. */
  public void requireDriver(int driverVersion) {
    int major = version() / 1000;
    if (major > driverVersion / 1000) {
      throw new CortadoException(
          "%s is for CUDA %s and the driver for CUDA %s; expected an NVRTC no newer than the driver: install that, or upgrade the driver"
              .formatted(library, major, driverVersion / 1000));
    }
  }

  private static int version() {
    int[] major = {0};
    int[] minor = {0};
    check("nvrtcVersion", JNvrtc.nvrtcVersion(major, minor));
    return 1000 * major[0] + 10 * minor[0];
  }

  /** Returns a cubin or PTX for the driver to load. */
  public byte[] compile(String source) {
    nvrtcProgram program = new nvrtcProgram();
    check(
        "nvrtcCreateProgram",
        JNvrtc.nvrtcCreateProgram(program, source, "kernel.cu", 0, null, null));
    try {
      int status =
          JNvrtc.nvrtcCompileProgram(program, options.size(), options.toArray(new String[0]));
      if (status != nvrtcResult.NVRTC_SUCCESS) {
        String[] log = {""};
        check("nvrtcGetProgramLog", JNvrtc.nvrtcGetProgramLog(program, log));
        throw new CortadoException(
            "%s failed with %s on a kernel that was expected to compile:%n%s"
                .formatted(library, nvrtcResult.stringFor(status), log[0]));
      }
      return machineCode ? cubin(program) : ptx(program);
    } finally {
      check("nvrtcDestroyProgram", JNvrtc.nvrtcDestroyProgram(program));
    }
  }

  private static byte[] cubin(nvrtcProgram program) {
    long[] size = {0};
    check("nvrtcGetCUBINSize", JNvrtc.nvrtcGetCUBINSize(program, size));
    byte[] image = new byte[Math.toIntExact(size[0])];
    check("nvrtcGetCUBIN", JNvrtc.nvrtcGetCUBIN(program, image));
    return image;
  }

  private static byte[] ptx(nvrtcProgram program) {
    String[] text = {""};
    check("nvrtcGetPTX", JNvrtc.nvrtcGetPTX(program, text));
    return (text[0] + "\0").getBytes(StandardCharsets.UTF_8);
  }

  private static void check(String name, int status) {
    if (status != nvrtcResult.NVRTC_SUCCESS) {
      throw new CortadoException(
          name + " failed with " + nvrtcResult.stringFor(status) + "; expected success");
    }
  }
}
