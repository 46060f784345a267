package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Audio;
import dev.cortado.io.AudioReader;
import dev.cortado.io.internal.audio.StreamingResampler;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.ModelFiles;
import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.pretrained.ModelLoader;
import dev.cortado.models.internal.speech.Downmix;
import dev.cortado.nn.Layer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * Turns speech into text, with wav2vec2, HuBERT, Whisper, or a {@link CtcNetwork} trained here. A
 * recording may have any rate, channels and length, and silence gives no text. It is safe for many
 * threads, while none trains its network. The {@code with} methods return copies that share the
 * weights.
 *
 * {@snippet :
 * SpeechRecognizer recognizer = SpeechRecognizer.load(ModelFiles.fetch("facebook/wav2vec2-base-960h"));
 * String text = recognizer.transcribe(Path.of("talk.flac")).text();
 * }
 */
public final class SpeechRecognizer implements Recognizer {
  private static final String NAME = "SpeechRecognizer";

  /** The samples that are mixed, checked and resampled at a time. */
  private static final int CHUNK = 1 << 16;

  /** Full scale is 1, but 32-bit integers that were cast to floats work too. */
  private static final float LOUDEST = 1e10f;

  private final SpeechEngine engine;

  SpeechRecognizer(SpeechEngine engine) {
    this.engine = engine;
  }

  /** Loads a pretrained model, or one that Cortado saved, in float32 on the CPU. */
  public static SpeechRecognizer load(ModelFiles files) {
    return load(files, Device.cpu(), DType.FLOAT32);
  }

  /** Loads a model onto a device, in a float type. */
  public static SpeechRecognizer load(ModelFiles files, Device device, DType dtype) {
    check(NAME + ".load", files, device, dtype);
    if (SavedRecognizer.isIn(files) || files.find("config.json").isEmpty()) {
      return SavedRecognizer.load(
          files,
          SavedRecognizer.SPEECH,
          saved -> of(saved, saved.network(saved.speechFeatures().size(), device, dtype)));
    }
    return new SpeechRecognizer(ModelLoader.whole(files, () -> open(files, device, dtype)));
  }

  /**
   * Loads a recognizer that was saved with a network of your own.
   *
   * @param network makes the network for a number of classes, such as {@code MyNetwork::new}
   */
  public static SpeechRecognizer load(ModelFiles files, IntFunction<? extends CtcNetwork> network) {
    Arguments.notNull(NAME + ".load", "files", files);
    Arguments.notNull(NAME + ".load", "network", network);
    return SavedRecognizer.load(
        files, SavedRecognizer.SPEECH, saved -> of(saved, saved.network(network)));
  }

  /**
   * Loads the encoder of wav2vec2 or HuBERT in float32 on the CPU, with a random head to train on
   * an alphabet. The model may be one that was only pretrained, such as XLS-R.
   */
  public static SpeechRecognizer withNewHead(ModelFiles files, Alphabet alphabet) {
    return withNewHead(files, alphabet, Device.cpu(), DType.FLOAT32);
  }

  /** Like {@link #withNewHead(ModelFiles, Alphabet)}, on a device and in a float type. */
  public static SpeechRecognizer withNewHead(
      ModelFiles files, Alphabet alphabet, Device device, DType dtype) {
    check(NAME + ".withNewHead", files, device, dtype);
    Arguments.notNull(NAME + ".withNewHead", "alphabet", alphabet);
    return new SpeechRecognizer(
        ModelLoader.whole(
            files,
            () ->
                Wav2Vec2Format.withNewHead(
                    files, ModelLoader.config(files), alphabet, device, dtype)));
  }

  private static void check(String owner, ModelFiles files, Device device, DType dtype) {
    Arguments.notNull(owner, "files", files);
    Arguments.notNull(owner, "device", device);
    Arguments.notNull(owner, "dtype", dtype);
    Arguments.require(dtype.isFloat(), owner, "dtype", dtype, "a float type");
  }

