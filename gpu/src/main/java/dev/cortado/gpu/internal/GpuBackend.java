package dev.cortado.gpu.internal;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.gpu.internal.cublas.Cublas;
import dev.cortado.gpu.internal.cublas.CublasMatmul;
import dev.cortado.gpu.internal.cudnn.Cudnn;
import dev.cortado.gpu.internal.cudnn.CudnnBatchNorm;
import dev.cortado.gpu.internal.cudnn.CudnnConvolution;
import dev.cortado.gpu.internal.cudnn.CudnnRnn;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.gpu.internal.driver.DeviceMemory;
import dev.cortado.gpu.internal.driver.Downloads;
import dev.cortado.gpu.internal.driver.KernelErrors;
import dev.cortado.gpu.internal.driver.Uploads;
import dev.cortado.gpu.internal.kernels.GpuAttention;
import dev.cortado.gpu.internal.kernels.GpuConvolution;
import dev.cortado.gpu.internal.kernels.GpuCtcLoss;
import dev.cortado.gpu.internal.kernels.GpuIndexing;
import dev.cortado.gpu.internal.kernels.GpuMap;
import dev.cortado.gpu.internal.kernels.GpuMapBatch;
import dev.cortado.gpu.internal.kernels.GpuMatmul;
import dev.cortado.gpu.internal.kernels.GpuNorm;
import dev.cortado.gpu.internal.kernels.GpuPooling;
import dev.cortado.gpu.internal.kernels.GpuPositions;
import dev.cortado.gpu.internal.kernels.GpuQuantizedMatmul;
import dev.cortado.gpu.internal.kernels.GpuReduction;
import dev.cortado.gpu.internal.kernels.GpuRnn;
import dev.cortado.gpu.internal.kernels.GpuScan;
import dev.cortado.gpu.internal.kernels.GpuSoftmax;
import dev.cortado.gpu.internal.kernels.GpuSort;
import dev.cortado.gpu.internal.kernels.Launcher;
import dev.cortado.gpu.internal.replay.ReplaySequence;
import dev.cortado.gpu.internal.selfcheck.SelfCheck;
import dev.cortado.internal.kernel.AttentionKernel;
import dev.cortado.internal.kernel.Backend;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.CtcKernel;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.PoolKernel;
import dev.cortado.internal.kernel.QuantizedMatmul;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.ScanKernel;
import dev.cortado.internal.kernel.SoftmaxKernel;
import dev.cortado.internal.kernel.SortKernel;
import dev.cortado.internal.memory.MemoryPool;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One CUDA device: dispatches each kernel to cuBLAS, cuDNN or our own CUDA code. Work is queued on
 * a single stream, and only a download waits for it.
 */
final class GpuBackend implements Backend {
  private static final Set<Class<? extends Kernel>> OPTIONAL_KINDS =
      Set.of(
          RnnKernel.class,
          NormKernel.class,
          ConvKernel.class,
          CtcKernel.class,
          SoftmaxKernel.class,
          QuantizedMatmul.class,
          AttentionKernel.class,
          PoolKernel.class,
          Kernel.TruePositions.class,
          Kernel.MapBatch.class);

  private final MemoryPool pool;
  private final KernelErrors errors;
  private final Launcher launcher;
  private final Uploads uploads;
  private final Downloads downloads;
  private final SelfCheck selfCheck;
  private final Cublas cublas;
  private final Cudnn cudnn;
  private final CudnnRnn cudnnRnn;

  GpuBackend(Device device) {
    CudaContext context = new CudaContext(device);
    DeviceMemory memory = new DeviceMemory(context);
    pool = new MemoryPool(device, memory);
    context.setCacheTrimmer(pool::trim);
    errors = new KernelErrors(context, memory);
    uploads = new Uploads(context);
    downloads = new Downloads(context, errors);
    launcher = new Launcher(context, errors);
    selfCheck = new SelfCheck(pool, uploads, downloads);
    cublas = new Cublas(launcher, selfCheck, memory);
    cudnn = new Cudnn(launcher, selfCheck);
    cudnnRnn = new CudnnRnn(cudnn, this::ownRnn);
  }

  @Override
  public MemoryPool pool() {
    return pool;
  }

