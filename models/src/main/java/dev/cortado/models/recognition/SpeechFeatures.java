package dev.cortado.models.recognition;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Scope;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.Audio;
import dev.cortado.io.LogMel;
import dev.cortado.models.internal.speech.Downmix;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a speech network hears: log-mel spectra or the samples themselves, at one sample rate, and
 * how they are standardized. It is immutable, and is saved with the recognizer.
 *
 * <p>By default each feature is standardized over the utterance, to mean 0 and variance 1. Those
 * statistics are not known until the utterance ends, so live audio needs {@link #withStatisticsOf}
 * or {@link #withoutNormalization}.
 */
public final class SpeechFeatures {
  private static final String NAME = "SpeechFeatures";

  /** wav2vec2's constant, which keeps digital silence finite. */
  private static final double WAVEFORM_VARIANCE_FLOOR = 1e-7;

  private record Spectra(int bands, int windowMillis, int hopMillis, LogMel logMel) {}

  /** Each feature's mean and standard deviation. Not arrays, which a scope could release. */
  private static final class Statistics {
    final float[] mean;
    final float[] deviation;

    Statistics(float[] mean, float[] deviation) {
      this.mean = mean;
      this.deviation = deviation;
    }

    NDArray standardize(NDArray raw) {
      return raw.sub(NDArray.of(mean)).div(NDArray.of(deviation));
    }
  }

  private final int sampleRate;

  /** Null for the waveform. */
  private final @Nullable Spectra spectra;

  /** Null for each utterance's own. */
  private final @Nullable Statistics statistics;

  /** Whether an utterance's own statistics leave out its pauses. */
  private final boolean ignoresPauses;

  private SpeechFeatures(
      int sampleRate, @Nullable Spectra spectra, @Nullable Statistics statistics) {
    this(sampleRate, spectra, statistics, false);
  }

  private SpeechFeatures(
      int sampleRate,
      @Nullable Spectra spectra,
      @Nullable Statistics statistics,
      boolean ignoresPauses) {
    this.ignoresPauses = ignoresPauses;
    this.sampleRate = sampleRate;
    this.spectra = spectra;
    this.statistics = statistics;
  }

  /** Returns 40 {@linkplain LogMel log-mel} bands, with a window of 25 ms and a hop of 10 ms. */
  public static SpeechFeatures logMel(int sampleRate) {
    return logMel(sampleRate, 40, 25, 10);
  }

  /** Returns {@linkplain LogMel log-mel} bands with other settings. */
  public static SpeechFeatures logMel(int sampleRate, int bands, int windowMillis, int hopMillis) {
    LogMel logMel =
        LogMel.builder(sampleRate)
            .bands(bands)
            .windowMillis(windowMillis)
            .hopMillis(hopMillis)
            .build();
    return new SpeechFeatures(
        sampleRate, new Spectra(bands, windowMillis, hopMillis, logMel), null);
  }

  /** Returns the samples themselves, as steps of size 1. This is what wav2vec2 hears. */
  public static SpeechFeatures waveform(int sampleRate) {
    Arguments.atLeast(NAME + ".waveform", "sampleRate", sampleRate, 1);
    return new SpeechFeatures(sampleRate, null, null);
  }

  /**
   * Returns these log-mel features, less each band's mean over the steps that are within 30 dB of
   * the utterance's loudest. That takes out the gain and the microphone's color, and unlike the
   * default, the result for speech does not depend on how much silence surrounds it.
   */
  public SpeechFeatures withSpeechMeanRemoved() {
    if (spectra == null) {
      throw new CortadoException(
          NAME + ".withSpeechMeanRemoved: a waveform has no bands; start from logMel(sampleRate)");
    }
    return new SpeechFeatures(sampleRate, spectra, null, true);
  }

  /** Returns these features as they are computed, without standardizing them. */
  public SpeechFeatures withoutNormalization() {
    float[] ones = new float[size()];
    Arrays.fill(ones, 1);
    return withStatistics(new float[size()], ones);
  }

  /**
   * Returns these features, standardized with each one's mean and deviation over some recordings,
   * which are usually the training set.
   */
  public SpeechFeatures withStatisticsOf(Iterable<Audio> recordings) {
    String owner = NAME + ".withStatisticsOf";
    Iterator<Audio> each = Arguments.notNull(owner, "recordings", recordings).iterator();
    try (var _ = Scope.open()) {
      NDArray sum = NDArray.zeros(size()).to(DType.FLOAT64);
      NDArray squares = sum.copy();
      long steps = 0;
      while (each.hasNext()) {
        try (var _ = Scope.open()) {
          Audio audio = Arguments.notNull(owner, "a recording", each.next());
          NDArray values = raw(Downmix.of(audio, sampleRate)).to(DType.FLOAT64);
          sum.addInPlace(values.sum(0));
          squares.addInPlace(values.square().sum(0));
          steps += values.size(0);
        }
      }
      Arguments.atLeast(owner, "the number of steps in the recordings", steps, 1);
      NDArray mean = sum.div(steps);
      NDArray variance = squares.div(steps).sub(mean.square()).abs().add(varianceFloor());
      return withStatistics(mean.toFloatArray(), variance.sqrt().toFloatArray());
    }
  }

  SpeechFeatures withStatistics(float[] mean, float[] deviation) {
    boolean valid = mean.length == size() && deviation.length == size();
    for (int i = 0; valid && i < mean.length; i++) {
      valid = Float.isFinite(mean[i]) && Float.isFinite(deviation[i]) && deviation[i] > 0;
    }
    if (!valid) {
      throw new CortadoException(
          "%s: expected %d finite means, and as many finite deviations above 0"
              .formatted(NAME, size()));
    }
    return new SpeechFeatures(sampleRate, spectra, new Statistics(mean, deviation));
  }

  /** Returns the rate that audio is resampled to. */
  public int sampleRate() {
    return sampleRate;
  }

  /** Returns the number of features in a step: the bands, or 1 for the waveform. */
  public int size() {
    return spectra == null ? 1 : spectra.bands;
  }

  /** Returns the number of samples from the start of one step to the start of the next. */
  public int hop() {
    return spectra == null ? 1 : samples(spectra.hopMillis);
  }

  /** Returns the number of samples that one step covers. */
  public int window() {
    return spectra == null ? 1 : samples(spectra.windowMillis);
  }

  /** Returns the features of a recording at any rate, with its channels averaged. */
  public NDArray apply(Audio audio) {
    Arguments.notNull(NAME, "audio", audio);
    try (Scope scope = Scope.open()) {
      return scope.keep(apply(Downmix.of(audio, sampleRate)));
    }
  }

  /**
   * Returns the features of floats of shape (samples) at {@link #sampleRate}, as a new float32
   * array (steps, size) on the CPU.
   */
  public NDArray apply(NDArray mono) {
    try (Scope scope = Scope.open()) {
      NDArray raw = raw(mono);
      if (ignoresPauses) {
        return scope.keep(Standardizing.overSpeech(raw));
      }
      return scope.keep(
          statistics == null
              ? Standardizing.over(raw, varianceFloor(), 0)
              : statistics.standardize(raw));
    }
  }

  /** Returns whether a step depends on no later sound, so that {@link #stream} works. */
  public boolean canStream() {
    return statistics != null;
  }

  /** Returns a new stream, for audio that arrives in chunks. */
  public Stream stream() {
    if (statistics == null) {
      throw new CortadoException(
          NAME
              + ": these features are standardized over the whole utterance, so they cannot stream; train with withStatisticsOf(recordings)");
    }
    return new Stream(statistics);
  }

  /** Returns the number of steps that so many samples give. */
  long steps(long samples) {
    return samples == 0 ? 0 : 1 + Math.max(0, samples - window()) / hop();
  }

  /** Returns the metadata from which a saved model's features are made again. */
  Map<String, String> settings() {
    Map<String, String> settings = new TreeMap<>();
    settings.put("sample_rate", Integer.toString(sampleRate));
    if (spectra == null) {
      settings.put("features", "waveform");
    } else {
      settings.put("bands", Integer.toString(spectra.bands));
      settings.put("window_ms", Integer.toString(spectra.windowMillis));
      settings.put("hop_ms", Integer.toString(spectra.hopMillis));
    }
    settings.put(
        "normalization",
        statistics != null ? "fixed" : ignoresPauses ? "speech-mean" : "utterance");
    if (statistics != null) {
      settings.put("band_mean", Arrays.toString(statistics.mean));
      settings.put("band_deviation", Arrays.toString(statistics.deviation));
    }
    return settings;
  }

  @Override
  public String toString() {
    return (spectra == null ? "the waveform" : spectra.bands + " log-mel bands")
        + " at "
        + sampleRate
        + " Hz";
  }

  private NDArray raw(NDArray mono) {
    Arguments.notNull(NAME, "mono", mono);
    Arguments.require(
        mono.rank() == 1 && mono.dtype().isFloat(),
        NAME,
        "the sound",
        mono.dtype() + " of shape " + mono.shape(),
        "floats of shape (samples), as from Audio.mono()");
    return spectra == null
        ? mono.detach().to(Device.cpu()).to(DType.FLOAT32).reshape(mono.size(), 1)
        : spectra.logMel.apply(mono);
  }

  private double varianceFloor() {
    return spectra == null ? WAVEFORM_VARIANCE_FLOOR : Standardizing.VARIANCE_FLOOR;
  }

  private int samples(int millis) {
    return (int) Math.round((double) millis * sampleRate / 1000);
  }

  /**
   * Computes the features of one recording that arrives in chunks. Whatever their sizes, the
   * results are together those of {@link SpeechFeatures#apply(NDArray)}. It holds no array, and is
   * not thread-safe.
   */
  public final class Stream {
    private final Statistics fixed;
    private final LogMel.@Nullable Stream frames = spectra == null ? null : spectra.logMel.stream();

    private Stream(Statistics fixed) {
      this.fixed = fixed;
    }

    /** Takes the next samples, and returns the steps that they complete: (steps, size). */
    public NDArray push(NDArray mono) {
      try (Scope scope = Scope.open()) {
        return scope.keep(fixed.standardize(frames == null ? raw(mono) : frames.push(mono)));
      }
    }

    /** Ends the recording, and returns any steps that remain. */
    public NDArray finish() {
      try (Scope scope = Scope.open()) {
        return scope.keep(
            fixed.standardize(frames == null ? NDArray.zeros(0, 1) : frames.finish()));
      }
    }
  }
}
