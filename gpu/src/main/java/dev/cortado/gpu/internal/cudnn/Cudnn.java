package dev.cortado.gpu.internal.cudnn;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.gpu.internal.kernels.Launcher;
import dev.cortado.gpu.internal.loader.CudaLibraries;
import dev.cortado.gpu.internal.loader.JcudaBinding;
import dev.cortado.gpu.internal.loader.LibraryForwarding;
import dev.cortado.gpu.internal.loader.OptionalLibrary;
import dev.cortado.gpu.internal.selfcheck.LibraryRefusal;
import dev.cortado.gpu.internal.selfcheck.SelfCheck;
import dev.cortado.internal.kernel.View;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.ToIntFunction;
import jcuda.JCudaVersion;
import jcuda.Pointer;
import jcuda.driver.CUstream;
import jcuda.jcudnn.JCudnn;
import jcuda.jcudnn.cudnnHandle;
import jcuda.runtime.cudaStream_t;

/** Loads cuDNN, and makes its calls on one device. Only functions in both 8 and 9 are used. */
public final class Cudnn {
  private static final String REMEDY = "install cuDNN 8.9 or 9 (conda-forge's cudnn)";

  static final CudaLibraries.Library FILES =
      new CudaLibraries.Library(
          "libcudnn.so.8",
          "libcudnn_\\w+\\.so\\.VERSION",
          List.of("cudnnGetVersion", "cudnnRNNBackwardWeights_v8"),
          REMEDY);

  static final JcudaBinding BINDING = new JcudaBinding("jcuda.jcudnn.JCudnn", Cudnn::unpackNative);

  public static final OptionalLibrary LIBRARY =
      new OptionalLibrary("cuDNN", "cortado.cuda.cudnn", FILES, BINDING, Cudnn::version);

  /** The oldest tested version that was built for CUDA 12. */
  private static final long MIN_VERSION = 8900;

  /** From 9.0 on, the version number has two digits for the minor version. */
  private static final long VERSION_9 = 90_000;

  final Launcher launcher;
  final SelfCheck selfCheck;
  private final CudaContext context;

  /** One handle per stream. A handle is not thread-safe. */
  private final Map<CUstream, cudnnHandle> handles = new HashMap<>();

  public Cudnn(Launcher launcher, SelfCheck selfCheck) {
    this.launcher = launcher;
    this.selfCheck = selfCheck;
    context = launcher.context();
  }

  private static String version() {
    long number = JCudnn.cudnnGetVersion();
    long unit = number < VERSION_9 ? 1000 : 10_000;
    String version = number / unit + "." + number % unit / 100;
    if (number < MIN_VERSION) {
      throw new CortadoException(
          "its version is %s; expected 8.9 or later: %s".formatted(version, REMEDY));
    }
    preload("libcublasLt");
    if (number < VERSION_9) {
      preload("libcublas");
    }
    return version;
  }

  /** cuDNN opens cuBLAS by file name on first use, and aborts the process if that fails. */
  private static void preload(String name) {
    long cudaVersion = JCudnn.cudnnGetCudartVersion() / 1000;
    String remedy = "install cuBLAS %s, which this cuDNN needs".formatted(cudaVersion);
    CudaLibraries.open(
        new CudaLibraries.Library(name + ".so." + cudaVersion, List.of(), remedy),
        CudaLibraries.folders());
  }

  /** Queues work on this thread's stream, and throws unless that succeeds. */
  synchronized void queue(String name, ToIntFunction<cudnnHandle> function) {
    check(name, attempt(context.stream(), function));
    context.launchCounts().add(name);
  }

  /** Makes a call that queues nothing, and throws unless it succeeds. */
  void query(String name, ToIntFunction<cudnnHandle> function) {
    check(name, attempt(function));
  }

  /** Makes a call that queues nothing, and returns its status. */
  synchronized int attempt(ToIntFunction<cudnnHandle> function) {
    return attempt(context.streams().getFirst(), function);
  }

  /** The first call (a self-check) creates all handles, since creating one may synchronize. */
  private int attempt(CUstream stream, ToIntFunction<cudnnHandle> function) {
    context.streams().forEach(each -> handles.computeIfAbsent(each, this::open));
    cudnnHandle handle = Objects.requireNonNull(handles.get(stream));
    return context.attempt(() -> function.applyAsInt(handle));
  }

  private cudnnHandle open(CUstream stream) {
    cudnnHandle handle = new cudnnHandle();
    check("cudnnCreate", context.attemptAllocating(() -> JCudnn.cudnnCreate(handle)));
    check(
        "cudnnSetStream",
        context.attempt(() -> JCudnn.cudnnSetStream(handle, new cudaStream_t(stream))));
    return handle;
  }

  /** cuDNN 9 renumbered its statuses, so only the library itself can name one. */
  static void check(String name, int status) {
    if (status != 0) {
      throw new LibraryRefusal(name, JCudnn.cudnnGetErrorString(status));
    }
  }

  static Pointer pointer(View view) {
    return CudaContext.pointerTo(view.address());
  }

  /** Returns whether an array's element count is from 1 to the largest int. */
  static boolean supportsSize(View view) {
    return view.shape().size() > 0 && view.shape().size() <= Integer.MAX_VALUE;
  }

  static boolean usesTf32(DType type) {
    return type == DType.FLOAT32 && CudaContext.allowsTf32();
  }

  /** JCudnn looks for its JNI library under JCuda's version number, so unpack it with that name. */
  private static void unpackNative(Path folder) throws IOException {
    try (InputStream in = LibraryForwarding.from(FILES.file()).orElseThrow().openBinding()) {
      Files.copy(in, folder.resolve("libJCudnn-" + JCudaVersion.get() + "-linux-x86_64.so"));
    }
  }
}
