package dev.cortado.gpu.internal.driver;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.gpu.internal.loader.CudaLibraries;
import dev.cortado.internal.memory.Unloading;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;

/** A device's primary context, and the one stream on which all its work is queued. */
public final class CudaContext {
  private static final int MIN_DRIVER_VERSION = 12_000;

  private final Device device;
  private final CUdevice handle = new CUdevice();
  private final CUcontext context = new CUcontext();
  private final CUstream stream = new CUstream();

  /** Used only to capture CUDA graphs. Capturing the main stream would take other threads' work. */
  private final CUstream captureStream = new CUstream();

  private final Map<Integer, Integer> attributes = new ConcurrentHashMap<>();
  private final Map<CudaContext, Boolean> peers = new ConcurrentHashMap<>();

  private final LaunchCounts launchCounts = new LaunchCounts();

  private volatile Runnable cacheTrimmer = () -> {};

  /** Opens a device, or throws if it is missing or the driver is too old. */
  public CudaContext(Device device) {
    this.device = device;
    int version = driverVersion();
    if (version < MIN_DRIVER_VERSION) {
      throw new CortadoException(
          "the driver is for CUDA %d.%d; expected 12.0 or later"
              .formatted(version / 1000, version % 1000 / 10));
    }
    int[] count = {0};
    int status = JCudaDriver.cuInit(0);
    if (status != CUresult.CUDA_ERROR_NO_DEVICE) {
      check("cuInit", status);
      check("cuDeviceGetCount", JCudaDriver.cuDeviceGetCount(count));
    }
    if (device.index() >= count[0]) {
      throw new CortadoException(
          "the number of GPUs that the driver sees is %d; expected at least %d"
              .formatted(count[0], device.index() + 1L));
    }
    check("cuDeviceGet", JCudaDriver.cuDeviceGet(handle, device.index()));
    check("cuDevicePrimaryCtxRetain", JCudaDriver.cuDevicePrimaryCtxRetain(context, handle));
    if (Unloading.isPossible()) {
      // The last release destroys the context, and frees all its memory and modules.
      Unloading.afterwards(CudaLibraries.contextRelease(device.index()));
    }
    for (CUstream each : streams()) {
      call(
          "cuStreamCreate",
          () -> JCudaDriver.cuStreamCreate(each, CUstream_flags.CU_STREAM_NON_BLOCKING));
    }
  }

  /** Returns the newest CUDA that the driver can run, such as 12060 for 12.6. */
  public int driverVersion() {
    int[] version = {0};
    check("cuDriverGetVersion", JCudaDriver.cuDriverGetVersion(version));
    return version[0];
  }

  public static CUdeviceptr pointerTo(long address) {
    return new CUdeviceptr().withByteOffset(address);
  }

  /** Returns the alpha or beta that NVIDIA's libraries take with arrays of a type. */
  public static Pointer scalar(DType type, double value) {
    return type == DType.FLOAT64
        ? Pointer.to(new double[] {value})
        : Pointer.to(new float[] {(float) value});
  }

  /** Returns whether the user lets NVIDIA's libraries round float32 operands to TF32. */
  public static boolean allowsTf32() {
    return Boolean.getBoolean("cortado.cuda.tf32");
  }

  /** Queues the zeroing of some bytes. */
  public void clear(long address, long bytes) {
    call(
        "cuMemsetD8Async",
        () -> JCudaDriver.cuMemsetD8Async(pointerTo(address), (byte) 0, bytes, stream()));
  }

  public LaunchCounts launchCounts() {
    return launchCounts;
  }

  public Device device() {
    return device;
  }

  /** Returns this thread's stream, which is the capture stream while it records a CUDA graph. */
  public CUstream stream() {
    StepRecorder recorder = StepRecorder.current();
    return recorder == null ? stream : recorder.streamForLaunch(stream);
  }

  public CUstream captureStream() {
    return captureStream;
  }

  /** Returns every stream that {@link #stream} can return. */
  public List<CUstream> streams() {
    return List.of(stream, captureStream);
  }

  /** Returns the compute capability as one number, such as 86. */
  public int architecture() {
    return 10 * attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        + attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }

  public int multiprocessors() {
    return attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  }

  /** Returns the most shared memory that a kernel can ask for. */
  public int sharedBytesPerBlock() {
    return attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  }

  private int attribute(int which) {
    return attributes.computeIfAbsent(which, this::askForAttribute);
  }

  private int askForAttribute(int which) {
    int[] value = {0};
    check("cuDeviceGetAttribute", JCudaDriver.cuDeviceGetAttribute(value, which, handle));
    return value[0];
  }

  public long memoryBytes() {
    long[] bytes = {0};
    check("cuDeviceTotalMem", JCudaDriver.cuDeviceTotalMem(bytes, handle));
    return bytes[0];
  }

  void synchronize() {
    call("cuStreamSynchronize", () -> JCudaDriver.cuStreamSynchronize(stream));
  }

  /** Copies from another device, and waits, since the source's stream may then reuse the block. */
  public void copyFrom(CudaContext source, long from, long to, long bytes) {
    peers.computeIfAbsent(source, this::enablePeerAccess);
    call(
        "cuMemcpyPeerAsync",
        () ->
            JCudaDriver.cuMemcpyPeerAsync(
                pointerTo(to), context, pointerTo(from), source.context, bytes, stream));
    synchronize();
  }

  /** Returns whether peer access is on. Without it, the driver copies through the host. */
  private boolean enablePeerAccess(CudaContext peer) {
    int status = attempt(() -> JCudaDriver.cuCtxEnablePeerAccess(peer.context, 0));
    return switch (status) {
      case CUresult.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED -> true;
      case CUresult.CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
          CUresult.CUDA_ERROR_INVALID_DEVICE,
          CUresult.CUDA_ERROR_TOO_MANY_PEERS ->
          false;
      default -> {
        check("cuCtxEnablePeerAccess", status);
        yield true;
      }
    };
  }

  /** Makes a driver call in this context, and throws unless it succeeds. */
  public void call(String name, IntSupplier function) {
    check(name, attempt(function));
  }

  /**
   * Makes a driver call in this context, and returns its status. The context is set every time: a
   * thread may use several devices, and a virtual thread moves between carrier threads.
   */
  public int attempt(IntSupplier function) {
    check("cuCtxSetCurrent", JCudaDriver.cuCtxSetCurrent(context));
    return function.getAsInt();
  }

  /**
   * Like {@link #attempt}, for a call that allocates device memory outside the pool. On failure, it
   * frees the pool's cached blocks and retries once.
   */
  public int attemptAllocating(IntSupplier function) {
    int status = attempt(function);
    if (status == CUresult.CUDA_SUCCESS) {
      return status;
    }
    trimCache();
    return attempt(function);
  }

  void trimCache() {
    cacheTrimmer.run();
  }

  public void setCacheTrimmer(Runnable cacheTrimmer) {
    this.cacheTrimmer = cacheTrimmer;
  }

  public void check(String name, int status) {
    if (status != CUresult.CUDA_SUCCESS) {
      String[] text = {""};
      boolean known = JCudaDriver.cuGetErrorString(status, text) == CUresult.CUDA_SUCCESS;
      throw new CortadoException(
          "%s failed on %s with %s (%s); expected success"
              .formatted(name, device, CUresult.stringFor(status), known ? text[0] : status));
    }
  }
}
