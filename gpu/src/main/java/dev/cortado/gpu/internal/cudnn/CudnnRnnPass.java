package dev.cortado.gpu.internal.cudnn;

import static dev.cortado.gpu.internal.cudnn.Cudnn.pointer;

import dev.cortado.DType;
import dev.cortado.gpu.internal.kernels.GpuRnn;
import dev.cortado.gpu.internal.selfcheck.LibraryRefusal;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.View;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import jcuda.Pointer;
import jcuda.jcudnn.JCudnn;
import jcuda.jcudnn.cudnnDropoutDescriptor;
import jcuda.jcudnn.cudnnForwardMode;
import jcuda.jcudnn.cudnnRNNDataDescriptor;
import jcuda.jcudnn.cudnnRNNDescriptor;
import jcuda.jcudnn.cudnnTensorDescriptor;
import jcuda.jcudnn.cudnnWgradMode;
import org.jspecify.annotations.Nullable;

/** The cuDNN calls for one pass over a recurrent layer. No sequence may be empty. */
final class CudnnRnnPass implements AutoCloseable {
  private final Cudnn cudnn;
  private final CudnnDescriptors descriptors = new CudnnDescriptors();
  private final LayoutStaging staging;
  private final RnnKernel.Layer layer;
  private final CudnnRnnModel model;
  private final int mode;
  private final boolean ragged;
  private final cudnnRNNDescriptor rnn;
  private final cudnnRNNDataDescriptor xDesc;
  private final cudnnRNNDataDescriptor yDesc;
  private final cudnnTensorDescriptor hDesc;
  private final cudnnTensorDescriptor cDesc;
  private final long workBytes;
  final long reserveBytes;

  /** Creates the descriptors, and queues nothing. */
  CudnnRnnPass(Cudnn cudnn, RnnKernel.Layer layer, int[] lengths, boolean training) {
    this.cudnn = cudnn;
    this.layer = layer;
    model = CudnnRnnModel.of(layer);
    staging = new LayoutStaging(cudnn.launcher, DenseLayout.ROW_MAJOR, layer.x());
    mode =
        training
            ? cudnnForwardMode.CUDNN_FWD_MODE_TRAINING
            : cudnnForwardMode.CUDNN_FWD_MODE_INFERENCE;
    long steps = layer.x().shape().size(0);
    ragged = Arrays.stream(lengths).anyMatch(length -> length < steps);
    long[] work = {0};
    long[] reserve = {0};
    try {
      rnn = descriptors.rnn(model, noDropout());
      xDesc = descriptors.sequences(model.type(), steps, lengths, model.inputs());
      yDesc =
          descriptors.sequences(model.type(), steps, lengths, model.directions() * model.outputs());
      View cell = layer.initial().cell();
      hDesc = descriptors.tensor(layer.initial().hidden(), DenseLayout.ROW_MAJOR);
      cDesc = cell == null ? hDesc : descriptors.tensor(cell, DenseLayout.ROW_MAJOR);
      cudnn.query(
          "cudnnGetRNNTempSpaceSizes",
          handle -> JCudnn.cudnnGetRNNTempSpaceSizes(handle, rnn, mode, xDesc, work, reserve));
    } catch (RuntimeException e) {
      descriptors.close();
      throw e;
    }
    workBytes = work[0];
    reserveBytes = reserve[0];
  }

  /** cuDNN applies dropout between stacked layers, and is given only one layer at a time. */
  private cudnnDropoutDescriptor noDropout() {
    cudnnDropoutDescriptor dropout = descriptors.dropout();
    cudnn.query(
        "cudnnSetDropoutDescriptor",
        handle -> JCudnn.cudnnSetDropoutDescriptor(dropout, handle, 0, new Pointer(), 0, 0));
    return dropout;
  }

  void run(RnnKernel kernel) {
    View reserve = kernel.reserve();
    if (reserve != null && reserveBytes > reserve.shape().size() * reserve.dtype().bytes()) {
      throw new LibraryRefusal(
          "cudnnGetRNNTempSpaceSizes", "a reserve of " + reserveBytes + " bytes");
    }
    StagedCall call = new StagedCall();
    call.weights.pack(layer.weights(), call.packed);
    switch (kernel) {
      case RnnKernel.Forward forward -> call.forward(forward);
      case RnnKernel.Backward backward -> call.backward(backward);
    }
    staging.copyBack();
  }

