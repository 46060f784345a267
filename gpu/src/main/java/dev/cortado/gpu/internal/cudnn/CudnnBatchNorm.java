package dev.cortado.gpu.internal.cudnn;

import static dev.cortado.gpu.internal.cudnn.Cudnn.pointer;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.gpu.internal.kernels.GpuConvolution;
import dev.cortado.gpu.internal.kernels.GpuMap;
import dev.cortado.gpu.internal.kernels.GpuNorm;
import dev.cortado.gpu.internal.selfcheck.SelfCheckArrays;
import dev.cortado.internal.ir.Program;
import dev.cortado.internal.ir.ProgramCache;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.Kernel;
import dev.cortado.internal.kernel.NormKernel;
import dev.cortado.internal.kernel.NormKernel.Norm;
import dev.cortado.internal.kernel.View;
import java.util.List;
import jcuda.Pointer;
import jcuda.jcudnn.JCudnn;
import jcuda.jcudnn.cudnnBatchNormMode;
import jcuda.jcudnn.cudnnTensorDescriptor;

/** Runs training-mode batch norm on cuDNN. In inference it is a map, which needs no library. */
public final class CudnnBatchNorm {
  private record CodePath(boolean forward, DType type, DenseLayout layout) {
    @Override
    public String toString() {
      return "cuDNN's %s batch norm (%s%s)"
          .formatted(
              type,
              forward ? "forward" : "backward",
              layout == DenseLayout.CHANNELS_LAST ? ", channels last" : "");
    }
  }

  /** Some cuDNN kernels use a grid row per sample, and CUDA allows no more rows than this. */
  private static final long MAX_BATCH_SIZE = 65_535;

  private static final int MODE = cudnnBatchNormMode.CUDNN_BATCHNORM_SPATIAL;
  private static final ProgramCache INV_STD_PROGRAMS = new ProgramCache();

  private final Cudnn cudnn;
  private final LayoutStaging staging;
  private final Norm norm;
  private final Pointer one;
  private final Pointer zero;
  private final Pointer x;
  private final Pointer weight;
  private final double epsilon;
  private final cudnnTensorDescriptor xDesc;
  private final cudnnTensorDescriptor statsDesc;

  private CudnnBatchNorm(
      Cudnn cudnn, CudnnDescriptors descriptors, LayoutStaging staging, Norm norm) {
    this.cudnn = cudnn;
    this.staging = staging;
    this.norm = norm;
    one = CudaContext.scalar(norm.x().dtype(), 1);
    zero = CudaContext.scalar(norm.x().dtype(), 0);
    x = pointer(staging.input(norm.x()));
    weight = pointer(norm.weight());
    epsilon = norm.epsilon();
    xDesc = descriptors.tensor(GpuConvolution.withAxes(norm.x(), 2), DenseLayout.nearest(norm.x()));
    statsDesc = descriptors.tensor(row(norm.statistics(), 0), DenseLayout.ROW_MAJOR);
  }

  /** Queues a kernel and returns true, or returns false if our own kernel must run it. */
  public static boolean tryRun(Cudnn cudnn, NormKernel kernel) {
    View x = kernel.norm().x();
    Shape shape = x.shape();
    if (kernel.norm().source() != NormKernel.Source.BATCH
        || x.dtype() == DType.BFLOAT16
        || !Cudnn.supportsSize(x)
        || shape.size(0) > MAX_BATCH_SIZE
        || shape.size() == shape.size(1)
        || !Cudnn.LIBRARY.isUsable()) {
      return false;
    }
    CodePath path =
        new CodePath(kernel instanceof NormKernel.Forward, x.dtype(), DenseLayout.nearest(x));
    boolean passed =
        cudnn.selfCheck.passes(
            path,
            arrays -> smallCase(arrays, path),
            small -> run(cudnn, small),
            small -> GpuNorm.run(cudnn.launcher, small));
    return passed
        && cudnn.selfCheck.unlessRefused(
            path,
            () -> {
              run(cudnn, kernel);
              return true;
            });
  }