  /**
   * Loads a standard network's {@code model.safetensors}, or a checkpoint that was written with
   * {@link #metadata()}, in float32. A checkpoint decodes greedily.
   */
  public static SpeechRecognizer loadFile(Path file, Device device) {
    Arguments.notNull(NAME + ".loadFile", "file", file);
    Arguments.notNull(NAME + ".loadFile", "device", device);
    return SavedRecognizer.load(
        file,
        SavedRecognizer.SPEECH,
        saved -> of(saved, saved.network(saved.speechFeatures().size(), device, DType.FLOAT32)));
  }

  private static SpeechEngine open(ModelFiles files, Device device, DType dtype) {
    Config config = ModelLoader.config(files);
    return switch (config.string("model_type", "")) {
      case "wav2vec2", "hubert" -> Wav2Vec2Format.load(files, config, device, dtype);
      case "whisper" -> WhisperEngine.load(files, config, device, dtype);
      default -> throw config.unsupported("model_type", List.of("wav2vec2", "hubert", "whisper"));
    };
  }

  static SpeechRecognizer of(SavedRecognizer saved, CtcNetwork network) {
    return new SpeechRecognizer(
        CtcEngine.of(
            NAME + ".load", network, saved.alphabet(), saved.speechFeatures(), saved.decoding()));
  }

  /**
   * Returns a recognizer that decodes greedily. It shares the network, and so sees its training.
   */
  public static SpeechRecognizer of(
      CtcNetwork network, Alphabet alphabet, SpeechFeatures features) {
    String owner = NAME + ".of";
    Arguments.notNull(owner, "network", network);
    Arguments.notNull(owner, "alphabet", alphabet);
    Arguments.notNull(owner, "features", features);
    return new SpeechRecognizer(
        CtcEngine.of(owner, network, alphabet, features, Decoding.greedy()));
  }

  /** Returns a copy that decodes in another way. */
  @Override
  public SpeechRecognizer withDecoding(Decoding decoding) {
    Arguments.notNull(NAME + ".withDecoding", "decoding", decoding);
    return new SpeechRecognizer(engine.withDecoding(decoding));
  }

  /**
   * Returns a copy of a CTC recognizer with further classes, to fine-tune on new characters. Until
   * it is trained, it gives the same text.
   *
   * @param extended this recognizer's alphabet, {@linkplain Alphabet#extendedBy extended}
   */
  @Override
  public SpeechRecognizer withAlphabet(Alphabet extended) {
    String owner = NAME + ".withAlphabet";
    CtcEngine ctc = ctc("withAlphabet");
    ClassGrowth.checkExtends(owner, ctc.alphabet(), extended);
    return extended.equals(ctc.alphabet())
        ? this
        : new SpeechRecognizer(ctc.format().withAlphabet(ctc, extended));
  }

  /** Returns a copy of a Whisper model that takes the speech to be in a language, such as "de". */
  public SpeechRecognizer withLanguage(String language) {
    Arguments.notNull(NAME + ".withLanguage", "language", language);
    return new SpeechRecognizer(engine.withLanguage(language));
  }

  /** Returns a copy of a Whisper model that translates into English, or does not. */
  public SpeechRecognizer withTranslation(boolean translate) {
    return new SpeechRecognizer(engine.withTranslation(translate));
  }

  /** Transcribes a recording. */
  public Transcript transcribe(Audio audio) {
    return transcribe(audio, List.of());
  }

  /** Transcribes a recording, and favors some words and phrases besides those of the decoding. */
  public Transcript transcribe(Audio audio, Collection<String> hotwords) {
    Arguments.notNull(NAME + ".transcribe", "audio", audio);
    return stream(hotwords).push(audio).finish();
  }

  /** Transcribes an audio file, in memory that does not grow with its length. */
  public Transcript transcribe(Path file) {
    return transcribe(file, List.of());
  }

  /** Like {@link #transcribe(Path)}, with hotwords. */
  public Transcript transcribe(Path file, Collection<String> hotwords) {
    Arguments.notNull(NAME + ".transcribe", "file", file);
    return read(file, stream(hotwords));
  }

