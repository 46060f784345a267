package dev.cortado.examples.recognition;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.nn.Layer;
import dev.cortado.nn.data.Padded;
import dev.cortado.ops.Ctc;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A model that scores every character, and the blank, in each frame of a sequence. */
public abstract class Recogniser extends Layer {
  private final Alphabet alphabet;
  private final int stack;

  /** Creates a model whose frames each join {@code stack} steps of features. */
  protected Recogniser(Alphabet alphabet, int stack) {
    this.alphabet = alphabet;
    this.stack = stack;
  }

  /** Maps frames (T, N, size) and their lengths (N) to logits (T, N, classes). */
  protected abstract NDArray forward(NDArray frames, NDArray lengths);

  /** Returns the settings of the features that the model reads, which are saved with it. */
  protected abstract Map<String, Integer> featureSettings();

  /** Returns what is needed, besides the weights, to run the model. */
  public final Map<String, String> settings() {
    Map<String, String> settings = new TreeMap<>();
    settings.put("alphabet", alphabet.characters());
    featureSettings().forEach((name, value) -> settings.put(name, value.toString()));
    return settings;
  }

  /** Returns the characters that the model scores. */
  public final Alphabet alphabet() {
    return alphabet;
  }

  /** Makes one batch of frames from each sample's features. */
  final Padded frames(List<NDArray> features) {
    return Padded.timeMajor(features.stream().map(steps -> Features.frames(steps, stack)).toList());
  }

  /** Runs the model on a batch of frames, which it first moves to where its weights are. */
  final NDArray logits(Padded frames) {
    return forward(frames.values().to(device()), frames.lengths());
  }

  /** Returns where the weights are. */
  public final Device device() {
    return parameters().values().iterator().next().data().device();
  }

  /** Returns the text in one sample's features. */
  public final String transcribe(NDArray features) {
    return transcribe(List.of(features)).getFirst();
  }

  /** Reads each sample's text off its best class in each frame. */
  final List<String> transcribe(List<NDArray> features) {
    try (var _ = Scope.open()) {
      Padded frames = frames(features);
      return Ctc.greedy(logits(frames), frames.lengths()).stream().map(alphabet::decode).toList();
    }
  }
}