  private static void run(Cudnn cudnn, NormKernel kernel) {
    View x = kernel.norm().x();
    try (CudnnDescriptors descriptors = new CudnnDescriptors();
        LayoutStaging staging = new LayoutStaging(cudnn.launcher, DenseLayout.nearest(x), x)) {
      CudnnBatchNorm calls = new CudnnBatchNorm(cudnn, descriptors, staging, kernel.norm());
      switch (kernel) {
        case NormKernel.Forward forward -> calls.forward(forward);
        case NormKernel.Backward backward -> calls.backward(backward);
      }
      staging.copyBack();
    }
  }

  /** Gets the batch statistics as cuDNN's running statistics, with momentum 1 and a start of 0. */
  private void forward(NormKernel.Forward kernel) {
    Pointer y = pointer(staging.output(kernel.output()));
    Pointer bias = pointer(kernel.bias());
    Pointer means = pointer(row(norm.statistics(), 0));
    Pointer variances = pointer(row(norm.statistics(), 1));
    long bytes = 2 * channels() * norm.statistics().dtype().bytes();
    cudnn.launcher.context().clear(norm.statistics().address(), bytes);
    cudnn.queue(
        "cudnnBatchNormalizationForwardTraining",
        handle ->
            JCudnn.cudnnBatchNormalizationForwardTraining(
                handle, MODE, one, zero, xDesc, x, xDesc, y, statsDesc, weight, bias, 1, means,
                variances, epsilon, null, null));
    // cuDNN's running variance is the unbiased one.
    double inverseCount = (double) channels() / norm.x().shape().size();
    Pointer toBiased = CudaContext.scalar(norm.x().dtype(), 1 - inverseCount);
    cudnn.queue(
        "cudnnScaleTensor",
        handle -> JCudnn.cudnnScaleTensor(handle, statsDesc, variances, toBiased));
  }

  private void backward(NormKernel.Backward kernel) {
    Pointer dy = pointer(staging.input(kernel.outputGradient()));
    Pointer dx = pointer(staging.output(kernel.inputGradient()));
    View variances = row(norm.statistics(), 1);
    View inverses = staging.like(variances, variances.dtype());
    GpuMap.run(
        cudnn.launcher, new Kernel.Map(invStdProgram(), List.of(variances), List.of(inverses)));
    Pointer invStd = pointer(inverses);
    Pointer means = pointer(row(norm.statistics(), 0));
    Pointer dWeight = pointer(row(kernel.parameterGradients(), 0));
    Pointer dBias = pointer(row(kernel.parameterGradients(), 1));
    cudnn.queue(
        "cudnnBatchNormalizationBackward",
        handle ->
            JCudnn.cudnnBatchNormalizationBackward(
                handle, MODE, one, zero, one, zero, xDesc, x, xDesc, dy, xDesc, dx, statsDesc,
                weight, dWeight, dBias, epsilon, means, invStd));
  }

  private Program invStdProgram() {
    DType type = norm.statistics().dtype();
    return INV_STD_PROGRAMS.get(
        List.of(type, epsilon),
        builder -> builder.output(builder.input(type).add(epsilon).sqrt().reciprocal(), type));
  }

  private long channels() {
    return norm.x().shape().size(1);
  }

  /** Returns one row of a (2, C) array, in the shape that cuDNN takes. */
  private View row(View both, int number) {
    Shape shape = Shape.of(1, channels(), 1, 1);
    return both.restride(shape, View.rowMajorStrides(shape), number * channels());
  }

  private static NormKernel smallCase(SelfCheckArrays arrays, CodePath path) {
    DType computed = Types.computed(path.type);
    Shape shape = Shape.of(3, 4, 5);
    long[] strides = path.layout.strides(shape);
    View x = arrays.random(path.type, shape.size()).restride(shape, strides, 0);
    View result = arrays.random(path.type, shape.size()).restride(shape, strides, 0);
    View statistics = arrays.of(computed, Shape.of(2, 1, 4), 0.25, 0, -0.5, 0.125, 1, 0.5, 2, 4);
    Norm norm = new Norm(NormKernel.Source.BATCH, x, arrays.random(computed, 4), statistics, 0.125);
    if (path.forward) {
      return new NormKernel.Forward(norm, arrays.random(computed, 4), result);
    }
    View gradient = arrays.random(path.type, shape.size()).restride(shape, strides, 0);
    return new NormKernel.Backward(norm, gradient, result, arrays.random(computed, 2, 4));
  }
}
