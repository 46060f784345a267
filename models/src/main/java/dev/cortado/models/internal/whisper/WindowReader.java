package dev.cortado.models.internal.whisper;

import static dev.cortado.models.internal.whisper.WhisperFeatures.RATE;
import static dev.cortado.models.internal.whisper.WhisperFeatures.STEP;

import dev.cortado.models.internal.speech.Activity;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Gets all the text of a window out of Whisper, which may loop, run out of tokens, or skip a
 * sentence. Each of those is mended by hearing a part of the window again.
 */
final class WindowReader {
  /** A window is halved until this many of its parts fit in it, which bounds the passes. */
  static final int MOST_PARTS = 6;

  /** The samples with no word, in which speech counts as skipped. */
  private static final int SKIP = 3 * RATE / 2;

  private static final int MOST_SEARCHES_FOR_SKIPS = 2;

  // In frames of 20 ms.
  private static final int HALF_PAUSE = 6;
  private static final int HALF_OVERLAP = 75;
  private static final int WORD_EDGE = 20;

  private final Listener listener;
  private int language;
  private boolean sure;

  WindowReader(Listener listener, int language) {
    this.listener = listener;
    this.language = language;
    sure = language != Prompt.DETECT;
  }

  /** Returns a reader that goes on from here without changing this one. */
  WindowReader copy() {
    WindowReader copy = new WindowReader(listener, language);
    copy.sure = sure;
    return copy;
  }

  /** Returns the language's token, which is negative if no word has been heard to detect it in. */
  int language() {
    return language;
  }

  /** Reads a recording of one window, whose text stays Whisper's own unless it is cut short. */
  Passage readAlone(float[] samples) {
    return read(samples, 0);
  }

  Passage read(float[] samples) {
    return read(samples, MOST_SEARCHES_FOR_SKIPS);
  }

  /** Places known words. */
  Passage place(float[] samples, List<HeardWord> words) {
    return noted(listener.place(samples, sure ? language : Prompt.DETECT, words)).passage();
  }

  private Passage read(float[] samples, int searches) {
    Listener.Heard heard = noted(listener.hear(samples, sure ? language : Prompt.DETECT));
    if (heard.cutShort() && samples.length > listener.window() / MOST_PARTS) {
      return readHalves(samples, searches);
    }
    boolean complete = searches == 0 || heard.passage().words().isEmpty();
    return complete ? heard.passage() : withSkippedSpeech(heard.passage(), samples, searches - 1);
  }

  /** A short or noisy window may seem to be in another language, so the first clear one decides. */
  private Listener.Heard noted(Listener.Heard heard) {
    if (!sure && !heard.passage().words().isEmpty()) {
      language = heard.language();
      sure = heard.sure();
    }
    return heard;
  }

  private Passage readHalves(float[] samples, int searches) {
    Loudness loudness = new Loudness(samples);
    int frames = loudness.frames();
    int middle = loudness.quietest(3 * frames / 8, 5 * frames / 8, HALF_PAUSE);
    int reach =
        loudness.isPause(middle, HALF_PAUSE, HALF_OVERLAP) ? 0 : Math.min(HALF_OVERLAP, frames / 8);
    int from = (middle - reach) * STEP;
    int to = (middle + reach) * STEP;
    Passage first = read(samples, 0, to, searches);
    Passage second = read(samples, from, samples.length, searches);
    return reach == 0 ? Passage.concat(List.of(first, second)) : first.stitch(second, from, to);
  }

  private Passage withSkippedSpeech(Passage passage, float[] samples, int searches) {
    List<HeardWord> words = passage.words();
    Loudness loudness = new Loudness(samples);
    List<Passage> parts = new ArrayList<>();
    int taken = 0;
    for (int i = 0; i <= words.size(); i++) {
      int from = i == 0 ? 0 : (int) words.get(i - 1).end();
      int to = i == words.size() ? samples.length : (int) words.get(i).start();
      if (to - from >= SKIP
          && Activity.hasSpeech(
              Arrays.copyOfRange(samples, from + WORD_EDGE * STEP, to - WORD_EDGE * STEP), RATE)) {
        parts.add(passage.slice(taken, i));
        taken = i;
        parts.add(
            read(
                samples,
                i == 0 ? from : pauseNear(from, loudness),
                i == words.size() ? to : pauseNear(to, loudness),
                searches));
      }
    }
    parts.add(passage.from(taken));
    return Passage.concat(parts);
  }

  private static int pauseNear(int sample, Loudness loudness) {
    return STEP
        * loudness.quietest(sample / STEP - WORD_EDGE, sample / STEP + WORD_EDGE, HALF_PAUSE);
  }

  private Passage read(float[] samples, int from, int to, int searches) {
    float[] part = Arrays.copyOfRange(samples, from, to);
    return Activity.hasSpeech(part, RATE) ? read(part, searches).startingAt(from) : Passage.EMPTY;
  }
}
