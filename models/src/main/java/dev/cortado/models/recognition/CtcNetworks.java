package dev.cortado.models.recognition;

import dev.cortado.internal.check.Arguments;

/**
 * The standard networks, with random weights. A recognizer that is saved with one of them loads
 * without any code of yours.
 */
public final class CtcNetworks {
  private static final String NAME = "CtcNetworks";

  private CtcNetworks() {}

  /**
   * Returns the network for scanned lines 32 pixels high: two convolutional blocks and a
   * bidirectional LSTM, with a frame for every four columns.
   */
  public static CtcNetwork lineConvLstm(Alphabet alphabet) {
    return new LineLstm(classes(alphabet), LineFeatures.STANDARD_HEIGHT, true);
  }

  /** Like {@link #lineConvLstm}, with a linear layer for the convolutions. It trains faster. */
  public static CtcNetwork lineLstm(Alphabet alphabet) {
    return new LineLstm(classes(alphabet), LineFeatures.STANDARD_HEIGHT, false);
  }

  /**
   * Returns the network to start with for speech: four convolutions over time and frequency, two
   * over time, and two bidirectional LSTM layers, with a frame for every four spectra.
   */
  public static CtcNetwork speechConvLstm(Alphabet alphabet, SpeechFeatures features) {
    return new SpeechConvLstm(classes(alphabet), size(features));
  }

  /** Returns three bidirectional LSTM layers of 128, with a frame for every three spectra. */
  public static CtcNetwork speechLstm(Alphabet alphabet, SpeechFeatures features) {
    return new SpeechLstm(classes(alphabet), size(features), false);
  }

  /**
   * Returns three forward LSTM layers of 192, with a frame for every three spectra. It streams, if
   * its features {@linkplain SpeechFeatures#canStream can}.
   */
  public static CtcNetwork streamingLstm(Alphabet alphabet, SpeechFeatures features) {
    return new SpeechLstm(classes(alphabet), size(features), true);
  }

  /**
   * Loads a trained network's weights into one of the same kind with as many classes or more, and
   * returns that. The old classes keep their rows, and no new one is the most likely until it is
   * trained. For a standard network, {@link Recognizer#withAlphabet} does this.
   */
  public static <N extends CtcNetwork> N withWeightsOf(CtcNetwork trained, N grown) {
    String owner = NAME + ".withWeightsOf";
    Arguments.notNull(owner, "trained", trained);
    Arguments.notNull(owner, "grown", grown);
    Arguments.atLeast(owner, "the number of classes", grown.classes(), trained.classes());
    ClassGrowth.copyWeights(trained, grown);
    return grown;
  }

  /**
   * Makes a standard network from its {@link StandardNetwork#settings}. A new one gives its name
   * there under "network", and gets a case here. The first ones were saved without a name.
   *
   * @param size of a step of the features: the bands, or the height of a line
   */
  static StandardNetwork rebuild(RecognizerSettings saved, int classes, int size) {
    String name = saved.textOr("network", saved.has("convolutions") ? "line-lstm" : "speech-lstm");
    return switch (name) {
      case "line-lstm" -> {
        saved.require("stack", LineLstm.STACK);
        yield new LineLstm(classes, size, saved.flag("convolutions"));
      }
      case "speech-lstm" -> {
        saved.require("stack", SpeechLstm.STACK);
        yield new SpeechLstm(classes, size, saved.flag("streaming"));
      }
      case SpeechConvLstm.NAME -> new SpeechConvLstm(classes, size);
      default -> throw saved.invalid("network", "one that this release knows; update Cortado");
    };
  }

  private static int classes(Alphabet alphabet) {
    return Arguments.notNull(NAME, "alphabet", alphabet).classes();
  }

  private static int size(SpeechFeatures features) {
    return Arguments.notNull(NAME, "features", features).size();
  }
}
