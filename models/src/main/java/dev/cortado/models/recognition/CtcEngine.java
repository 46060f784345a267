package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.autograd.Autograd;
import dev.cortado.models.internal.speech.Segmenter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** Speech recognition with a {@link CtcNetwork}. */
record CtcEngine(
    CtcNetwork network, SpeechFeatures features, CtcTranscriber transcriber, Format format)
    implements SpeechEngine {
  /** What depends on where a network comes from. */
  interface Format {
    Segmenter.Style style();

    /** Tells whether punctuation and English clitics lose the space before them. */
    default boolean cleansUp() {
      return false;
    }

    void save(Path folder, CtcEngine engine);

    /** Returns an engine on the same weights, whose head has the further classes of an alphabet. */
    CtcEngine withAlphabet(CtcEngine engine, Alphabet alphabet);
  }

  /** The format of the standard networks, and of the user's own. */
  private static final class OwnFormat implements Format {
    @Override
    public Segmenter.Style style() {
      return Segmenter.Style.CLIPS;
    }

    @Override
    public void save(Path folder, CtcEngine engine) {
      SavedRecognizer.save(folder, engine.metadata(), engine.network, engine.decoding());
    }

    @Override
    public CtcEngine withAlphabet(CtcEngine engine, Alphabet alphabet) {
      String owner = "SpeechRecognizer.withAlphabet";
      CtcNetwork grown = ClassGrowth.grow(owner, engine.network, alphabet.classes());
      return of(owner, grown, alphabet, engine.features, engine.decoding());
    }
  }

  static CtcEngine of(
      String owner,
      CtcNetwork network,
      Alphabet alphabet,
      SpeechFeatures features,
      Decoding decoding) {
    network.requireFits(owner, alphabet, "the size of the features", features.size());
    return new CtcEngine(
        network, features, new CtcTranscriber(alphabet, decoding), new OwnFormat());
  }

  Alphabet alphabet() {
    return transcriber.alphabet();
  }

  @Override
  public Decoding decoding() {
    return transcriber.decoding();
  }

  Map<String, String> metadata() {
    Map<String, String> metadata =
        SavedRecognizer.metadata(SavedRecognizer.SPEECH, network, alphabet(), features.settings());
    return format instanceof OwnFormat ? metadata : SavedRecognizer.asPretrained(metadata);
  }

  @Override
  public CtcEngine withDecoding(Decoding decoding) {
    // A hotword that cannot be spelled is reported now, and not by the first recording.
    var _ = decoding.search(alphabet());
    return new CtcEngine(network, features, new CtcTranscriber(alphabet(), decoding), format);
  }

  @Override
  public int sampleRate() {
    return features.sampleRate();
  }

  @Override
  public boolean isStreaming() {
    return network.isStreaming() && features.canStream();
  }

  @Override
  public void save(Path folder) {
    format.save(folder, this);
  }

  @Override
  public Session transcribe(List<String> hotwords) {
    return session(
        () -> transcriber.search(seconds(samplesPerFrame()), hotwords, format.cleansUp()));
  }

  @Override
  public Session align(String text) {
    return session(() -> transcriber.alignment(seconds(samplesPerFrame()), text));
  }

  private Session session(Supplier<FrameReader> readers) {
    return isStreaming()
        ? new StreamingSession(this, readers.get())
        : new SegmentedSession(this, readers);
  }

  int samplesPerFrame() {
    return network.stride() * features.hop();
  }

  double seconds(long samples) {
    return (double) samples / sampleRate();
  }

  /** Returns the log-probabilities of a whole utterance, (frames, classes) in row-major order. */
  float[] logProbabilities(float[] samples) {
    try (var _ = Scope.open()) {
      NDArray steps = features.apply(NDArray.of(samples));
      return run(steps, batch -> network.forward(batch, NDArray.of(new long[] {steps.size(0)})));
    }
  }

  /** Calls the network on steps (steps, size) as a batch of one. The caller has a scope open. */
  float[] run(NDArray steps, UnaryOperator<NDArray> forward) {
    long frames = network.frameCount(steps.size(0));
    if (frames <= 0) {
      return new float[0];
    }
    try (var _ = Autograd.pause();
        var _ = Autograd.training(false)) {
      NDArray logits = BatchLogits.run(network, steps.unsqueeze(1), frames, forward);
      return transcriber.logProbabilities(logits.squeeze(1));
    }
  }
}
