package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Audio;
import dev.cortado.models.internal.speech.Downmix;
import dev.cortado.models.internal.whisper.Prompt;
import dev.cortado.models.internal.whisper.WhisperFeatures;
import dev.cortado.models.internal.whisper.WhisperModel;
import dev.cortado.models.internal.whisper.WhisperSizes;
import dev.cortado.nn.Layer;
import java.util.Locale;

/**
 * The network of a Whisper {@link SpeechRecognizer}, as a layer to train. Its parameters have the
 * names of the model's weight file, and are shared with the recognizer.
 *
 * {@snippet :
 * WhisperNetwork network = (WhisperNetwork) recognizer.network();
 * NDArray ids = network.ids("Guten Tag.", "de").unsqueeze(0);
 * NDArray logits = network.forward(network.features(audio).unsqueeze(0), ids.slice(1, 0, -1));
 * NDArray loss = Losses.crossEntropy(logits.get(0), ids.get(0).slice(0, 1, ids.size(1))).mean();
 * }
 */
public final class WhisperNetwork extends Layer {
  private static final String NAME = "WhisperNetwork";

  private final WhisperModel model;

  /** Registers the parts themselves and not their parent, so that their names get no prefix. */
  WhisperNetwork(WhisperModel model) {
    this.model = model;
    model.network().namedChildren().forEach(this::child);
  }

  /**
   * Returns the logits (N, L, vocabulary) of the token after each of the ids. Inputs are moved to
   * the network's device. No token sees a later one, so texts may be padded at their ends.
   *
   * @param features (N, frames, bands), as from {@link #features}
   * @param ids int32 or int64, of shape (N, L)
   */
  public NDArray forward(NDArray features, NDArray ids) {
    String owner = NAME + ".forward";
    Arguments.notNull(owner, "features", features);
    Arguments.notNull(owner, "ids", ids);
    WhisperSizes sizes = model.network().sizes();
    Arguments.require(
        ids.rank() == 2 && ids.size() > 0 && ids.size(1) <= sizes.context(),
        owner,
        "the shape of ids",
        ids.shape(),
        "(N, L), with N at least 1 and L from 1 to " + sizes.context());
    Shape expected = Shape.of(ids.size(0), sizes.frames(), sizes.bands());
    Arguments.require(
        features.shape().equals(expected),
        owner,
        "the shape of features",
        features.shape(),
        expected.toString());
    try (Scope scope = Scope.open()) {
      Device device = model.network().device();
      return scope.keep(model.network().forward(features.to(device), ids.to(device)));
    }
  }

  /** Returns the features (frames, bands) of up to 30 seconds of sound, as float32 on the CPU. */
  public NDArray features(Audio audio) {
    Arguments.notNull(NAME + ".features", "audio", audio);
    double seconds = (double) audio.frames() / audio.sampleRate();
    int longest = model.features().window() / WhisperFeatures.RATE;
    if (seconds > longest) {
      throw new CortadoException(
          String.format(
              Locale.ROOT,
              "%s.features: the sound has %.2f s, and the model takes %d; cut it and its text into shorter parts",
              NAME,
              seconds,
              longest));
    }
    try (Scope scope = Scope.open()) {
      return scope.keep(
          model.features().of(Downmix.of(audio, WhisperFeatures.RATE).toFloatArray()));
    }
  }

  /**
   * Returns the tokens of a transcript in a language, such as "de", with the prompt before them and
   * the end token after, as int32 (L) on the CPU.
   */
  public NDArray ids(String text, String language) {
    Arguments.notNull(NAME + ".ids", "text", text);
    Arguments.notNull(NAME + ".ids", "language", language);
    Prompt prompt = model.prompt().withLanguage(language).withTranslation(false);
    return NDArray.of(model.ids(prompt, text));
  }
}
