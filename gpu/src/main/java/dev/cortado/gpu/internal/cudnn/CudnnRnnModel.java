package dev.cortado.gpu.internal.cudnn;

import dev.cortado.DType;
import dev.cortado.internal.kernel.RnnKernel;

/** The configuration in a cuDNN RNN descriptor, which is independent of the input sequences. */
record CudnnRnnModel(
    RnnKernel.Options options,
    DType type,
    boolean tf32,
    boolean biased,
    int directions,
    int inputs,
    int cells,
    int outputs) {
  static CudnnRnnModel of(RnnKernel.Layer layer) {
    RnnKernel.Weights first = layer.weights().getFirst();
    DType type = layer.x().dtype();
    return new CudnnRnnModel(
        layer.options(),
        type,
        Cudnn.usesTf32(type),
        first.inputBias() != null,
        layer.weights().size(),
        Math.toIntExact(layer.x().shape().size(2)),
        Math.toIntExact(first.hidden().shape().size(0) / layer.options().cell().gates()),
        Math.toIntExact(first.hidden().shape().size(1)));
  }

  boolean clips() {
    return Double.isFinite(options.clipMin()) || Double.isFinite(options.clipMax());
  }

  boolean projects() {
    return outputs < cells;
  }

  /** Returns a small model with the same code path in cuDNN, and sizes that all differ. */
  CudnnRnnModel small() {
    RnnKernel.Options bounds =
        clips() ? new RnnKernel.Options(options.cell(), -0.6, 0.45, options.onnxOrder()) : options;
    return new CudnnRnnModel(bounds, type, tf32, biased, directions, 5, 8, projects() ? 6 : 8);
  }

  @Override
  public String toString() {
    return "cuDNN's %s %s (%s%s%s%s)"
        .formatted(
            tf32 ? "TF32" : type,
            options.cell(),
            directions == 2 ? "both directions" : "one direction",
            biased ? ", biases" : "",
            projects() ? ", projection" : "",
            clips() ? ", clipping" : "");
  }
}
