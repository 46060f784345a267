package dev.cortado.gpu.internal.cudnn;

import static dev.cortado.gpu.internal.cudnn.Cudnn.pointer;

import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.View;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import jcuda.Pointer;
import jcuda.jcudnn.JCudnn;
import jcuda.jcudnn.cudnnConvolutionBwdDataAlgoPerf;
import jcuda.jcudnn.cudnnConvolutionBwdFilterAlgoPerf;
import jcuda.jcudnn.cudnnConvolutionDescriptor;
import jcuda.jcudnn.cudnnConvolutionFwdAlgoPerf;
import jcuda.jcudnn.cudnnDeterminism;
import jcuda.jcudnn.cudnnFilterDescriptor;
import jcuda.jcudnn.cudnnHandle;
import jcuda.jcudnn.cudnnMathType;
import jcuda.jcudnn.cudnnTensorDescriptor;
import org.jspecify.annotations.Nullable;

/** The cuDNN calls for one pass of a 2-d or 3-d convolution. */
final class CudnnConvolutionCall {
  /** Which is computed: the output y, the gradient of x, or the gradient of the weight. */
  enum Pass {
    FORWARD,
    BACKWARD_DATA,
    BACKWARD_FILTER
  }

  /** The arrays, named as in the forward pass. In a backward pass two of them are gradients. */
  record Operands(
      Pass pass, ConvKernel.Geometry geometry, View x, View weight, View y, @Nullable View bias) {
    View result() {
      return switch (pass) {
        case FORWARD -> y;
        case BACKWARD_DATA -> x;
        case BACKWARD_FILTER -> weight;
      };
    }
  }

  record Algorithm(int number, int mathType, long workspaceBytes) {}

  private record Candidate(int number, int status, int determinism) {}

  /** More than any pass has algorithms, each with and without tensor cores. */
  private static final int MAX_CANDIDATES = 32;

  private static final long MAX_WORKSPACE_BYTES = 512L << 20;

  private final Cudnn cudnn;
  private final Pass pass;
  private final DType type;
  private final cudnnConvolutionDescriptor convolution;
  private final cudnnTensorDescriptor x;
  private final cudnnFilterDescriptor w;
  private final cudnnTensorDescriptor y;

  CudnnConvolutionCall(
      Cudnn cudnn, CudnnDescriptors descriptors, Operands operands, DenseLayout layout) {
    this.cudnn = cudnn;
    pass = operands.pass;
    type = operands.x.dtype();
    convolution = descriptors.convolution(operands.geometry, type, Cudnn.usesTf32(type));
    x = descriptors.tensor(operands.x, layout);
    w = descriptors.filter(operands.weight, layout);
    y = descriptors.tensor(operands.y, layout);
  }

  /**
   * Returns the deterministic algorithms, as ranked by cuDNN's heuristics. JCudnn drops the math
   * type of an offer, so for halves each is tried with tensor cores, and then each without.
   */
  List<Algorithm> algorithms() {
    List<Candidate> offers = candidates();
    int preferred = CudnnDescriptors.mathType(type, Cudnn.usesTf32(type));
    Set<Algorithm> algorithms = new LinkedHashSet<>();
    for (int mathType :
        Types.isHalf(type)
            ? List.of(preferred, cudnnMathType.CUDNN_DEFAULT_MATH)
            : List.of(preferred)) {
      setMathType(mathType);
      for (Candidate offer : offers) {
        long[] bytes = {0};
        if (offer.status == 0
            && offer.determinism == cudnnDeterminism.CUDNN_DETERMINISTIC
            && cudnn.attempt(handle -> workspaceSize(handle, offer.number, bytes)) == 0
            && bytes[0] <= MAX_WORKSPACE_BYTES) {
          algorithms.add(new Algorithm(offer.number, mathType, bytes[0]));
        }
      }
    }
    return List.copyOf(algorithms);
  }

  private void setMathType(int mathType) {
    Cudnn.check(
        "cudnnSetConvolutionMathType", JCudnn.cudnnSetConvolutionMathType(convolution, mathType));
  }

  private interface Heuristic<T> {
    int query(cudnnHandle handle, int[] count, T[] results);
  }

