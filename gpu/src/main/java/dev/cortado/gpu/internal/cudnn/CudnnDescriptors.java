package dev.cortado.gpu.internal.cudnn;

import static dev.cortado.gpu.internal.cudnn.Cudnn.check;

import dev.cortado.DType;
import dev.cortado.gpu.internal.driver.CudaContext;
import dev.cortado.internal.ir.Types;
import dev.cortado.internal.kernel.ConvKernel;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.View;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToIntFunction;
import java.util.function.ToLongFunction;
import jcuda.jcudnn.JCudnn;
import jcuda.jcudnn.cudnnConvolutionDescriptor;
import jcuda.jcudnn.cudnnConvolutionMode;
import jcuda.jcudnn.cudnnDataType;
import jcuda.jcudnn.cudnnDirectionMode;
import jcuda.jcudnn.cudnnDropoutDescriptor;
import jcuda.jcudnn.cudnnFilterDescriptor;
import jcuda.jcudnn.cudnnMathType;
import jcuda.jcudnn.cudnnNanPropagation;
import jcuda.jcudnn.cudnnRNNAlgo;
import jcuda.jcudnn.cudnnRNNBiasMode;
import jcuda.jcudnn.cudnnRNNClipMode;
import jcuda.jcudnn.cudnnRNNDataDescriptor;
import jcuda.jcudnn.cudnnRNNDataLayout;
import jcuda.jcudnn.cudnnRNNDescriptor;
import jcuda.jcudnn.cudnnRNNInputMode;
import jcuda.jcudnn.cudnnRNNMode;
import jcuda.jcudnn.cudnnTensorDescriptor;
import jcuda.jcudnn.cudnnTensorFormat;

/** Owns the cuDNN descriptors of one kernel. It can be closed once the calls are queued. */
final class CudnnDescriptors implements AutoCloseable {
  /** CUDNN_RNN_PADDED_IO_ENABLED. */
  private static final int PADDED = 1;

  /** Off the heap, since JCudnn would pass a Java array here as a null pointer. */
  private static final MemorySegment ZERO = Arena.global().allocate(ValueLayout.JAVA_DOUBLE);

  private final List<Runnable> destructors = new ArrayList<>();

  private <T> T create(T object, ToIntFunction<T> constructor, ToIntFunction<T> destructor) {
    String kind = object.getClass().getSimpleName();
    check("creating a " + kind, constructor.applyAsInt(object));
    destructors.add(() -> check("destroying a " + kind, destructor.applyAsInt(object)));
    return object;
  }

  /** Returns a descriptor for cuDNN to fill in. */
  cudnnTensorDescriptor tensor() {
    return create(
        new cudnnTensorDescriptor(),
        JCudnn::cudnnCreateTensorDescriptor,
        JCudnn::cudnnDestroyTensorDescriptor);
  }

  cudnnTensorDescriptor tensor(View view, DenseLayout layout) {
    cudnnTensorDescriptor tensor = tensor();
    int[] sizes = ints(view.shape().toArray());
    int[] strides = ints(layout.strides(view.shape()));
    check(
        "cudnnSetTensorNdDescriptor",
        JCudnn.cudnnSetTensorNdDescriptor(
            tensor, dataType(view.dtype()), sizes.length, sizes, strides));
    return tensor;
  }

  cudnnFilterDescriptor filter(View weight, DenseLayout layout) {
    cudnnFilterDescriptor filter =
        create(
            new cudnnFilterDescriptor(),
            JCudnn::cudnnCreateFilterDescriptor,
            JCudnn::cudnnDestroyFilterDescriptor);
    int format =
        layout == DenseLayout.CHANNELS_LAST
            ? cudnnTensorFormat.CUDNN_TENSOR_NHWC
            : cudnnTensorFormat.CUDNN_TENSOR_NCHW;
    int[] sizes = ints(weight.shape().toArray());
    check(
        "cudnnSetFilterNdDescriptor",
        JCudnn.cudnnSetFilterNdDescriptor(
            filter, dataType(weight.dtype()), format, sizes.length, sizes));
    return filter;
  }

  cudnnConvolutionDescriptor convolution(ConvKernel.Geometry geometry, DType type, boolean tf32) {
    cudnnConvolutionDescriptor convolution =
        create(
            new cudnnConvolutionDescriptor(),
            JCudnn::cudnnCreateConvolutionDescriptor,
            JCudnn::cudnnDestroyConvolutionDescriptor);
    List<ConvKernel.Axis> axes = geometry.axes();
    check(
        "cudnnSetConvolutionNdDescriptor",
        JCudnn.cudnnSetConvolutionNdDescriptor(
            convolution,
            axes.size(),
            each(axes, ConvKernel.Axis::padding),
            each(axes, ConvKernel.Axis::stride),
            each(axes, ConvKernel.Axis::dilation),
            cudnnConvolutionMode.CUDNN_CROSS_CORRELATION,
            dataType(Types.computed(type))));
    check(
        "cudnnSetConvolutionGroupCount",
        JCudnn.cudnnSetConvolutionGroupCount(convolution, Math.toIntExact(geometry.groups())));
    check(
        "cudnnSetConvolutionMathType",
        JCudnn.cudnnSetConvolutionMathType(convolution, mathType(type, tf32)));
    return convolution;
  }

