package dev.cortado.io;

import dev.cortado.CortadoException;
import dev.cortado.DType;
import dev.cortado.Device;
import dev.cortado.NDArray;
import dev.cortado.Padding;
import dev.cortado.Scope;
import dev.cortado.Shape;
import dev.cortado.internal.array.Scopes;
import dev.cortado.internal.array.Tracer;
import dev.cortado.internal.array.Transfers;
import dev.cortado.internal.check.Arguments;
import dev.cortado.io.internal.audio.Framer;
import dev.cortado.io.internal.audio.MelFilters;
import dev.cortado.io.internal.audio.MirroredEnds;
import dev.cortado.io.internal.audio.PowerSpectrum;
import dev.cortado.io.internal.file.JavaHeap;
import dev.cortado.ops.Signals;
import java.lang.foreign.MemorySegment;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Log-mel features, the usual input of a speech recognizer. It is immutable, so threads can share
 * one.
 *
 * <p>By default, each frame is weighted by a periodic Hann window and padded with zeros to a power
 * of two. Its power spectrum goes through triangular filters on the HTK mel scale, and a band's
 * value is {@code ln(energy + 1e-8)}. Frames are not centered: frame i starts at sample i * hop.
 */
public final class LogMel {
  /** About the quantization noise of 16-bit audio, so that digital silence is not an outlier. */
  private static final double FLOOR = 1e-8;

  private static final double DECIBELS_PER_LOG = 10 / StrictMath.log(10);
  private static final int MAX_SAMPLES = 1 << 20;
  private static final int MAX_PADDING_FACTOR = 8;

  /** With factors up to this, every FFT size is also one that {@link Signals#stft} takes. */
  private static final int MAX_PRIME = 13;

  private static final int MAX_FREE_SIZE = 4096;

  /** Long recordings are processed in blocks of about this many values, to bound heap use. */
  private static final int BLOCK = 1 << 18;

  /** Heap for the window, the filters and one stream's buffers, per FFT point. */
  private static final int HEAP_BYTES_PER_POINT = 72;

  private final int sampleRate;
  private final int bands;
  private final int hop;
  private final double[] window;
  private final int fftSize;
  private final MelFilters filters;
  private final boolean centered;
  private final double decibelFloor;
  private final double rangeDecibels;
  private final boolean isWhisper;

  private LogMel(Builder options) {
    sampleRate = options.sampleRate;
    bands = options.bands;
    hop = samples("hop", options.hopMillis, 1);
    int length = samples("window", options.windowMillis, 4);
    centered = options.centered;
    decibelFloor = options.decibelFloor;
    rangeDecibels = options.rangeDecibels;
    isWhisper = options.isWhisper;
    int size = options.fftSize > 0 ? options.fftSize : Integer.highestOneBit(length - 1) * 2;
    if (size < length) {
      throw new CortadoException(
          "LogMel: an FFT size of %d is less than the window of %d samples; expected that many or more"
              .formatted(size, length));
    }
    requireHeap(size);
    window = new double[length];
    for (int i = 0; i < window.length; i++) {
      window[i] = 0.5 - 0.5 * StrictMath.cos(2 * Math.PI * i / window.length);
    }
    // The lowest bands are narrow, so enlarge the FFT until each covers at least one bin.
    MelFilters candidate = options.filters(size);
    while (candidate.hasEmptyBand()) {
      if (options.fftSize > 0) {
        throw new CortadoException(
            "LogMel: %d bands from %s to %s Hz are too narrow for an FFT size of %d; expected fewer bands or a larger size"
                .formatted(bands, options.lowHertz, options.highHertz, size));
      }
      size *= 2;
      if (size > MAX_PADDING_FACTOR * window.length) {
        throw new CortadoException(
            "LogMel: %d bands from %s to %s Hz are too narrow for a window of %s ms; expected fewer bands or a longer window"
                .formatted(bands, options.lowHertz, options.highHertz, options.windowMillis));
      }
      requireHeap(size);
      candidate = options.filters(size);
    }
    fftSize = size;
    filters = candidate;
  }

  /** Returns a builder. The defaults are 40 full-range bands, a 25 ms window and a 10 ms hop. */
  public static Builder builder(int sampleRate) {
    return new Builder(sampleRate);
  }

