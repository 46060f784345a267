package dev.cortado.gpu.internal.cudnn;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.cudnn.CudnnConvolutionCall.Algorithm;
import dev.cortado.gpu.internal.cudnn.CudnnConvolutionCall.Operands;
import dev.cortado.gpu.internal.cudnn.CudnnConvolutionCall.Pass;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.gpu.internal.kernels.GpuConvolution;
import dev.cortado.gpu.internal.kernels.GpuMap;
import dev.cortado.gpu.internal.selfcheck.LibraryRefusal;
import dev.cortado.gpu.internal.selfcheck.SelfCheckArrays;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.ConvKernel.Axis;
import dev.cortado.internal.kernel.ConvKernel.Geometry;
import dev.cortado.internal.kernel.Shapes;
import dev.cortado.internal.kernel.View;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/**
 * Runs a convolution, its input gradient or its weight gradient on cuDNN. It tries the result's
 * layout first, and then row-major.
 */
public final class CudnnConvolution {
  /** Everything but sizes that selects a code path in cuDNN. Each is self-checked once. */
  private record CodePath(
      Pass pass,
      DType type,
      boolean tf32,
      int axes,
      DenseLayout layout,
      boolean grouped,
      boolean biased) {
    @Override
    public String toString() {
      return "cuDNN's %s%s %s-d convolution (%s, %s%s)"
          .formatted(
              grouped ? "grouped " : "",
              tf32 ? "TF32" : type,
              axes,
              label(pass),
              label(layout),
              biased ? ", bias" : "");
    }

    private static String label(Enum<?> name) {
      return name.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
  }

  private record AlgorithmKey(
      Device device, CodePath path, Geometry geometry, Shape x, Shape weight) {}

  /** Bounds the cache when shapes keep changing. */
  private static final int MAX_CACHED_ALGORITHMS = 4096;

  private static final Map<AlgorithmKey, List<Algorithm>> ALGORITHMS = new ConcurrentHashMap<>();

  private CudnnConvolution() {}

  /** Queues a kernel and returns true, or returns false if our own kernel must run it. */
  public static boolean tryRun(Cudnn cudnn, ConvKernel kernel) {
    Operands operands = operandsOf(kernel);
    if (!isExpressible(operands) || !Cudnn.LIBRARY.isUsable()) {
      return false;
    }
    DenseLayout nearest =
        DenseLayout.nearest(operands.pass() == Pass.BACKWARD_DATA ? operands.x() : operands.y());
    return Stream.of(nearest, DenseLayout.ROW_MAJOR)
        .distinct()
        .anyMatch(layout -> runIfVerified(cudnn, operands, pathOf(operands, layout)));
  }

  private static boolean runIfVerified(Cudnn cudnn, Operands operands, CodePath path) {
    // cuDNN has few algorithms for channels-last float64, and may have none.
    if (path.type == DType.FLOAT64 && path.layout == DenseLayout.CHANNELS_LAST) {
      return false;
    }
    boolean passed =
        cudnn.selfCheck.passes(
            path,
            arrays -> smallCase(arrays, path),
            small -> {
              if (!run(cudnn, operandsOf(small), path)) {
                throw new CortadoException("it has no repeatable algorithm; expected one");
              }
            },
            small -> GpuConvolution.run(cudnn.launcher, small));
    return passed && cudnn.selfCheck.unlessRefused(path, () -> run(cudnn, operands, path));
  }

  private static boolean run(Cudnn cudnn, Operands given, CodePath path) {
    try (CudnnDescriptors descriptors = new CudnnDescriptors();
        LayoutStaging staging = new LayoutStaging(cudnn.launcher, path.layout, given.x())) {
      var calls = new CudnnConvolutionCall(cudnn, descriptors, given, path.layout);
      if (ALGORITHMS.size() >= MAX_CACHED_ALGORITHMS) {
        ALGORITHMS.clear();
      }
      Device device = cudnn.launcher.context().device();
      AlgorithmKey key =
          new AlgorithmKey(
              device, path, given.geometry(), given.x().shape(), given.weight().shape());
      List<Algorithm> algorithms = ALGORITHMS.computeIfAbsent(key, _ -> calls.algorithms());
      if (algorithms.isEmpty()) {
        return false;
      }
      Operands staged = stage(given, staging);
      // An algorithm that the heuristics offer can still fail when it runs.
      for (int next = 1; ; next++) {
        try {
          queue(cudnn, calls, staged, algorithms.get(next - 1));
          staging.copyBack();
          return true;
        } catch (LibraryRefusal e) {
          ALGORITHMS.put(key, algorithms.subList(next, algorithms.size()));
          if (next == algorithms.size()) {
            throw e;
          }
        }
      }
    }
  }

  private static void queue(
      Cudnn cudnn, CudnnConvolutionCall calls, Operands staged, Algorithm algorithm) {
    View bias = staged.bias();
    if (bias != null) {
      // Write the bias first, so that cuDNN adds it before rounding.
      GpuMap.copy(
          cudnn.launcher, alongChannels(bias, staged.geometry().axes().size()), staged.result());
    }
    try (ScratchArrays scratch = new ScratchArrays(staged.x())) {
      View workspace = scratch.dense(DType.UINT8, Math.max(1, algorithm.workspaceBytes()));
      calls.queue(staged, algorithm, workspace);
    }
  }

  private static Operands stage(Operands given, LayoutStaging staging) {
    Pass pass = given.pass();
    return new Operands(
        pass,
        given.geometry(),
        pass == Pass.BACKWARD_DATA ? staging.output(given.x()) : staging.input(given.x()),
        pass == Pass.BACKWARD_FILTER
            ? staging.output(given.weight())
            : staging.input(given.weight()),
        pass == Pass.FORWARD ? staging.output(given.y()) : staging.input(given.y()),
        given.bias());
  }

  private static View alongChannels(View bias, int axes) {
    long[] sizes = new long[1 + axes];
    Arrays.fill(sizes, 1);
    sizes[0] = bias.shape().size();
    return bias.restride(Shape.of(sizes), Arrays.copyOf(bias.strides(), sizes.length), 0);
  }

  /** cuDNN has no 1-d convolution, so that gets a second spatial axis of size 1. */
  static Operands operandsOf(ConvKernel kernel) {
    Operands given =
        switch (kernel) {
          case ConvKernel.Forward it ->
              new Operands(
                  Pass.FORWARD, it.geometry(), it.x(), it.weight(), it.result(), it.bias());
          case ConvKernel.Transposed it ->
              new Operands(
                  Pass.BACKWARD_DATA, it.geometry(), it.result(), it.weight(), it.y(), it.bias());
          case ConvKernel.WeightGradient it ->
              new Operands(Pass.BACKWARD_FILTER, it.geometry(), it.x(), it.result(), it.y(), null);
        };
    List<Axis> axes = given.geometry().axes();
    if (axes.size() > 1) {
      return given;
    }
    return new Operands(
        given.pass(),
        new Geometry(List.of(new Axis(1, 0, 1), axes.getFirst()), given.geometry().groups()),
        GpuConvolution.withAxes(given.x(), 2),
        GpuConvolution.withAxes(given.weight(), 2),
        GpuConvolution.withAxes(given.y(), 2),
        given.bias());
  }

  /** cuDNN takes only int sizes and symmetric padding. */
  static boolean isExpressible(Operands operands) {
    List<Axis> axes = operands.geometry().axes();
    for (int i = 0; i < axes.size(); i++) {
      Axis axis = axes.get(i);
      long padded = operands.x().shape().size(2 + i) + 2 * axis.padding();
      long slack = padded - (operands.weight().shape().size(2 + i) - 1) * axis.dilation() - 1;
      if (axis.padding() < 0
          || slack < 0
          || Math.max(padded, Math.max(axis.stride(), axis.dilation())) > Integer.MAX_VALUE
          || operands.y().shape().size(2 + i) != 1 + slack / axis.stride()) {
        return false;
      }
    }
    return Stream.of(operands.x(), operands.weight(), operands.y()).allMatch(Cudnn::supportsSize);
  }

  private static CodePath pathOf(Operands operands, DenseLayout layout) {
    DType type = operands.x().dtype();
    Geometry geometry = operands.geometry();
    return new CodePath(
        operands.pass(),
        type,
        Cudnn.usesTf32(type),
        geometry.axes().size(),
        layout,
        geometry.groups() > 1,
        operands.bias() != null);
  }

  /** The axes differ in size, stride and padding, so that swapped arguments give a wrong result. */
  private static ConvKernel smallCase(SelfCheckArrays arrays, CodePath path) {
    long groups = path.grouped ? 2 : 1;
    int first = GpuConvolution.AXES - path.axes;
    List<Axis> axes = List.of(new Axis(1, 0, 1), new Axis(1, 1, 1), new Axis(2, 0, 1));
    Geometry geometry = new Geometry(axes.subList(first, axes.size()), groups);
    View x = arrays.random(path.type, Shapes.splice(new long[] {2, 8 * groups, 2, 3, 5}, 2, first));
    View weight = arrays.random(path.type, Shapes.splice(new long[] {16, 8, 2, 2, 3}, 2, first));
    View y = arrays.random(path.type, Shapes.splice(new long[] {2, 16, 1, 4, 2}, 2, first));
    View biased = path.pass == Pass.FORWARD ? y : x;
    View bias = path.biased ? arrays.random(path.type, biased.shape().size(1)) : null;
    return switch (path.pass) {
      case FORWARD -> new ConvKernel.Forward(geometry, x, weight, bias, y);
      case BACKWARD_DATA -> new ConvKernel.Transposed(geometry, y, weight, bias, x);
      case BACKWARD_FILTER -> new ConvKernel.WeightGradient(geometry, x, y, weight);
    };
  }
}