  /** Stages the arguments that both passes share, under cuDNN's names for them. */
  private final class StagedCall {
    final CudnnWeightSpace weights = new CudnnWeightSpace(cudnn, descriptors, staging, model, rnn);
    final long wBytes = weights.bytes;
    final long rBytes = reserveBytes;
    final View packed = zeroedWeightSpace();
    final Pointer w = pointer(packed);
    final Pointer lengths = pointer(staging.copyOf(layer.lengths(), DType.INT32));
    final Pointer x = withoutPadding(layer.x());
    final Pointer hx = pointer(staging.input(layer.initial().hidden()));
    final Pointer cx = optional(layer.initial().cell(), staging::input);
    final Pointer work = pointer(staging.workspace(DType.UINT8, workBytes));

    private View zeroedWeightSpace() {
      View block = staging.workspace(model.type(), wBytes);
      cudnn.launcher.context().clear(block.address(), wBytes);
      return block;
    }

    private void forward(RnnKernel.Forward kernel) {
      Pointer y = pointer(staging.output(kernel.output()));
      Pointer hy = pointer(staging.output(kernel.last().hidden()));
      Pointer cy = optional(kernel.last().cell(), staging::output);
      Pointer reserve = optional(kernel.reserve(), staging::output);
      cudnn.queue(
          "cudnnRNNForward",
          handle ->
              JCudnn.cudnnRNNForward(
                  handle, rnn, mode, lengths, xDesc, x, yDesc, y, hDesc, hx, hy, cDesc, cx, cy,
                  wBytes, w, workBytes, work, rBytes, reserve));
    }

    private void backward(RnnKernel.Backward kernel) {
      Pointer y = pointer(staging.input(kernel.output()));
      Pointer dy = withoutPadding(kernel.outputGradient());
      View xGradient = kernel.xGradient();
      View staged =
          xGradient == null ? staging.like(layer.x(), model.type()) : staging.output(xGradient);
      Pointer dx = pointer(staged);
      Pointer dhy = pointer(staging.input(kernel.lastGradient().hidden()));
      Pointer dcy = optional(kernel.lastGradient().cell(), staging::input);
      Pointer dhx = pointer(staging.output(kernel.initialGradient().hidden()));
      Pointer dcx = optional(kernel.initialGradient().cell(), staging::output);
      // cuDNN overwrites the reserve, which a retained tape will need again.
      Pointer reserve = pointer(staging.copyOf(kernel.reserve(), model.type()));
      cudnn.queue(
          "cudnnRNNBackwardData_v8",
          handle ->
              JCudnn.cudnnRNNBackwardData_v8(
                  handle, rnn, lengths, yDesc, y, dy, xDesc, dx, hDesc, hx, dhy, dhx, cDesc, cx,
                  dcy, dcx, wBytes, w, workBytes, work, rBytes, reserve));
      View gradients = zeroedWeightSpace();
      Pointer dw = pointer(gradients);
      int add = cudnnWgradMode.CUDNN_WGRAD_MODE_ADD;
      cudnn.queue(
          "cudnnRNNBackwardWeights_v8",
          handle ->
              JCudnn.cudnnRNNBackwardWeights_v8(
                  handle, rnn, add, lengths, xDesc, x, hDesc, hx, yDesc, y, wBytes, dw, workBytes,
                  work, rBytes, reserve));
      weights.unpack(gradients, kernel.weightGradients());
      if (ragged && xGradient != null) {
        GpuRnn.clearPadding(cudnn.launcher, layer, staged, staged);
      }
    }
  }

  /** Zeroes the padding, since cuDNN does not promise that a NaN there cannot spread. */
  private Pointer withoutPadding(View sequences) {
    if (!ragged) {
      return pointer(staging.input(sequences));
    }
    View copy = staging.like(sequences, model.type());
    GpuRnn.clearPadding(cudnn.launcher, layer, sequences, copy);
    return pointer(copy);
  }

  /** JCudnn accepts a null pointer, but not a Java null. */
  private static Pointer optional(@Nullable View view, UnaryOperator<View> stage) {
    return view == null ? new Pointer() : pointer(stage.apply(view));
  }

  @Override
  public void close() {
    staging.close();
    descriptors.close();
  }
}
