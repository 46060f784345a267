package dev.cortado.gpu.internal.cudnn;

import dev.cortado.DType;
import dev.cortado.Shape;
import dev.cortado.gpu.internal.selfcheck.SelfCheckArrays;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.RnnKernel.Layer;
import dev.cortado.internal.kernel.RnnKernel.State;
import dev.cortado.internal.kernel.RnnKernel.Weights;
import dev.cortado.internal.kernel.View;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The small cases on which cuDNN's recurrent layers are compared with our own. */
record CudnnRnnSelfCheck(SelfCheckArrays arrays, CudnnRnnModel model) {
  private static final int[] LENGTHS = {2, 4, 3};
  private static final long STEPS = 4;

  /** Far more than cuDNN needs, since the reserve is allocated before its size can be queried. */
  private static final long SAVED_PER_FRAME = 4096;

  private record CodePath(CudnnRnnModel model, String mode) {
    @Override
    public String toString() {
      return model + " in " + mode;
    }
  }

  static boolean passes(Cudnn cudnn, Consumer<RnnKernel> ownKernel, CudnnRnnModel small) {
    return cudnn.selfCheck.passes(
            new CodePath(small, "prediction"),
            arrays -> new CudnnRnnSelfCheck(arrays, small).forward(),
            kernel -> runOnCudnn(cudnn, kernel, false),
            ownKernel)
        && cudnn.selfCheck.passes(
            new CodePath(small, "training"),
            arrays -> new CudnnRnnSelfCheck(arrays, small).backward(),
            kernel -> bothPasses(kernel).forEach(pass -> runOnCudnn(cudnn, pass, true)),
            kernel -> bothPasses(kernel).forEach(ownKernel));
  }

  private static void runOnCudnn(Cudnn cudnn, RnnKernel kernel, boolean training) {
    try (CudnnRnnPass pass = new CudnnRnnPass(cudnn, kernel.layer(), LENGTHS, training)) {
      pass.run(kernel);
    }
  }

  /** The forward pass writes its last state to an array that the backward pass overwrites. */
  private static List<RnnKernel> bothPasses(RnnKernel.Backward backward) {
    return List.of(
        new RnnKernel.Forward(
            backward.layer(), backward.output(), backward.initialGradient(), backward.reserve()),
        backward);
  }

  private RnnKernel.Forward forward() {
    return new RnnKernel.Forward(layer(), output(), state(), null);
  }

  private RnnKernel.Backward backward() {
    Layer layer = layer();
    return new RnnKernel.Backward(
        layer,
        output(),
        arrays.of(
            model.type(), Shape.of(STEPS, LENGTHS.length, model.directions(), SAVED_PER_FRAME)),
        output(),
        state(),
        arrays.random(model.type(), layer.x().shape().toArray()),
        state(),
        weights());
  }

  private Layer layer() {
    double[] lengths = Arrays.stream(LENGTHS).asDoubleStream().toArray();
    return new Layer(
        model.options(),
        arrays.random(model.type(), STEPS, lengths.length, model.inputs()),
        arrays.of(DType.INT64, Shape.of(lengths.length), lengths),
        state(),
        weights());
  }

  private View output() {
    return arrays.random(
        model.type(), STEPS, LENGTHS.length, (long) model.directions() * model.outputs());
  }

  private State state() {
    boolean hasCell = model.options().cell() == CellType.LSTM;
    return new State(
        arrays.random(model.type(), model.directions(), LENGTHS.length, model.outputs()),
        hasCell
            ? arrays.random(model.type(), model.directions(), LENGTHS.length, model.cells())
            : null);
  }

  private List<Weights> weights() {
    DType type = model.type();
    long rows = (long) model.options().cell().gates() * model.cells();
    return Stream.generate(
            () ->
                new Weights(
                    arrays.random(type, rows, model.inputs()),
                    arrays.random(type, rows, model.outputs()),
                    model.biased() ? arrays.random(type, rows) : null,
                    model.biased() ? arrays.random(type, rows) : null,
                    model.projects() ? arrays.random(type, model.outputs(), model.cells()) : null))
        .limit(model.directions())
        .toList();
  }
}
