package dev.cortado.gpu.internal.kernels;

import dev.cortado.CortadoException;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.gpu.internal.driver.KernelCache;
import dev.cortado.gpu.internal.driver.KernelErrors;
import dev.cortado.gpu.internal.driver.Nvrtc;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/** Compiles and loads each kernel source once, and queues launches on the device's stream. */
public final class Launcher {
  static final int WARP = 32;

  /** The largest block size used. Even a kernel with the most registers can launch with it. */
  static final int THREADS = 256;

  /** Enough to fill any device; kernels loop over the rest of their work. */
  static final int MAX_BLOCKS = 1 << 16;

  static final int MAX_ARGUMENT_BYTES = 4096;

  final KernelErrors errors;
  private final CudaContext context;
  private final KernelCache cache;
  private final Map<KernelSource, CUfunction> functions = new ConcurrentHashMap<>();

  public Launcher(CudaContext context, KernelErrors errors) {
    this.context = context;
    this.errors = errors;
    Nvrtc nvrtc = new Nvrtc(context.architecture());
    nvrtc.requireDriver(context.driverVersion());
    cache = new KernelCache(KernelCache.defaultFolder(), nvrtc.identity(), nvrtc::compile);
  }

  public CudaContext context() {
    return context;
  }

  /** Launches check.cu, which reports an error unless a 0-d condition is true. */
  public void check(Kernel.Check check) {
    call(new KernelSource("check", "check_condition"))
        .pointers(check.condition())
        .with(errors.codeOf(check.message()))
        .with(errors.address())
        .forEach(1);
  }

  Call call(KernelSource source) {
    return call(source, 0);
  }

  /** Gives each block dynamic shared memory, whose size must follow from the source. */
  Call call(KernelSource source, int sharedBytes) {
    context.launchCounts().add(source.kernel());
    return new Call(functions.computeIfAbsent(source, _ -> load(source, sharedBytes)), sharedBytes);
  }

  /** Rounds a count up to a power of two, capped at {@link #THREADS}. */
  static int threadsFor(long count) {
    return count >= THREADS ? THREADS : (int) Math.max(1, Long.highestOneBit(2 * count - 1));
  }

  /** Like {@link #threadsFor}, but at least one warp. */
  static int blockFor(long count) {
    return Math.max(WARP, threadsFor(count));
  }

  private CUfunction load(KernelSource source, int sharedBytes) {
    byte[] image = cache.imageOf(source.text());
    CUmodule module = new CUmodule();
    CUfunction function = new CUfunction();
    context.check(
        "cuModuleLoadData",
        context.attemptAllocating(() -> JCudaDriver.cuModuleLoadData(module, image)));
    context.call(
        "cuModuleGetFunction",
        () -> JCudaDriver.cuModuleGetFunction(function, module, source.kernel()));
    if (sharedBytes > 0) {
      int limit = CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
      context.call(
          "cuFuncSetAttribute", () -> JCudaDriver.cuFuncSetAttribute(function, limit, sharedBytes));
    }
    return function;
  }

  /** The arguments of one launch, in the order of the kernel's parameters. */
  final class Call {
    private final CUfunction function;
    private final int sharedBytes;
    private final List<Pointer> arguments = new ArrayList<>();
    private long bytes;

    private Call(CUfunction function, int sharedBytes) {
      this.function = function;
      this.sharedBytes = sharedBytes;
    }

    /** Adds one argument: a number, an address, or a struct of them. */
    Call with(long... fields) {
      arguments.add(Pointer.to(fields));
      bytes += (long) fields.length * Long.BYTES;
      return this;
    }

    /** Adds an argument for each view: a pointer to its first element, or a null pointer. */
    Call pointers(@Nullable View... views) {
      for (View view : views) {
        with(view == null ? 0 : view.address());
      }
      return this;
    }

    /** Launches with a thread per item. There must be at least one. */
    void forEach(long items) {
      int threads = blockFor(items);
      inBlocks(Math.ceilDiv(items, threads), threads);
    }

    /** Launches with a block per task. There must be at least one. */
    void inBlocks(long tasks, int threads) {
      inGrid((int) Math.min(tasks, MAX_BLOCKS), threads);
    }

    /** Launches exactly so many blocks, for a kernel that does not loop over its tasks. */
    void inGrid(int blocks, int threads) {
      if (bytes > MAX_ARGUMENT_BYTES) {
        throw new CortadoException(
            "the strides of a kernel's arrays take %s bytes; expected at most %s (use fewer axes)"
                .formatted(bytes, MAX_ARGUMENT_BYTES));
      }
      Pointer all = Pointer.to(arguments.toArray(new Pointer[0]));
      context.call(
          "cuLaunchKernel",
          () ->
              JCudaDriver.cuLaunchKernel(
                  function, blocks, 1, 1, threads, 1, 1, sharedBytes, context.stream(), all, null));
    }
  }
}