  /**
   * Returns Whisper's features of audio at 16 kHz, with 80 bands, or 128 from large-v3 on: an FFT
   * size of 400, centered frames, Slaney's scale and normalization, and decibels from 1e-10 over a
   * range of 80. The last frame is left out, and a value is {@code decibels / 40 + 1}. Whisper
   * itself takes 30 seconds, so pad shorter audio with zeros to 480,000 samples.
   */
  public static LogMel whisper(long bands) {
    Builder builder = builder(16_000).bands(bands).fftSize(400).centered(true);
    builder.isWhisper = true;
    return builder.slaneyScale(true).slaneyNormalization(true).decibels(1e-10, 80).build();
  }

  /**
   * Returns the features of a float array of shape (samples) as float32, (frames, bands), on its
   * device. It is differentiable, and can be compiled and exported. Unless they are centered, there
   * are 1 + (samples - window) / hop frames. Sound too short for a frame is padded with zeros, and
   * an empty array gives no frame.
   */
  public NDArray apply(NDArray mono) {
    requireMono(mono);
    // Java's FFT needs less time and memory than the operators, but no tape or tracer can see it.
    boolean onHost =
        mono.device().equals(Device.cpu()) && !mono.requiresGrad() && Tracer.current() == null;
    return Scopes.keeping(
        () -> {
          if (mono.size() == 0) {
            return mono.to(DType.FLOAT32).reshape(0, bands);
          }
          NDArray features = onHost ? new Stream().whole(mono) : withOperators(mono);
          if (isWhisper) {
            features = features.slice(0, 0, -1);
          }
          if (rangeDecibels < Double.POSITIVE_INFINITY) {
            features = features.maximum(features.max().sub(rangeDecibels));
          }
          return isWhisper ? features.div(40).add(1) : features;
        });
  }

  /**
   * Returns a new stream, for audio that arrives in chunks.
   *
   * @throws CortadoException if the range of decibels is limited, which takes the whole sound
   */
  public Stream stream() {
    if (rangeDecibels < Double.POSITIVE_INFINITY) {
      throw new CortadoException(
          "LogMel: a range of %s decibels is measured from the whole sound's peak, so it cannot stream; expected apply(), or decibels(floor) without a range"
              .formatted(rangeDecibels));
    }
    return new Stream();
  }

  /** Works in float64 as the stream does, since float32's noise would show in the quiet bands. */
  private NDArray withOperators(NDArray mono) {
    NDArray padded = padded(mono.to(DType.FLOAT64));
    NDArray weights = upload(window, Shape.of(window.length), mono.device());
    int bins = fftSize / 2 + 1;
    JavaHeap.require(8L * bins * bands, "LogMel: %d bands of %d bins".formatted(bands, bins));
    NDArray matrix = upload(filters.matrix(bins), Shape.of(bins, bands), mono.device());
    if (Tracer.current() != null) {
      return ofFrames(padded, weights, matrix);
    }
    List<NDArray> blocks = new ArrayList<>();
    long step = (long) hop * Math.ceilDiv(16 * BLOCK, fftSize);
    for (long first = 0; first + fftSize <= padded.size(); first += step) {
      NDArray block = padded.slice(0, first, first + step - hop + fftSize);
      blocks.add(Scopes.keeping(() -> ofFrames(block, weights, matrix)));
    }
    return NDArray.concat(blocks, 0);
  }

  /** Pads a sound so that frames of the FFT's size have the window in their middle. */
  private NDArray padded(NDArray mono) {
    long shortest = centered ? fftSize / 2 + 1 : window.length;
    // A slice past the end is empty, so an exported model needs no branch on the length.
    NDArray zeros = NDArray.zeros(Shape.of(shortest), mono.dtype(), mono.device());
    NDArray sound = NDArray.concat(List.of(mono, zeros.slice(0, mono.size(0), shortest)), 0);
    int missing = fftSize - window.length;
    return centered
        ? sound.pad(Padding.of(0, fftSize / 2, fftSize / 2).reflect())
        : sound.pad(0, missing / 2, missing - missing / 2);
  }

  private NDArray ofFrames(NDArray padded, NDArray weights, NDArray matrix) {
    NDArray spectrum = Signals.stft(padded, weights, fftSize, hop, false).transpose(0, 1);
    NDArray power = spectrum.select(-1, 0).square().add(spectrum.select(-1, 1).square());
    NDArray energy = power.matmul(matrix);
    NDArray values =
        decibelFloor > 0
            ? energy.maximum(decibelFloor).log().mul(DECIBELS_PER_LOG)
            : energy.add(FLOOR).log();
    return values.to(DType.FLOAT32);
  }

  private static NDArray upload(double[] values, Shape shape, Device device) {
    return Transfers.upload(MemorySegment.ofArray(values), shape, DType.FLOAT64, device);
  }

