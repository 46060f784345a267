package dev.cortado.examples.sound;

import static dev.cortado.examples.sound.Spectra.BANDS;
import static dev.cortado.examples.sound.Spectra.STACK;

import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.examples.recognition.Alphabet;
import dev.cortado.examples.recognition.Features;
import dev.cortado.examples.recognition.Recogniser;
import dev.cortado.examples.recognition.Sample;
import dev.cortado.nn.Linear;
import dev.cortado.nn.Lstm;
import dev.cortado.nn.Parameter;
import java.util.List;
import java.util.Map;

/**
 * Listens forwards only, so that a {@link Dictation} can run it while the sound comes in. It cannot
 * wait for an utterance's statistics, and standardises with those of the training set.
 */
public final class StreamingModel extends Recogniser {
  private static final int LAYERS = 3;
  private static final int HIDDEN = 192;

  final Lstm lstm =
      child("lstm", Lstm.builder(STACK * BANDS, HIDDEN).layers(LAYERS).dropout(0.25).build());
  final Linear head;
  final Spectra spectra;
  private final Parameter mean = buffer("band_mean", NDArray.zeros(BANDS));
  private final Parameter deviation = buffer("band_deviation", NDArray.ones(BANDS));

  /** Creates an untrained model. */
  public StreamingModel(Alphabet alphabet, Spectra spectra) {
    super(alphabet, STACK);
    this.spectra = spectra;
    head = child("head", new Linear(HIDDEN, alphabet.classes()));
  }

  /** Takes each band's statistics from samples whose spectra are not standardised. */
  public void measure(List<Sample> samples) {
    try (var _ = Scope.open()) {
      NDArray all = NDArray.concat(samples.stream().map(Sample::features).toList(), 0);
      mean.data().assign(all.mean(0));
      deviation.data().assign(Features.deviation(all.sub(mean.data()), 0));
    }
  }

  /** Standardises spectra of shape (steps, BANDS), each without regard to the others. */
  public NDArray standardise(NDArray raw) {
    return raw.sub(mean.data().to(Device.cpu())).div(deviation.data().to(Device.cpu()));
  }

  @Override
  protected NDArray forward(NDArray frames, NDArray lengths) {
    return head.forward(lstm.forward(frames, lengths).output());
  }

  @Override
  protected Map<String, Integer> featureSettings() {
    return spectra.settings(true);
  }

  /** Returns a hidden or a cell state from before the first frame of one sequence. */
  NDArray initialState() {
    return NDArray.zeros(LAYERS, 1, HIDDEN).to(device());
  }
}