  @Override
  public void upload(MemorySegment from, long to) {
    uploads.copy(from, to);
  }

  @Override
  public void download(long from, MemorySegment to) {
    downloads.copy(from, to);
  }

  @Override
  public boolean supports(Class<? extends Kernel> optionalKind) {
    return OPTIONAL_KINDS.contains(optionalKind);
  }

  @Override
  public long maxQuantizedRows() {
    return GpuQuantizedMatmul.MAX_ROWS;
  }

  @Override
  public boolean wantsHostLengths(DType type) {
    return CudnnRnn.supportsType(type);
  }

  @Override
  public long savedPerFrame(RnnKernel.Layer layer) {
    return cudnnRnn.savedPerFrame(layer);
  }

  @Override
  public long savedForAttentionDropout(long keys) {
    return GpuAttention.savedForDropout(keys);
  }

  @Override
  public boolean copyFrom(Backend source, long from, long to, long bytes) {
    if (!(source instanceof GpuBackend peer)) {
      return false;
    }
    // Like any read, this waits for the source's kernels and throws any error they reported.
    peer.download(from, MemorySegment.NULL);
    if (bytes > 0) {
      launcher.context().copyFrom(peer.launcher.context(), from, to, bytes);
    }
    return true;
  }

  @Override
  public Map<String, Long> launchCounts() {
    return launcher.context().launchCounts().snapshot();
  }

  @Override
  public void launch(Kernel kernel) {
    switch (kernel) {
      case Kernel.Map map -> GpuMap.run(launcher, map);
      case Kernel.MapBatch batch -> GpuMapBatch.run(launcher, batch);
      case SoftmaxKernel softmax -> GpuSoftmax.run(launcher, softmax);
      case Kernel.Reduce reduce -> GpuReduction.run(launcher, reduce);
      case Kernel.Gather gather -> GpuIndexing.gather(launcher, gather);
      case Kernel.ScatterAdd scatter -> GpuIndexing.scatterAdd(launcher, scatter);
      case Kernel.Matmul matmul -> matmul(matmul);
      case QuantizedMatmul product -> GpuQuantizedMatmul.run(launcher, product);
      case Kernel.Check check -> launcher.check(check);
      case Kernel.Host host -> host.run();
      case Kernel.TruePositions positions -> GpuPositions.run(launcher, positions);
      case PoolKernel pooling -> GpuPooling.run(launcher, pooling);
      case ScanKernel scan -> GpuScan.run(launcher, scan);
      case SortKernel sort -> GpuSort.run(launcher, sort);
      case RnnKernel rnn -> rnn(rnn);
      case NormKernel norm -> norm(norm);
      case ConvKernel conv -> convolution(conv);
      case AttentionKernel attention -> GpuAttention.run(launcher, selfCheck, attention);
      case CtcKernel ctc -> GpuCtcLoss.run(launcher, ctc);
      default -> throw new IllegalArgumentException("an optional kernel: " + kernel.getClass());
    }
  }

  private void matmul(Kernel.Matmul kernel) {
    if (!CublasMatmul.tryRun(cublas, kernel)) {
      GpuMatmul.run(launcher, kernel);
    }
  }

  /** Runs a forward convolution, its input gradient ({@code Transposed}) or its weight gradient. */
  private void convolution(ConvKernel kernel) {
    if (kernel.result().shape().size() > 0 && !CudnnConvolution.tryRun(cudnn, kernel)) {
      GpuConvolution.run(launcher, kernel);
    }
  }

  private void norm(NormKernel kernel) {
    if (!CudnnBatchNorm.tryRun(cudnn, kernel)) {
      GpuNorm.run(launcher, kernel);
    }
  }

  private void rnn(RnnKernel kernel) {
    if (!cudnnRnn.tryRun(kernel)) {
      ownRnn(kernel);
    }
  }

  private void ownRnn(RnnKernel kernel) {
    GpuRnn.run(launcher, this::matmul, kernel);
  }

  @Override
  public Runnable join(List<Kernel> kernels, List<Runnable> launches) {
    return "false".equalsIgnoreCase(System.getProperty("cortado.cuda.graphs"))
        ? Backend.super.join(kernels, launches)
        : new ReplaySequence(launcher.context(), pool, kernels, launches);
  }
}
