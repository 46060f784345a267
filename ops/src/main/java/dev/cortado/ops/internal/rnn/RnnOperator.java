package dev.cortado.ops.internal.rnn;

import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Array;
import dev.cortado.internal.array.Backends;
import dev.cortado.internal.array.Launch;
import dev.cortado.internal.array.ThreadState;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.kernel.RnnKernel;
import dev.cortado.internal.kernel.View;
import dev.cortado.internal.op.Call;
import dev.cortado.internal.op.Gradient;
import dev.cortado.internal.op.Operator;
import dev.cortado.internal.op.Precision;
import dev.cortado.internal.op.Samples;
import dev.cortado.internal.op.Saved;
import dev.cortado.ops.internal.sequence.SequenceLengths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Operators that run one recurrent layer over whole sequences with {@link RnnKernel}. */
public final class RnnOperator {
  public static final Operator<RnnLayout> LSTM = declare("lstm", CellType.LSTM, "Lstm", "LSTM");
  public static final Operator<RnnLayout> GRU = declare("gru", CellType.GRU, "Gru", "GRU");
  public static final Operator<RnnLayout> TANH = declare("rnn_tanh", CellType.TANH, "Rnn", "tanh");
  public static final Operator<RnnLayout> RELU = declare("rnn_relu", CellType.RELU, "Rnn", "ReLU");

  private RnnOperator() {}

  public static Operator<RnnLayout> of(CellType cell) {
    return switch (cell) {
      case LSTM -> LSTM;
      case GRU -> GRU;
      case TANH -> TANH;
      case RELU -> RELU;
    };
  }

  private static Operator<RnnLayout> declare(
      String name, CellType cell, String layerClass, String kind) {
    String states = cell == CellType.LSTM ? "hidden, cell" : "hidden";
    return Operator.<RnnLayout>named(
            name,
            "x, lengths, %s, weights... -> output, %s, _reserve".formatted(states, states),
            Precision.HALF)
        .summary("`%s.forward`: one %s layer over whole sequences".formatted(layerClass, kind))
        .forwardAll(RnnOperator::forward)
        .jointGradient(RnnOperator::gradient)
        .kernel(RnnKernel.class)
        .compositeAll((layout, in) -> RnnComposite.run(layout, in).toArray(new NDArray[0]))
        .upcastInputs()
        .samples(samples -> addSamples(samples, cell))
        .largeSamples(samples -> addLargeSample(samples, cell))
        .build();
  }

  private static NDArray[] forward(RnnLayout layout, NDArray[] in) {
    layout.check(in);
    try (Scope scope = Scope.open()) {
      NDArray x = in[0];
      NDArray hidden = in[RnnLayout.FIRST_STATE];
      NDArray[] out = new NDArray[layout.states() + 2];
      out[0] =
          allocateLike(x, Shape.of(x.size(0), x.size(1), layout.directions() * hidden.size(2)));
      for (int i = 0; i < layout.states(); i++) {
        out[1 + i] = allocateLike(x, in[RnnLayout.FIRST_STATE + i].shape());
      }
      boolean saves = ThreadState.current().isGradientWanted();
      RnnKernel.Layer layer = layer(layout, in);
      long perFrame = saves ? Backends.of(x.device()).savedPerFrame(layer) : layer.savedPerFrame();
      NDArray reserve =
          allocateLike(
              x, Shape.of(saves ? x.size(0) : 0, x.size(1), layout.directions(), perFrame));
      out[out.length - 1] = reserve;
      Launch.run(
          new RnnKernel.Forward(
              layer, view(out[0]), state(layout, out, 1), saves ? view(reserve) : null));
      return Arrays.stream(out).map(scope::keep).toArray(NDArray[]::new);
    }
  }

  private static Gradient.Backward gradient(Call<RnnLayout> call) {
    RnnLayout layout = call.attributes();
    List<Saved> inputs = IntStream.range(0, call.inputCount()).mapToObj(call::saveInput).toList();
    Saved output = call.saveOutput(0);
    Saved reserve = call.saveOutput(layout.states() + 1);
    return gradients -> {
      NDArray[] in = inputs.stream().map(Saved::get).toArray(NDArray[]::new);
      NDArray x = in[0];
      NDArray[] incoming = new NDArray[layout.states() + 1];
      for (int i = 0; i < incoming.length; i++) {
        NDArray given = gradients[i];
        incoming[i] =
            given != null ? given : NDArray.zeros(call.outputShape(i), x.dtype(), x.device());
      }
      NDArray[] results = new NDArray[in.length];
      for (int i = 0; i < in.length; i++) {
        boolean needed = i >= RnnLayout.FIRST_STATE || call.needs(i);
        results[i] = allocateLike(x, needed ? in[i].shape() : Shape.of(0));
      }
      Launch.run(
          new RnnKernel.Backward(
              layer(layout, in),
              view(output.get()),
              view(reserve.get()),
              view(incoming[0]),
              state(layout, incoming, 1),
              call.needs(0) ? view(results[0]) : null,
              state(layout, results, RnnLayout.FIRST_STATE),
              weights(layout, results)));
      return Arrays.<@Nullable NDArray>copyOf(results, results.length);
    };
  }

