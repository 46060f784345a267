package dev.cortado.examples.sound;

import static dev.cortado.examples.sound.Spectra.BANDS;
import static dev.cortado.examples.sound.Spectra.STACK;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.examples.recognition.Features;
import dev.cortado.io.LogMel;
import dev.cortado.nn.Lstm;
import dev.cortado.ops.CtcDecoder;
import dev.cortado.train.CarriedState;
import java.util.List;

/** Writes down one sound chunk by chunk, without looking back at the earlier chunks. */
public final class Dictation {
  private final StreamingModel model;
  private final LogMel.Stream spectra;
  private final CarriedState states;
  private final CtcDecoder decoder = CtcDecoder.greedy();

  /** The spectra that do not fill a frame yet. */
  private float[] waiting = new float[0];

  /** Starts before the first sample of a sound. */
  public Dictation(StreamingModel model) {
    this.model = model;
    spectra = model.spectra.stream();
    states = CarriedState.of(model.initialState(), model.initialState());
  }

  /** Takes any number of samples at the model's rate, and returns the text so far. */
  public String push(NDArray samples) {
    try (var _ = Scope.open()) {
      NDArray steps = afterWaiting(spectra.push(samples));
      long whole = steps.size(0) / STACK * STACK;
      waiting = steps.slice(0, whole, steps.size(0)).toFloatArray();
      return read(steps.slice(0, 0, whole));
    }
  }

  /** Ends the sound, whose last frame is padded as in training, and returns its text. */
  public String finish() {
    try (var _ = Scope.open()) {
      return read(afterWaiting(spectra.finish()));
    }
  }

  private NDArray afterWaiting(NDArray raw) {
    NDArray earlier = NDArray.of(waiting, waiting.length / BANDS, BANDS);
    return NDArray.concat(List.of(earlier, model.standardise(raw)), 0);
  }

  private String read(NDArray steps) {
    NDArray frames = Features.frames(steps, STACK).unsqueeze(1).to(model.device());
    Lstm.Result result = model.lstm.forward(frames, Lstm.State.of(states.get(0), states.get(1)));
    states.set(result.hidden(), result.cell());
    decoder.push(model.head.forward(result.output()).squeeze(1));
    return model.alphabet().decode(decoder.labels());
  }
}