  /** Returns an unset descriptor: setting it takes a handle. */
  cudnnDropoutDescriptor dropout() {
    return create(
        new cudnnDropoutDescriptor(),
        JCudnn::cudnnCreateDropoutDescriptor,
        JCudnn::cudnnDestroyDropoutDescriptor);
  }

  cudnnRNNDescriptor rnn(CudnnRnnModel model, cudnnDropoutDescriptor dropout) {
    cudnnRNNDescriptor rnn =
        create(
            new cudnnRNNDescriptor(),
            JCudnn::cudnnCreateRNNDescriptor,
            JCudnn::cudnnDestroyRNNDescriptor);
    RnnKernel.Options options = model.options();
    int cell =
        switch (options.cell()) {
          case LSTM -> cudnnRNNMode.CUDNN_LSTM;
          case GRU -> cudnnRNNMode.CUDNN_GRU;
          case TANH -> cudnnRNNMode.CUDNN_RNN_TANH;
          case RELU -> cudnnRNNMode.CUDNN_RNN_RELU;
        };
    check(
        "cudnnSetRNNDescriptor_v8",
        JCudnn.cudnnSetRNNDescriptor_v8(
            rnn,
            cudnnRNNAlgo.CUDNN_RNN_ALGO_STANDARD,
            cell,
            model.biased()
                ? cudnnRNNBiasMode.CUDNN_RNN_DOUBLE_BIAS
                : cudnnRNNBiasMode.CUDNN_RNN_NO_BIAS,
            model.directions() == 2
                ? cudnnDirectionMode.CUDNN_BIDIRECTIONAL
                : cudnnDirectionMode.CUDNN_UNIDIRECTIONAL,
            cudnnRNNInputMode.CUDNN_LINEAR_INPUT,
            dataType(model.type()),
            dataType(Types.computed(model.type())),
            mathType(model.type(), model.tf32()),
            model.inputs(),
            model.cells(),
            model.outputs(),
            /* numLayers= */ 1,
            dropout,
            PADDED));
    if (model.clips()) {
      check(
          "cudnnRNNSetClip_v8",
          JCudnn.cudnnRNNSetClip_v8(
              rnn,
              cudnnRNNClipMode.CUDNN_RNN_CLIP_MINMAX,
              cudnnNanPropagation.CUDNN_PROPAGATE_NAN,
              options.clipMin(),
              options.clipMax()));
    }
    return rnn;
  }

  /** Describes padded sequences (T, N, width). cuDNN fills an output's padding with 0. */
  cudnnRNNDataDescriptor sequences(DType type, long steps, int[] lengths, int width) {
    cudnnRNNDataDescriptor data =
        create(
            new cudnnRNNDataDescriptor(),
            JCudnn::cudnnCreateRNNDataDescriptor,
            JCudnn::cudnnDestroyRNNDataDescriptor);
    check(
        "cudnnSetRNNDataDescriptor",
        JCudnn.cudnnSetRNNDataDescriptor(
            data,
            dataType(type),
            cudnnRNNDataLayout.CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_UNPACKED,
            Math.toIntExact(steps),
            lengths.length,
            width,
            lengths,
            CudaContext.pointerTo(ZERO.address())));
    return data;
  }

  private static int dataType(DType type) {
    if (Types.isHalf(type)) {
      return type == DType.FLOAT16
          ? cudnnDataType.CUDNN_DATA_HALF
          : cudnnDataType.CUDNN_DATA_BFLOAT16;
    } else if (type == DType.FLOAT32 || type == DType.FLOAT64) {
      return type == DType.FLOAT32
          ? cudnnDataType.CUDNN_DATA_FLOAT
          : cudnnDataType.CUDNN_DATA_DOUBLE;
    }
    throw Types.unsupported(type);
  }

  /** The default lets cuDNN use TF32. */
  static int mathType(DType type, boolean tf32) {
    if (Types.isHalf(type)) {
      return cudnnMathType.CUDNN_TENSOR_OP_MATH;
    }
    return type == DType.FLOAT32 && !tf32
        ? cudnnMathType.CUDNN_FMA_MATH
        : cudnnMathType.CUDNN_DEFAULT_MATH;
  }

  private static int[] each(List<ConvKernel.Axis> axes, ToLongFunction<ConvKernel.Axis> field) {
    return ints(axes.stream().mapToLong(field).toArray());
  }

  private static int[] ints(long[] values) {
    return Arrays.stream(values).mapToInt(Math::toIntExact).toArray();
  }

  @Override
  public void close() {
    destructors.reversed().forEach(Runnable::run);
  }
}