  private static RnnKernel.Layer layer(RnnLayout layout, NDArray[] in) {
    View lengths = view(SequenceLengths.forKernel(in[1], in[0]));
    boolean onHost =
        in[1].device().equals(Device.cpu())
            && Backends.of(in[0].device()).wantsHostLengths(in[0].dtype());
    return new RnnKernel.Layer(
        layout.options(),
        view(in[0]),
        lengths,
        onHost ? view(in[1].to(DType.INT64)) : null,
        state(layout, in, RnnLayout.FIRST_STATE),
        weights(layout, in));
  }

  private static RnnKernel.State state(RnnLayout layout, NDArray[] arrays, int first) {
    return new RnnKernel.State(
        view(arrays[first]), layout.states() > 1 ? view(arrays[first + 1]) : null);
  }

  private static List<RnnKernel.Weights> weights(RnnLayout layout, NDArray[] arrays) {
    List<RnnKernel.Weights> weights = new ArrayList<>();
    int count = layout.weightsPerDirection();
    for (int first = layout.firstWeight(); first < arrays.length; first += count) {
      weights.add(
          new RnnKernel.Weights(
              view(arrays[first]),
              view(arrays[first + 1]),
              layout.bias() ? view(arrays[first + 2]) : null,
              layout.bias() ? view(arrays[first + 3]) : null,
              layout.projected() ? view(arrays[first + count - 1]) : null));
    }
    return weights;
  }

  private static View view(NDArray array) {
    return Array.viewOf(array.contiguous());
  }

  private static NDArray allocateLike(NDArray x, Shape shape) {
    return Array.allocate(shape, x.dtype(), x.device());
  }

  private static RnnKernel.Options unclipped(CellType cell) {
    return new RnnKernel.Options(cell, Double.NEGATIVE_INFINITY, Double.POSITIVE_INFINITY);
  }

  private static void addLargeSample(Samples<RnnLayout> s, CellType cell) {
    long[] lengths = new long[32];
    Arrays.fill(lengths, 100);
    RnnLayout layout = new RnnLayout(unclipped(cell), 2, true, false);
    add(s, layout, layout.shapes(Shape.of(100, 32, 128), 128, 128), 0.05, lengths);
  }

  private static void addSamples(Samples<RnnLayout> s, CellType cell) {
    RnnKernel.Options plain = unclipped(cell);
    addSample(s, new RnnLayout(plain, 2, true, false), 4, 3, 3, 2, 4, 0, 3);
    addSample(s, new RnnLayout(plain, 1, false, false), 2, 17, 17, 2, 1);
    addSample(s, new RnnLayout(plain, 2, true, false), 0, 2, 2, 0, 0);
    addSample(s, new RnnLayout(plain, 1, true, false), 3, 2, 2);
    if (cell.gates() > 1) {
      var imported = new RnnKernel.Options(cell, plain.clipMin(), plain.clipMax(), true);
      addSample(s, new RnnLayout(imported, 2, true, false), 3, 2, 2, 3, 2);
    }
    if (cell == CellType.LSTM) {
      RnnKernel.Options clipped = new RnnKernel.Options(cell, -0.4, 0.6);
      addSample(s, new RnnLayout(clipped, 2, true, true), 3, 4, 3, 3, 2);
    }
  }

  private static void addSample(
      Samples<RnnLayout> s,
      RnnLayout layout,
      long steps,
      long cells,
      long outputs,
      long... lengths) {
    Shape x = Shape.of(steps, lengths.length, 2);
    add(s, layout, layout.shapes(x, cells, outputs), 0.5, lengths);
  }

  private static void add(
      Samples<RnnLayout> s, RnnLayout layout, List<Shape> shapes, double scale, long[] lengths) {
    NDArray[] inputs = new NDArray[shapes.size()];
    Arrays.setAll(
        inputs, i -> i == 1 ? s.longs(lengths) : s.normal(shapes.get(i).toArray()).mul(scale));
    s.add(layout, inputs);
  }
}