  private static void requireMono(NDArray mono) {
    Arguments.notNull("LogMel", "mono", mono);
    if (mono.rank() != 1 || !mono.dtype().isFloat()) {
      throw new CortadoException(
          "LogMel: got %s of shape %s; expected floats of shape (samples), as from Audio.mono()"
              .formatted(mono.dtype(), mono.shape()));
    }
  }

  private void requireHeap(int size) {
    JavaHeap.require(
        (long) HEAP_BYTES_PER_POINT * size,
        "LogMel: a transform of %d points at %d Hz".formatted(size, sampleRate));
  }

  private int samples(String what, double millis, int min) {
    long samples = Math.round(millis * sampleRate / 1000);
    if (samples < min || samples > MAX_SAMPLES) {
      throw new CortadoException(
          "LogMel: a %s of %s ms is %d samples at %d Hz; expected %d to %d"
              .formatted(what, millis, samples, sampleRate, min, MAX_SAMPLES));
    }
    return (int) samples;
  }

  /**
   * Computes the features of one recording that arrives in chunks. Whatever the chunk sizes, the
   * results of {@link #push} and then {@link #finish} are together exactly what {@link
   * LogMel#apply} gives on the CPU. They have no gradient.
   *
   * <p>A stream holds one window of samples and no array, so it outlives every {@link Scope}. It is
   * not thread-safe.
   */
  public final class Stream {
    private final Framer framer = new Framer(window.length, hop);
    private final PowerSpectrum spectrum = new PowerSpectrum(fftSize);
    private final double[] weighted = new double[fftSize];
    private final double[] power = new double[fftSize / 2 + 1];
    private final @Nullable MirroredEnds ends;
    private boolean finished;

    private Stream() {
      int missing = fftSize - window.length;
      int half = fftSize / 2;
      ends =
          centered
              ? new MirroredEnds(half - missing / 2, half - (missing + 1) / 2, half + 1)
              : null;
    }

    /**
     * Takes the next samples, a float array of shape (samples) and of any size. Returns the frames
     * that they complete, which may be none, as a new float32 array (frames, bands) on the CPU.
     */
    public NDArray push(NDArray mono) {
      requireMono(mono);
      requireOpen();
      long frames = framer.framesFrom(ends == null ? mono.size() : ends.samplesFrom(mono.size()));
      NDArray features = NDArray.zeros(Shape.of(frames, bands), DType.FLOAT32);
      long samplesInBlock = (long) hop * Math.ceilDiv(BLOCK, Math.max(hop, bands));
      long row = 0;
      for (long first = 0; first < mono.size(); first += samplesInBlock) {
        try (var _ = Scope.open()) {
          long end = Math.min(mono.size(), first + samplesInBlock);
          float[] samples = mono.detach().slice(0, first, end).toFloatArray();
          NDArray block = compute(ends == null ? samples : ends.push(samples));
          features.slice(0, row, row + block.size(0)).assign(block);
          row += block.size(0);
        }
      }
      return features;
    }

    /**
     * Ends the stream, and returns the frames that are left, as {@link #push} does. Those are the
     * centered frames that reach past the end, or the one frame of a sound shorter than a window.
     */
    public NDArray finish() {
      requireOpen();
      finished = true;
      return compute(ends == null ? new float[framer.missingFromFirstFrame()] : ends.finish());
    }

    private NDArray whole(NDArray mono) {
      NDArray first = push(mono);
      NDArray last = finish();
      return last.size() == 0 ? first : NDArray.concat(List.of(first, last), 0);
    }

    private void requireOpen() {
      if (finished) {
        throw new CortadoException(
            "LogMel: this stream is finished; expected a new one from stream() for each sound");
      }
    }

    private NDArray compute(float[] samples) {
      int frames = (int) framer.framesFrom(samples.length);
      FloatBuffer features = FloatBuffer.allocate(frames * bands);
      framer.push(samples, frame -> appendBands(frame, features));
      return NDArray.of(features.array(), frames, bands);
    }

    private void appendBands(float[] frame, FloatBuffer features) {
      for (int i = 0; i < window.length; i++) {
        weighted[i] = window[i] * frame[i];
      }
      spectrum.compute(weighted, power);
      for (int band = 0; band < bands; band++) {
        double energy = filters.energy(band, power);
        // Math.log can differ in its last bit between the interpreter and the JIT compilers.
        double value =
            decibelFloor > 0
                ? DECIBELS_PER_LOG * StrictMath.log(Math.max(energy, decibelFloor))
                : StrictMath.log(energy + FLOOR);
        features.put((float) value);
      }
    }
  }