  /** Transcribes the rest of a reader, and leaves it open. Times count from where it was. */
  public Transcript transcribe(AudioReader reader) {
    return transcribe(reader, List.of());
  }

  /** Like {@link #transcribe(AudioReader)}, with hotwords. */
  public Transcript transcribe(AudioReader reader, Collection<String> hotwords) {
    Arguments.notNull(NAME + ".transcribe", "reader", reader);
    return read(reader, stream(hotwords));
  }

  @Override
  public Transcript recognize(Sample sample) {
    Arguments.notNull(NAME + ".recognize", "sample", sample);
    return sample.named(
        () -> sample.file().map(this::transcribe).orElseGet(() -> transcribe(sample.audio())));
  }

  /**
   * Finds the times of a recording's known text. The words keep their case and punctuation. One
   * that the model cannot spell, such as "1984", gets the time between its neighbors.
   */
  public Transcript align(Audio audio, String text) {
    Arguments.notNull(NAME + ".align", "audio", audio);
    return aligning(text).push(audio).finish();
  }

  /** Like {@link #align(Audio, String)}, for a file, whose sound is never held whole. */
  public Transcript align(Path file, String text) {
    Arguments.notNull(NAME + ".align", "file", file);
    return read(file, aligning(text));
  }

  /** Starts to transcribe sound that arrives in chunks. */
  public Stream stream() {
    return stream(List.of());
  }

  /** Like {@link #stream()}, with hotwords. */
  public Stream stream(Collection<String> hotwords) {
    List<String> phrases = List.copyOf(Arguments.noNulls(NAME, "hotwords", hotwords));
    return new Stream(engine.transcribe(phrases), engine.sampleRate());
  }

  /**
   * Tells whether a {@link Stream} hears each word as it comes. If not, it works through the speech
   * piece by piece, and each {@link Stream#partial} runs the network on the unfinished piece.
   */
  public boolean isStreaming() {
    return engine.isStreaming();
  }

  /** Tells whether the network is a {@link CtcNetwork}, with an alphabet, features and decoding. */
  public boolean isCtc() {
    return engine instanceof CtcEngine;
  }

  /** Returns the rate in Hz that sound is resampled to. */
  public int sampleRate() {
    return engine.sampleRate();
  }

  /** Returns the network, which shares this recognizer's weights. */
  @Override
  public Layer network() {
    return engine.network();
  }

  /** Returns the classes of a CTC recognizer. */
  @Override
  public Alphabet alphabet() {
    return ctc("alphabet").alphabet();
  }

  /** Returns what the network of a CTC recognizer hears. */
  public SpeechFeatures features() {
    return ctc("features").features();
  }

  /** Returns how it decodes. */
  @Override
  public Decoding decoding() {
    return engine.decoding();
  }

  @Override
  public Map<String, String> metadata() {
    return ctc("metadata").metadata();
  }

  /**
   * Writes the current weights and the decoding to a folder that {@link #load} reads. A pretrained
   * model keeps its format, so {@code transformers} loads it too.
   */
  @Override
  public void save(Path folder) {
    engine.save(Arguments.notNull(NAME + ".save", "folder", folder));
  }

  CtcEngine ctc(String call) {
    if (engine instanceof CtcEngine ctc) {
      return ctc;
    }
    throw new CortadoException(
        "%s.%s is for CTC models, such as wav2vec2, and Whisper is not one".formatted(NAME, call));
  }

  private Stream aligning(String text) {
    return new Stream(
        engine.align(Arguments.notNull(NAME + ".align", "text", text)), engine.sampleRate());
  }

  private static Transcript read(Path file, Stream stream) {
    try (AudioReader reader = AudioReader.open(file)) {
      return read(reader, stream);
    }
  }

  private static Transcript read(AudioReader reader, Stream stream) {
    stream.source = reader.toString();
    while (true) {
      try (var _ = Scope.open()) {
        Audio chunk = reader.read(Math.ceilDiv(CHUNK, reader.channels()));
        if (chunk.frames() == 0) {
          return stream.finish();
        }
        stream.push(chunk);
      }
    }
  }

