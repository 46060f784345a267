package dev.cortado.gpu.internal.cudnn;

import dev.cortado.Shape;
import dev.cortado.gpu.internal.driver.DevicePointer;
import dev.cortado.gpu.internal.kernels.GpuMap;
import dev.cortado.internal.kernel.RnnKernel.Weights;
import dev.cortado.internal.kernel.View;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import jcuda.Pointer;
import jcuda.jcudnn.JCudnn;
import jcuda.jcudnn.cudnnRNNDescriptor;
import jcuda.jcudnn.cudnnTensorDescriptor;
import org.jspecify.annotations.Nullable;

/** Packs a layer's weights into cuDNN's single flat buffer, whose layout must be queried. */
final class CudnnWeightSpace {
  /** A contiguous range of one weight, with its offsets there and in the block, in elements. */
  private record WeightRange(
      int direction,
      Function<Weights, @Nullable View> weight,
      long inWeight,
      long inBlock,
      long count) {}

  final long bytes;
  private final Cudnn cudnn;
  private final cudnnRNNDescriptor rnn;
  private final List<WeightRange> ranges = new ArrayList<>();

  // cuDNN needs these to report where a weight is.
  private final View probe;
  private final cudnnTensorDescriptor mDesc;
  private final cudnnTensorDescriptor bDesc;

  CudnnWeightSpace(
      Cudnn cudnn,
      CudnnDescriptors descriptors,
      LayoutStaging staging,
      CudnnRnnModel model,
      cudnnRNNDescriptor rnn) {
    this.cudnn = cudnn;
    this.rnn = rnn;
    long[] size = {0};
    cudnn.query(
        "cudnnGetRNNWeightSpaceSize",
        handle -> JCudnn.cudnnGetRNNWeightSpaceSize(handle, rnn, size));
    bytes = size[0];
    probe = staging.workspace(model.type(), bytes);
    mDesc = descriptors.tensor();
    bDesc = descriptors.tensor();
    int gates = model.options().cell().gates();
    List<Integer> order = model.options().gateOrder();
    long cells = model.cells();
    // cuDNN numbers the gates as we do: input weights, hidden weights, then the projection.
    for (int direction = 0; direction < model.directions(); direction++) {
      locate(direction, Weights::input, 0, order, cells * model.inputs(), false);
      locate(direction, Weights::hidden, gates, order, cells * model.outputs(), false);
      if (model.biased()) {
        locate(direction, Weights::inputBias, 0, order, cells, true);
        locate(direction, Weights::hiddenBias, gates, order, cells, true);
      }
      if (model.projects()) {
        locate(
            direction, Weights::projection, 2 * gates, List.of(0), cells * model.outputs(), false);
      }
    }
  }

  /** Finds a weight's gates. Those that are adjacent in the block merge, to be copied at once. */
  private void locate(
      int direction,
      Function<Weights, @Nullable View> weight,
      int firstGate,
      List<Integer> order,
      long gateSize,
      boolean isBias) {
    for (int gate = 0; gate < order.size(); gate++) {
      long start = offsetOf(direction, firstGate + order.get(gate), isBias);
      boolean adjacent = gate > 0 && ranges.getLast().inBlock + ranges.getLast().count == start;
      long merged = adjacent ? ranges.removeLast().count : 0;
      ranges.add(
          new WeightRange(
              direction, weight, gate * gateSize - merged, start - merged, merged + gateSize));
    }
  }

  private long offsetOf(int direction, int gate, boolean isBias) {
    Pointer start = Cudnn.pointer(probe);
    DevicePointer matrix = new DevicePointer();
    DevicePointer bias = new DevicePointer();
    cudnn.query(
        "cudnnGetRNNWeightParams",
        handle ->
            JCudnn.cudnnGetRNNWeightParams(
                handle, rnn, direction, bytes, start, gate, mDesc, matrix, bDesc, bias));
    return ((isBias ? bias : matrix).address() - probe.address()) / probe.dtype().bytes();
  }

  void pack(List<Weights> weights, View block) {
    forEachRange(weights, block, (own, packed) -> GpuMap.copy(cudnn.launcher, own, packed));
  }

  void unpack(View block, List<Weights> weights) {
    forEachRange(weights, block, (own, packed) -> GpuMap.copy(cudnn.launcher, packed, own));
  }

  private void forEachRange(List<Weights> weights, View block, BiConsumer<View, View> action) {
    long[] dense = {1};
    for (WeightRange range : ranges) {
      View weight = Objects.requireNonNull(range.weight.apply(weights.get(range.direction)));
      Shape shape = Shape.of(range.count);
      action.accept(
          weight.restride(shape, dense, range.inWeight),
          block.restride(shape, dense, range.inBlock));
    }
  }
}