  /** The settings of a {@link LogMel}. */
  public static final class Builder {
    private static final int MAX_BANDS = 4096;

    private final int sampleRate;
    private int bands = 40;
    private double windowMillis = 25;
    private double hopMillis = 10;
    private double lowHertz;
    private double highHertz;
    private int fftSize;
    private boolean centered;
    private boolean slaneyScale;
    private boolean slaneyNormalization;
    private double decibelFloor;
    private double rangeDecibels = Double.POSITIVE_INFINITY;
    private boolean isWhisper;

    private Builder(int sampleRate) {
      if (sampleRate < 1) {
        throw new CortadoException("LogMel: sample rate " + sampleRate + "; expected 1 or more");
      }
      this.sampleRate = sampleRate;
      highHertz = sampleRate / 2.0;
    }

    /** Sets the number of features in a frame. */
    public Builder bands(long count) {
      if (count < 1 || count > MAX_BANDS) {
        throw new CortadoException("LogMel: " + count + " bands; expected 1 to " + MAX_BANDS);
      }
      bands = (int) count;
      return this;
    }

    /** Sets the length of a frame, which is rounded to whole samples. */
    public Builder windowMillis(double millis) {
      windowMillis = millis;
      return this;
    }

    /** Sets the time from one frame's start to the next, which is rounded to whole samples. */
    public Builder hopMillis(double millis) {
      hopMillis = millis;
      return this;
    }

    /** Sets the frequencies that the bands span, within 0 and half the sample rate. */
    public Builder rangeHertz(double low, double high) {
      if (!(0 <= low && low < high && high <= sampleRate / 2.0)) {
        throw new CortadoException(
            "LogMel: range %s to %s Hz; expected a rising one within 0 and %s"
                .formatted(low, high, sampleRate / 2.0));
      }
      lowHertz = low;
      highHertz = high;
      return this;
    }

    /**
     * Sets the size to which a window is padded with zeros: any up to 4,096, or one up to 2^20 with
     * no prime factor above 13. The default is the smallest power of two that gives every band a
     * bin.
     */
    public Builder fftSize(long size) {
      boolean valid =
          size >= 4
              && size <= MAX_SAMPLES
              && (size <= MAX_FREE_SIZE
                  || Arrays.stream(PowerSpectrum.primeFactors((int) size))
                      .allMatch(p -> p <= MAX_PRIME));
      if (!valid) {
        throw new CortadoException(
            "LogMel: FFT size %d; expected 4 to %d, or up to %d with no prime factor above %d"
                .formatted(size, MAX_FREE_SIZE, MAX_SAMPLES, MAX_PRIME));
      }
      fftSize = (int) size;
      return this;
    }

    /**
     * Sets whether frame i has its center at sample i * hop, as in {@link Signals#stft}. The sound
     * is then mirrored at its ends, and an even FFT size gives 1 + samples / hop frames.
     */
    public Builder centered(boolean centered) {
      this.centered = centered;
      return this;
    }

    /** Sets whether bands are spaced on Slaney's mel scale, as librosa's are, and not on HTK's. */
    public Builder slaneyScale(boolean slaney) {
      slaneyScale = slaney;
      return this;
    }

    /** Sets whether each filter has an area of 1, as librosa's have, and not a height of 1. */
    public Builder slaneyNormalization(boolean slaney) {
      slaneyNormalization = slaney;
      return this;
    }

    /** Makes a band's value {@code 10 * log10(max(energy, floor))}. */
    public Builder decibels(double floor) {
      return decibels(floor, Double.POSITIVE_INFINITY);
    }

    /**
     * Gives {@linkplain #decibels(double) decibels}, and raises those that are more than {@code
     * range} below the sound's highest. Such features cannot stream.
     */
    public Builder decibels(double floor, double range) {
      Arguments.positive("LogMel", "floor", floor);
      Arguments.require(range > 0, "LogMel", "range", range, "more than 0 decibels");
      decibelFloor = floor;
      rangeDecibels = range;
      return this;
    }

    /** Checks the settings together and returns the transform. */
    public LogMel build() {
      return new LogMel(this);
    }

    private MelFilters filters(int size) {
      double[] edges =
          slaneyScale
              ? MelFilters.slaneyEdges(bands, lowHertz, highHertz)
              : MelFilters.htkEdges(bands, lowHertz, highHertz);
      return new MelFilters(edges, (double) sampleRate / size, slaneyNormalization);
    }
  }
}