  private List<Candidate> candidates() {
    return switch (pass) {
      case FORWARD ->
          candidates(
              cudnnConvolutionFwdAlgoPerf[]::new,
              cudnnConvolutionFwdAlgoPerf::new,
              (handle, count, results) ->
                  JCudnn.cudnnGetConvolutionForwardAlgorithm_v7(
                      handle, x, w, convolution, y, results.length, count, results),
              it -> new Candidate(it.algo, it.status, it.determinism));
      case BACKWARD_DATA ->
          candidates(
              cudnnConvolutionBwdDataAlgoPerf[]::new,
              cudnnConvolutionBwdDataAlgoPerf::new,
              (handle, count, results) ->
                  JCudnn.cudnnGetConvolutionBackwardDataAlgorithm_v7(
                      handle, w, y, convolution, x, results.length, count, results),
              it -> new Candidate(it.algo, it.status, it.determinism));
      case BACKWARD_FILTER ->
          candidates(
              cudnnConvolutionBwdFilterAlgoPerf[]::new,
              cudnnConvolutionBwdFilterAlgoPerf::new,
              (handle, count, results) ->
                  JCudnn.cudnnGetConvolutionBackwardFilterAlgorithm_v7(
                      handle, x, y, convolution, w, results.length, count, results),
              it -> new Candidate(it.algo, it.status, it.determinism));
    };
  }

  /** A failed query means that cuDNN has no algorithm for this problem. */
  private <T> List<Candidate> candidates(
      IntFunction<T[]> array,
      Supplier<T> constructor,
      Heuristic<T> heuristic,
      Function<T, Candidate> read) {
    T[] results = array.apply(MAX_CANDIDATES);
    Arrays.setAll(results, _ -> constructor.get());
    int[] count = {0};
    try {
      int status = cudnn.attempt(handle -> heuristic.query(handle, count, results));
      return Arrays.stream(results, 0, status == 0 ? count[0] : 0).map(read).toList();
    } catch (ArrayIndexOutOfBoundsException _) {
      // After a failed query, JCudnn 11.7 copies as many results as an uninitialized count says.
      return List.of();
    }
  }

  private int workspaceSize(cudnnHandle handle, int algorithm, long[] bytes) {
    return switch (pass) {
      case FORWARD ->
          JCudnn.cudnnGetConvolutionForwardWorkspaceSize(
              handle, x, w, convolution, y, algorithm, bytes);
      case BACKWARD_DATA ->
          JCudnn.cudnnGetConvolutionBackwardDataWorkspaceSize(
              handle, w, y, convolution, x, algorithm, bytes);
      case BACKWARD_FILTER ->
          JCudnn.cudnnGetConvolutionBackwardFilterWorkspaceSize(
              handle, x, y, convolution, w, algorithm, bytes);
    };
  }

  /** Queues the pass on staged arrays. If there is a bias, the result must already hold it. */
  void queue(Operands staged, Algorithm algorithm, View workspace) {
    Pointer alpha = CudaContext.scalar(type, 1);
    Pointer beta = CudaContext.scalar(type, staged.bias == null ? 0 : 1);
    Pointer xs = pointer(staged.x);
    Pointer ws = pointer(staged.weight);
    Pointer ys = pointer(staged.y);
    Pointer work = pointer(workspace);
    setMathType(algorithm.mathType);
    int number = algorithm.number;
    long bytes = algorithm.workspaceBytes;
    switch (pass) {
      case FORWARD ->
          cudnn.queue(
              "cudnnConvolutionForward",
              handle ->
                  JCudnn.cudnnConvolutionForward(
                      handle, alpha, x, xs, w, ws, convolution, number, work, bytes, beta, y, ys));
      case BACKWARD_DATA ->
          cudnn.queue(
              "cudnnConvolutionBackwardData",
              handle ->
                  JCudnn.cudnnConvolutionBackwardData(
                      handle, alpha, w, ws, y, ys, convolution, number, work, bytes, beta, x, xs));
      case BACKWARD_FILTER ->
          cudnn.queue(
              "cudnnConvolutionBackwardFilter",
              handle ->
                  JCudnn.cudnnConvolutionBackwardFilter(
                      handle, alpha, x, xs, y, ys, convolution, number, work, bytes, beta, w, ws));
    }
  }
}
