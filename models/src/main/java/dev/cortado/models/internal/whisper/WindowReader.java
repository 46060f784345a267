package dev.cortado.models.internal.whisper;

import static dev.cortado.models.internal.whisper.WhisperFeatures.RATE;
import static dev.cortado.models.internal.whisper.WhisperFeatures.STEP;

import dev.cortado.models.internal.speech.Activity;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Gets all the text of a window out of Whisper, which may loop, run out of tokens, or skip a
 * sentence. Each of those is mended by hearing a part of the window again.
 */
final class WindowReader {
  /** A window is halved until this many of its parts fit in it, which bounds the passes. */
  static final int MOST_PARTS = 6;

  /** The samples with no word, in which speech counts as skipped. */
  private static final int SKIP = 3 * RATE / 2;

  private static final int ROUGH_SKIP = 5 * RATE;
  private static final int MOST_SEARCHES_FOR_SKIPS = 2;

  // In frames of 20 ms.
  private static final int HALF_PAUSE = 6;
  private static final int HALF_OVERLAP = 75;
  private static final int WORD_EDGE = 20;

  /** The samples that two parts of a window both hear, which are none in a pause. */
  private record Joint(int from, int to) {
    Passage join(Passage first, Passage second) {
      return from == to ? Passage.concat(List.of(first, second)) : first.stitch(second, from, to);
    }
  }

  private final Listener listener;
  private int language;

  /** The language of the latest window in which one was clear, or {@link Prompt#DETECT}. */
  private int expected;

  WindowReader(Listener listener, int language) {
    this.listener = listener;
    this.language = language;
    expected = language;
  }

  /** Returns a reader that goes on from here without changing this one. */
  WindowReader copy() {
    WindowReader copy = new WindowReader(listener, language);
    copy.expected = expected;
    return copy;
  }

  /** Returns the first clear language's token, which is negative until a word has been heard. */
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
    return noted(listener.place(samples, expected, words)).passage();
  }

  private Passage read(float[] samples, int searches) {
    Listener.Heard heard = noted(listener.hear(samples, expected));
    if (heard.cutShort() && samples.length > listener.window() / MOST_PARTS) {
      return readHalves(samples, searches);
    }
    boolean complete = searches == 0 || heard.passage().words().isEmpty();
    return complete ? heard.passage() : withSkippedSpeech(heard.passage(), samples, searches - 1);
  }

  /** A short or noisy window may seem to be in another language, so only a clear one counts. */
  private Listener.Heard noted(Listener.Heard heard) {
    if (!heard.passage().words().isEmpty()) {
      language = expected == Prompt.DETECT ? heard.language() : language;
      expected = heard.sure() ? heard.language() : expected;
    }
    return heard;
  }

  private Passage readHalves(float[] samples, int searches) {
    Loudness loudness = new Loudness(samples);
    int frames = loudness.frames();
    int middle = loudness.quietest(3 * frames / 8, 5 * frames / 8, HALF_PAUSE);
    int reach =
        loudness.isPause(middle, HALF_PAUSE, HALF_OVERLAP) ? 0 : Math.min(HALF_OVERLAP, frames / 8);
    Joint joint = new Joint((middle - reach) * STEP, (middle + reach) * STEP);
    Passage first = read(samples, 0, joint.to, searches);
    return joint.join(first, read(samples, joint.from, samples.length, searches));
  }

  private Passage withSkippedSpeech(Passage passage, float[] samples, int searches) {
    List<HeardWord> words = passage.words();
    Loudness loudness = new Loudness(samples);
    List<Integer> skips =
        IntStream.rangeClosed(0, words.size())
            .filter(i -> isSkip(samples, endBefore(words, i), startOf(words, i, samples)))
            .boxed()
            .toList();
    Passage whole = passage.slice(0, skips.isEmpty() ? words.size() : skips.getFirst());
    for (int k = 0; k < skips.size(); k++) {
      int i = skips.get(k);
      int end = endBefore(words, i);
      int start = startOf(words, i, samples);
      Joint first = i == 0 ? new Joint(0, 0) : jointNear(end, -1, words.get(i - 1), loudness);
      Joint last =
          i == words.size() ? new Joint(start, start) : jointNear(start, 1, words.get(i), loudness);
      if (first.from == 0 && last.to >= samples.length) {
        return passage; // The same sound would give the same text.
      }
      Passage skipped = read(samples, first.from, last.to, searches);
      Passage after = passage.slice(i, k + 1 < skips.size() ? skips.get(k + 1) : words.size());
      whole = last.join(first.join(whole, skipped), after);
    }
    return whole;
  }

  private static int endBefore(List<HeardWord> words, int index) {
    return index == 0 ? 0 : (int) words.get(index - 1).end();
  }

  private static int startOf(List<HeardWord> words, int index, float[] samples) {
    return index == words.size() ? samples.length : (int) words.get(index).start();
  }

  private boolean isSkip(float[] samples, int from, int to) {
    return to - from >= (listener.isPrecise() ? SKIP : ROUGH_SKIP)
        && Activity.hasSpeech(
            Arrays.copyOfRange(samples, from + WORD_EDGE * STEP, to - WORD_EDGE * STEP), RATE);
  }

  /**
   * Returns a pause near the edge of a word, or else an overlap that takes in the word.
   *
   * @param side -1 if the word lies before the edge, and 1 if after it
   */
  private static Joint jointNear(int edge, int side, HeardWord word, Loudness loudness) {
    int frame = edge / STEP;
    int inner = frame + side * (int) Math.min(WORD_EDGE, (word.end() - word.start()) / STEP / 2);
    int outer = frame - side * WORD_EDGE;
    int pause = loudness.quietest(Math.min(inner, outer), Math.max(inner, outer), HALF_PAUSE);
    if (loudness.isPause(pause, HALF_PAUSE, HALF_OVERLAP)) {
      return new Joint(pause * STEP, pause * STEP);
    }
    int other = Math.max(0, edge + side * HALF_OVERLAP * STEP);
    return new Joint(Math.min(edge, other), Math.max(edge, other));
  }

  private Passage read(float[] samples, int from, int to, int searches) {
    float[] part = Arrays.copyOfRange(samples, from, Math.min(to, samples.length));
    return Activity.hasSpeech(part, RATE) ? read(part, searches).startingAt(from) : Passage.EMPTY;
  }
}
