package dev.cortado.gpu.internal.cublas;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.gpu.internal.driver.DeviceMemory;
import dev.cortado.gpu.internal.kernels.Launcher;
import dev.cortado.gpu.internal.loader.CudaLibraries;
import dev.cortado.gpu.internal.loader.JcudaBinding;
import dev.cortado.gpu.internal.loader.OptionalLibrary;
import dev.cortado.gpu.internal.selfcheck.LibraryRefusal;
import dev.cortado.gpu.internal.selfcheck.SelfCheck;
import dev.cortado.internal.ir.Types;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.cudaDataType;
import jcuda.driver.CUstream;
import jcuda.jcublas.JCublas2;
import jcuda.jcublas.cublasComputeType;
import jcuda.jcublas.cublasGemmAlgo;
import jcuda.jcublas.cublasHandle;
import jcuda.jcublas.cublasMath;
import jcuda.jcublas.cublasOperation;
import jcuda.jcublas.cublasStatus;
import jcuda.libraryPropertyType;
import jcuda.runtime.cudaStream_t;

/** Loads cuBLAS, and makes its calls on one device. */
public final class Cublas {
  private static final String REMEDY =
      "install cuBLAS 12 (in the CUDA toolkit, or conda-forge's libcublas)";

  public static final OptionalLibrary LIBRARY =
      new OptionalLibrary(
          "cuBLAS",
          "cortado.cuda.cublas",
          new CudaLibraries.Library(
              "libcublas.so.12",
              List.of(
                  "cublasGetProperty",
                  "cublasCreate_v2",
                  "cublasDestroy_v2",
                  "cublasSetStream_v2",
                  "cublasSetWorkspace_v2",
                  "cublasSetMathMode",
                  "cublasGemmEx",
                  "cublasGemmStridedBatchedEx"),
              REMEDY),
          new JcudaBinding("jcuda.jcublas.JCublas2"),
          Cublas::version);

  private static final int MIN_VERSION = 12;

  // The workspace sizes that NVIDIA's manual recommends.
  private static final long WORKSPACE_BYTES = 4L << 20;
  private static final long HOPPER_WORKSPACE_BYTES = 32L << 20;
  private static final int HOPPER = 90;

  final Launcher launcher;
  final SelfCheck selfCheck;
  private final CudaContext context;
  private final DeviceMemory memory;

  /**
   * Each stream has its own handle and workspace. A call may queue several kernels that pass values
   * through the workspace, and another thread may launch a CUDA graph between them.
   */
  private final Map<CUstream, cublasHandle> handles = new HashMap<>();

  public Cublas(Launcher launcher, SelfCheck selfCheck, DeviceMemory memory) {
    this.launcher = launcher;
    this.selfCheck = selfCheck;
    context = launcher.context();
    this.memory = memory;
  }

  private static String version() {
    int major = property(libraryPropertyType.MAJOR_VERSION);
    String version = major + "." + property(libraryPropertyType.MINOR_VERSION);
    if (major < MIN_VERSION) {
      throw new CortadoException(
          "its version is %s; expected %s or later: %s".formatted(version, MIN_VERSION, REMEDY));
    }
    return version;
  }

  private static int property(int which) {
    int[] value = {0};
    check("cublasGetProperty", JCublas2.cublasGetProperty(which, value));
    return value[0];
  }

