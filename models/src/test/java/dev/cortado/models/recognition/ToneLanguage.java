package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** A language whose letters are tones, and a network that reads it without training. */
final class ToneLanguage {
  static final int RATE = 8000;
  static final double LETTER_SECONDS = 0.08;
  static final Alphabet ALPHABET = Alphabet.ofCharacters(" abcd");

  private static final int FRAME = 160;
  private static final int[] HERTZ = {1000, 300, 700, 1500, 2800};

  private ToneLanguage() {}

  static SpeechRecognizer recognizer(boolean streaming) {
    SpeechFeatures features = SpeechFeatures.waveform(RATE);
    return SpeechRecognizer.of(
        new Network(streaming), ALPHABET, streaming ? features.withoutNormalization() : features);
  }

  /** Returns words with no letter twice in a row. */
  static String randomText(Random random, int words) {
    List<String> all = new ArrayList<>();
    for (int i = 0; i < words; i++) {
      StringBuilder word = new StringBuilder();
      for (int left = random.nextInt(3, 7), letter = 0; left > 0; left--) {
        letter = (letter + random.nextInt(1, 4)) % 4;
        word.append((char) ('a' + letter));
      }
      all.add(word.toString());
    }
    return String.join(" ", all);
  }

  /** Speaks without a pause, since a space is a tone too. */
  static float[] speak(String text, int rate, double amplitude) {
    float[] sound = new float[(int) Math.round(text.length() * LETTER_SECONDS * rate)];
    for (int i = 0; i < sound.length; i++) {
      char letter = text.charAt((int) ((long) i * text.length() / sound.length));
      int hertz = HERTZ[" abcd".indexOf(letter)];
      sound[i] = (float) (amplitude * Math.cos(2 * Math.PI * ((long) hertz * i % rate) / rate));
    }
    return sound;
  }

  static float[] speak(String text) {
    return speak(text, RATE, 0.5);
  }

  static float[] noise(double seconds, double deviation, Random random) {
    float[] sound = new float[(int) (seconds * RATE)];
    for (int i = 0; i < sound.length; i++) {
      sound[i] = (float) (deviation * random.nextGaussian());
    }
    return sound;
  }

  static float[] join(float[]... parts) {
    float[] all = new float[Arrays.stream(parts).mapToInt(part -> part.length).sum()];
    int at = 0;
    for (float[] part : parts) {
      System.arraycopy(part, 0, all, at, part.length);
      at += part.length;
    }
    return all;
  }

  /**
   * Gives each frame the amplitude of each tone. Like a real network, it makes up letters from
   * noise that was normalized, and it is wrong at the very end of a long piece.
   */
  static final class Network extends CtcNetwork {
    private static final long LONG_PIECE = 19 * RATE;

    private final boolean streaming;
    private final NDArray basis;

    Network(boolean streaming) {
      super(ALPHABET.classes(), FRAME);
      this.streaming = streaming;
      float[] values = new float[FRAME * HERTZ.length * 2];
      for (int i = 0; i < values.length; i++) {
        int sample = i / (2 * HERTZ.length);
        int hertz = HERTZ[i / 2 % HERTZ.length];
        values[i] = (float) Math.cos(2 * Math.PI * hertz * sample / RATE + i % 2 * Math.PI / 2);
      }
      basis = buffer("basis", NDArray.of(values, FRAME, 2L * HERTZ.length)).data();
    }

    @Override
    public NDArray forward(NDArray features, NDArray lengths) {
      long frames = frameCount(features.size(0));
      NDArray padded = features.pad(0, 0, frames * FRAME - features.size(0));
      NDArray parts = padded.reshape(frames, FRAME).matmul(basis).reshape(frames, 1, -1, 2);
      NDArray logits = parts.square().sum(3).sqrt().sub(12).pad(2, 1, 0);
      if (features.size(0) > LONG_PIECE) {
        logits.slice(0, frames - 20, frames).slice(2, 2, 3).fill(1000);
      }
      return logits;
    }

    @Override
    public boolean isStreaming() {
      return streaming;
    }

    /** Gives what {@link #forward} does, but only if its state was kept alive. */
    @Override
    public NDArray forwardChunk(NDArray features, List<NDArray> state) {
      NDArray one = state.isEmpty() ? NDArray.ones(1) : state.removeFirst().mul(1);
      state.add(one);
      return forward(features, one).mul(one);
    }
  }
}
