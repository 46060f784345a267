package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.models.internal.speech.SpeechGate;
import java.util.ArrayList;
import java.util.List;

/** Runs a streaming CTC network as the sound comes, and starts it afresh after each long pause. */
final class StreamingSession implements SpeechEngine.Session {
  private final CtcEngine engine;
  private final FrameReader reader;
  private final SpeechGate gate;

  StreamingSession(CtcEngine engine, FrameReader reader) {
    this.engine = engine;
    this.reader = reader;
    gate = new SpeechGate(engine.sampleRate(), Utterance::new);
  }

  @Override
  public void push(float[] samples) {
    gate.push(samples);
  }

  @Override
  public Transcript partial() {
    return reader.transcript();
  }

  @Override
  public Transcript takeFinal() {
    return reader.takeFinal();
  }

  @Override
  public Transcript finish() {
    gate.finish();
    return reader.transcript();
  }

  private final class Utterance implements SpeechGate.Utterance {
    private final SpeechFeatures.Stream features = engine.features().stream();
    private long end;

    /** Steps that wait for the rest of their frame. */
    private float[] pending = new float[0];

    /** Outside all scopes, so the garbage collector frees it if the session is dropped. */
    private List<NDArray> state = List.of();

    Utterance(long start) {
      end = start;
      reader.startAt(engine.seconds(start));
    }

    @Override
    public void push(float[] samples) {
      end += samples.length;
      try (var _ = Scope.open()) {
        NDArray steps = afterPending(features.push(NDArray.of(samples)));
        long whole = steps.size(0) - steps.size(0) % engine.network().stride();
        pending = steps.slice(0, whole, steps.size(0)).toFloatArray();
        read(steps.slice(0, 0, whole));
      }
    }

    @Override
    public void end() {
      try (var _ = Scope.open()) {
        read(afterPending(features.finish()));
      }
      state.forEach(NDArray::release);
    }

    private NDArray afterPending(NDArray steps) {
      int size = engine.features().size();
      return NDArray.concat(List.of(NDArray.of(pending, pending.length / size, size), steps), 0);
    }

    private void read(NDArray steps) {
      reader.push(engine.run(steps, this::forward), engine.seconds(end));
    }

    private NDArray forward(NDArray batch) {
      List<NDArray> next = new ArrayList<>(state);
      NDArray logits = engine.network().forwardChunk(batch, next);
      // References of our own, since an array may be the network's, or stay for another chunk.
      List<NDArray> kept = next.stream().map(array -> array.detach().leaveScopes()).toList();
      state.forEach(NDArray::release);
      state = kept;
      return logits;
    }
  }
}