  /** Queues C = A B. cuBLAS is column-major, so this asks it for C' = B' A'. */
  synchronized void multiply(CublasGemm gemm) {
    cublasHandle handle = handle();
    CublasGemm.CodePath path = gemm.path();
    int type = dataType(path.type());
    int result = dataType(path.result());
    int opA = path.transposedA() ? cublasOperation.CUBLAS_OP_T : cublasOperation.CUBLAS_OP_N;
    int opB = path.transposedB() ? cublasOperation.CUBLAS_OP_T : cublasOperation.CUBLAS_OP_N;
    Pointer alpha = CudaContext.scalar(path.type(), 1);
    Pointer beta = CudaContext.scalar(path.type(), path.accumulates() ? 1 : 0);
    int m = gemm.rows();
    int n = gemm.columns();
    int k = gemm.depth();
    Pointer a = CudaContext.pointerTo(gemm.a().address());
    Pointer b = CudaContext.pointerTo(gemm.b().address());
    Pointer c = CudaContext.pointerTo(gemm.output().address());
    int lda = gemm.a().leading();
    int ldb = gemm.b().leading();
    int ldc = gemm.output().leading();
    int compute = computeType(path);
    int algo = cublasGemmAlgo.CUBLAS_GEMM_DEFAULT;
    if (path.batched()) {
      long strideA = gemm.a().stride();
      long strideB = gemm.b().stride();
      long strideC = gemm.output().stride();
      int count = gemm.count();
      queue(
          "cublasGemmStridedBatchedEx",
          () ->
              JCublas2.cublasGemmStridedBatchedEx_new(
                  handle, opB, opA, n, m, k, alpha, b, type, ldb, strideB, a, type, lda, strideA,
                  beta, c, result, ldc, strideC, count, compute, algo));
    } else {
      queue(
          "cublasGemmEx",
          () ->
              JCublas2.cublasGemmEx_new(
                  handle, opB, opA, n, m, k, alpha, b, type, ldb, a, type, lda, beta, c, result,
                  ldc, compute, algo));
    }
  }

  private static int dataType(DType type) {
    if (Types.isHalf(type)) {
      return type == DType.FLOAT16 ? cudaDataType.CUDA_R_16F : cudaDataType.CUDA_R_16BF;
    } else if (type == DType.FLOAT32 || type == DType.FLOAT64) {
      return type == DType.FLOAT32 ? cudaDataType.CUDA_R_32F : cudaDataType.CUDA_R_64F;
    }
    throw Types.unsupported(type);
  }

  private static int computeType(CublasGemm.CodePath path) {
    if (path.type() == DType.FLOAT64) {
      return cublasComputeType.CUBLAS_COMPUTE_64F;
    }
    return path.tf32()
        ? cublasComputeType.CUBLAS_COMPUTE_32F_FAST_TF32
        : cublasComputeType.CUBLAS_COMPUTE_32F;
  }

  /** The first call (a self-check) creates all handles, since creating one may synchronize. */
  private cublasHandle handle() {
    for (CUstream stream : context.streams()) {
      handles.computeIfAbsent(stream, this::open);
    }
    return Objects.requireNonNull(handles.get(context.stream()));
  }

  private cublasHandle open(CUstream stream) {
    cublasHandle handle = new cublasHandle();
    check("cublasCreate", context.attemptAllocating(() -> JCublas2.cublasCreate(handle)));
    try {
      // Otherwise partial sums may be rounded to 16 bits before they are added.
      int mode = cublasMath.CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
      call("cublasSetMathMode", () -> JCublas2.cublasSetMathMode(handle, mode));
      call("cublasSetStream", () -> JCublas2.cublasSetStream(handle, new cudaStream_t(stream)));
      // Setting the stream drops the workspace. Without one, a captured call would allocate.
      long bytes = context.architecture() < HOPPER ? WORKSPACE_BYTES : HOPPER_WORKSPACE_BYTES;
      Pointer workspace = CudaContext.pointerTo(memory.reserve(bytes));
      call("cublasSetWorkspace", () -> JCublas2.cublasSetWorkspace(handle, workspace, bytes));
      return handle;
    } catch (CortadoException e) {
      call("cublasDestroy", () -> JCublas2.cublasDestroy(handle));
      throw e;
    }
  }

  private void queue(String name, IntSupplier function) {
    call(name, function);
    context.launchCounts().add(name);
  }

  private void call(String name, IntSupplier function) {
    check(name, context.attempt(function));
  }

  private static void check(String name, int status) {
    if (status != cublasStatus.CUBLAS_STATUS_SUCCESS) {
      throw new LibraryRefusal(name, cublasStatus.stringFor(status));
    }
  }
}
