package dev.cortado.ops.reference;

import dev.cortado.NDArray;
import dev.cortado.internal.kernel.CellType;
import dev.cortado.internal.op.None;
import dev.cortado.ops.Ctc;
import dev.cortado.ops.Functional;
import dev.cortado.ops.Losses;
import dev.cortado.ops.internal.quantized.QuantizedLinear;
import dev.cortado.ops.internal.rnn.RnnStack;
import java.util.List;

class LayerReferenceTest extends ReferenceSuite {
  @Override
  void declare() {
    call("linear", in -> Functional.linear(in[0], in[1], in[2]));
    call("linear/no-bias", in -> Functional.linear(in[0], in[1]));
    call("embedding", in -> Functional.embedding(in[0], in[1]));
    call("quantized_linear", in -> QuantizedLinear.OPERATOR.apply(None.NONE, in));
    call("softmax", in -> Functional.softmax(in[0], 1));
    call("log_softmax", in -> Functional.logSoftmax(in[0], 0));
    call("cross_entropy", in -> Losses.crossEntropy(in[0], in[1]));
    call("ctc_loss", in -> Ctc.loss(in[0], in[1], in[2], in[3]));
    callAll("lstm", in -> bothDirections(CellType.LSTM, in));
    callAll("gru", in -> bothDirections(CellType.GRU, in));
    callAll("rnn_tanh", in -> bothDirections(CellType.TANH, in));
    callAll("rnn_relu", in -> bothDirections(CellType.RELU, in));
    call("matmul", in -> in[0].matmul(in[1]));
  }

  /** The recurrent layers are in module nn, and this is the call that they make. */
  private static List<NDArray> bothDirections(CellType cell, NDArray[] in) {
    double unclipped = Double.POSITIVE_INFINITY;
    RnnStack.Options options =
        new RnnStack.Options(cell, 1, true, true, false, 0, -unclipped, unclipped);
    RnnStack.Result result =
        RnnStack.run(options, in[0], null, null, null, List.of(in).subList(1, in.length));
    return List.of(result.output(), result.hidden());
  }
}