  /**
   * One recording that arrives in chunks of any size. Its final transcript is that of {@link
   * SpeechRecognizer#transcribe(Audio)} on the whole. It is for one thread at a time, and needs no
   * closing.
   */
  public static final class Stream {
    private static final String OWNER = NAME + ".Stream";

    private final SpeechEngine.Session session;
    private final int modelRate;
    private String source = "the recording";
    private @Nullable StreamingResampler resampler;
    private Downmix downmix = new Downmix(1);
    private int rate;
    private long pushed;
    private @Nullable Transcript finished;

    /** Set during each step that changes the session, so that it stays set if one throws. */
    private boolean broken;

    private Stream(SpeechEngine.Session session, int modelRate) {
      this.session = session;
      this.modelRate = modelRate;
    }

    /**
     * Takes the next chunk, and returns this stream. Channels are averaged, once any that mirrors
     * the first is inverted.
     */
    public Stream push(Audio chunk) {
      Arguments.notNull(OWNER + ".push", "chunk", chunk);
      int channels = (int) chunk.samples().size(1);
      if (downmix.channels() != channels) {
        downmix = new Downmix(channels);
      }
      for (long at = 0; at < chunk.frames(); at += CHUNK) {
        try (var _ = Scope.open()) {
          long end = Math.min(chunk.frames(), at + CHUNK);
          push(downmix.mix(chunk.samples().slice(0, at, end).toFloatArray()), chunk.sampleRate());
        }
      }
      return this;
    }

    /**
     * Takes the next mono samples, whose full scale is 1, and returns this stream. Every chunk has
     * the same rate, in Hz. The array may be reused.
     */
    public Stream push(float[] samples, int sampleRate) {
      String owner = OWNER + ".push";
      Arguments.notNull(owner, "samples", samples);
      Arguments.atLeast(owner, "sampleRate", sampleRate, 1);
      checkUsable();
      if (finished != null) {
        throw new CortadoException(owner + ": the stream has finished; start a new one");
      }
      if (resampler == null) {
        resampler = new StreamingResampler(sampleRate, modelRate);
        rate = sampleRate;
      }
      Arguments.require(
          sampleRate == rate, owner, "the rate", sampleRate, rate + ", as in the first chunk");
      checkValues(samples);
      broken = true;
      // No more than a chunk at the model's rate either.
      int size = Math.clamp((long) CHUNK * rate / modelRate, 1, CHUNK);
      for (int at = 0, end; at < samples.length; at = end) {
        end = at + Math.min(size, samples.length - at);
        session.push(resampler.push(Arrays.copyOfRange(samples, at, end)));
      }
      pushed += samples.length;
      broken = false;
      return this;
    }

    /** Returns the transcript so far. Its last words may still change. */
    public Transcript partial() {
      checkUsable();
      return finished == null ? session.partial() : finished;
    }

    /**
     * Returns the words that can no longer change, and leaves them out of all later transcripts. A
     * stream that never ends calls this now and then, so that it does not hold all its words.
     */
    public Transcript takeFinal() {
      checkUsable();
      return finished == null ? session.takeFinal() : Transcript.EMPTY;
    }

    /** Ends the recording, and returns its transcript. */
    public Transcript finish() {
      checkUsable();
      if (finished == null) {
        broken = true;
        if (resampler != null) {
          session.push(resampler.finish());
        }
        finished = session.finish();
        broken = false;
      }
      return finished;
    }

    private void checkUsable() {
      if (broken) {
        throw new CortadoException(
            OWNER + ": an earlier call failed, and some sound was lost; start a new stream");
      }
    }

    private void checkValues(float[] samples) {
      for (int i = 0; i < samples.length; i++) {
        if (!(Math.abs(samples[i]) <= LOUDEST)) {
          throw new CortadoException(
              FileErrors.printable(
                  String.format(
                      Locale.ROOT,
                      "%s has the sample %s at %.3f s; expected finite samples with full scale at 1",
                      source,
                      samples[i],
                      (double) (pushed + i) / rate)));
        }
      }
    }
  }
}
