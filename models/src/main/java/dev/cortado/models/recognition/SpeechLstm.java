package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.internal.check.Arguments;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import java.util.List;
import java.util.Map;

/** Three LSTM layers over frames of three spectra: bidirectional, or forward only to stream. */
final class SpeechLstm extends StandardNetwork {
  static final int STACK = 3;

  private final boolean streaming;
  private final Lstm lstm;
  private final Linear head;

  SpeechLstm(int classes, int bands, boolean streaming) {
    super(classes, STACK, bands);
    this.streaming = streaming;
    int hidden = streaming ? 192 : 128;
    lstm =
        child(
            "lstm",
            Lstm.builder((long) STACK * bands, hidden)
                .layers(3)
                .bidirectional(!streaming)
                .dropout(0.25)
                .build());
    head = child("head", new Linear(streaming ? hidden : 2 * hidden, classes));
  }

  @Override
  public NDArray forward(NDArray features, NDArray lengths) {
    return head.forward(lstm.forward(stacked(features), frameCounts(lengths)).output());
  }

  @Override
  public boolean isStreaming() {
    return streaming;
  }

  @Override
  public NDArray forwardChunk(NDArray features, List<NDArray> state) {
    if (!streaming) {
      return super.forwardChunk(features, state);
    }
    Arguments.noNulls("CtcNetwork.forwardChunk", "state", state);
    NDArray frames = stacked(features);
    Lstm.Result result =
        state.isEmpty()
            ? lstm.forward(frames)
            : lstm.forward(frames, Lstm.State.of(state.get(0), state.get(1)));
    state.clear();
    state.addAll(List.of(result.hidden(), result.cell()));
    return head.forward(result.output());
  }

  @Override
  Map<String, String> settings() {
    return Map.of("stack", Integer.toString(STACK), "streaming", streaming ? "1" : "0");
  }
}
