package dev.cortado.gpu.internal.cudnn;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.ScratchArrays;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.RnnKernel.Layer;
import dev.cortado.internal.kernel.RnnKernel.Weights;
import dev.cortado.internal.kernel.View;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import jcuda.jcudnn.JCudnn;

/**
 * Decides which recurrent layers run on cuDNN. The reserve (the activations saved for backward) has
 * a different format in cuDNN and in our kernel, so both passes must make the same choice. They
 * therefore decide from what they share: the reserve's size and the sequence lengths. Once cuDNN
 * has failed on a problem, a backward pass cannot know the format, and repeats the forward pass.
 */
public final class CudnnRnn {
  private record Problem(CudnnRnnModel model, Shape x) {
    static Problem of(Layer layer) {
      return new Problem(CudnnRnnModel.of(layer), layer.x().shape());
    }
  }

  /** The most that {@code cudnnSetRNNDataDescriptor} takes. */
  private static final long MAX_STEPS = 65_535;

  private static final long FIRST_VERSION_WITH_BFLOAT16 = 91_300;

  private final Set<Problem> refused = ConcurrentHashMap.newKeySet();
  private final Cudnn cudnn;
  private final Consumer<RnnKernel> ownKernel;

  /** Takes our own implementation, which the self-check compares cuDNN with. */
  public CudnnRnn(Cudnn cudnn, Consumer<RnnKernel> ownKernel) {
    this.cudnn = cudnn;
    this.ownKernel = ownKernel;
  }

  public static boolean supportsType(DType type) {
    return Cudnn.LIBRARY.isUsable()
        && (type != DType.BFLOAT16 || JCudnn.cudnnGetVersion() >= FIRST_VERSION_WITH_BFLOAT16);
  }

  /** Returns the reserve's size per frame, which exceeds our kernel's only if cuDNN may be used. */
  public long savedPerFrame(Layer layer) {
    long own = layer.savedPerFrame();
    if (!supports(layer)) {
      return own;
    }
    Shape x = layer.x().shape();
    int[] fullLengths = new int[(int) x.size(1)];
    Arrays.fill(fullLengths, (int) x.size(0));
    long[] bytes = {0};
    if (!withPass(layer, fullLengths, true, pass -> bytes[0] = pass.reserveBytes)) {
      return own;
    }
    long frames = x.size(0) * x.size(1) * layer.weights().size();
    return Math.max(own + 1, Math.ceilDiv(bytes[0], frames * layer.x().dtype().bytes()));
  }

  /** Queues a kernel and returns true, or returns false if our own kernel must run it. */
  public boolean tryRun(RnnKernel kernel) {
    Layer layer = kernel.layer();
    View reserve = kernel.reserve();
    View hostLengths = layer.hostLengths();
    if (hostLengths == null
        || (reserve == null
            ? !supports(layer)
            : reserve.shape().size(3) == layer.savedPerFrame())) {
      return false;
    }
    long[] lengths = new long[(int) hostLengths.shape().size()];
    Backends.of(Device.cpu()).download(hostLengths.address(), MemorySegment.ofArray(lengths));
    // cuDNN leaves an empty sequence's last state undefined, and only our kernel reports errors.
    if (Arrays.stream(lengths)
        .anyMatch(length -> length < 1 || length > layer.x().shape().size(0))) {
      return false;
    }
    int[] intLengths = Arrays.stream(lengths).mapToInt(length -> (int) length).toArray();
    if (withPass(layer, intLengths, reserve != null, pass -> pass.run(kernel))) {
      return true;
    }
    if (kernel instanceof RnnKernel.Backward backward) {
      recomputeBackward(backward);
      return true;
    }
    return false;
  }

  /** Returns false if cuDNN fails on this layer's sizes, or has before. */
  private boolean withPass(
      Layer layer, int[] lengths, boolean training, Consumer<CudnnRnnPass> action) {
    Problem problem = Problem.of(layer);
    BooleanSupplier calls =
        () -> {
          try (CudnnRnnPass pass = new CudnnRnnPass(cudnn, layer, lengths, training)) {
            action.accept(pass);
            return true;
          }
        };
    if (!refused.contains(problem) && cudnn.selfCheck.unlessRefused(problem.model.small(), calls)) {
      return true;
    }
    refused.add(problem);
    return false;
  }

  /** Runs a backward pass on our own kernel, without reading the reserve that it was given. */
  private void recomputeBackward(RnnKernel.Backward given) {
    Layer layer = given.layer();
    try (ScratchArrays scratch = new ScratchArrays(layer.x())) {
      DType type = layer.x().dtype();
      View output = scratch.dense(type, given.output().shape());
      View reserve = scratch.dense(type, given.reserve().shape());
      // The last state is not needed, so it goes to arrays that the backward pass overwrites.
      ownKernel.accept(new RnnKernel.Forward(layer, output, given.initialGradient(), reserve));
      ownKernel.accept(
          new RnnKernel.Backward(
              layer,
              output,
              reserve,
              given.outputGradient(),
              given.lastGradient(),
              given.xGradient(),
              given.initialGradient(),
              given.weightGradients()));
    }
  }

  private boolean supports(Layer layer) {
    Weights first = layer.weights().getFirst();
    View projection = first.projection();
    Shape x = layer.x().shape();
    double gates =
        (double) x.size(0) * x.size(1) * layer.weights().size() * first.hidden().shape().size(0);
    return layer.hostLengths() != null
        && Stream.of(layer.x(), first.input(), first.hidden()).allMatch(Cudnn::supportsSize)
        && x.size(0) <= MAX_STEPS
        && gates <= Integer.MAX_VALUE
        && (projection == null || projection.shape().size(0) < projection.shape().size(1))
        && supportsType(layer.x().dtype())
        && CudnnRnnSelfCheck.passes(cudnn, ownKernel, CudnnRnnModel.of(layer).small());
  }
}
