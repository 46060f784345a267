package dev.cortado.models.internal.whisper;

import static dev.cortado.models.internal.whisper.WhisperFeatures.RATE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;

/** Joints and guards, with a listener that has Whisper's faults and hears tones as words. */
class LongRecordingTest {
  private static final int WINDOW = 16 * RATE;

  /** A word's first sample is its number times this, and its last the negative of that. */
  private static final float MARK = 1e-9f;

  enum Fault {
    NONE,
    TOKEN_LIMIT,
    STOPS_EARLY,
    SKIPS
  }

  /** Tones of 0.2 s in a row, with a pause after some. */
  private static final class Recording {
    final List<Integer> starts = new ArrayList<>();
    float[] samples = new float[80 * RATE];

    Recording(SplittableRandom random, int words, double pauseChance, double longestPause) {
      int at = 0;
      for (int word = 1; word <= words; word++) {
        starts.add(at);
        double step = random.nextDouble(0.1, 1);
        for (int i = 0; i < RATE / 5; i++) {
          double value = 0.2 * Math.sin(step * i) * Math.sin(Math.PI * i * 5 / RATE);
          samples[at + i] = Math.abs(value) < 1e-5 ? 0 : (float) value;
        }
        samples[at + RATE / 50] = word * MARK;
        samples[at + RATE / 5 - RATE / 50] = -word * MARK;
        boolean pause = word % 5 == 0 && random.nextDouble() < 5 * pauseChance && at < 50 * RATE;
        at += RATE / 5 + (pause ? (int) (RATE * random.nextDouble(0.3, longestPause)) : RATE / 20);
      }
      samples = Arrays.copyOf(samples, at);
    }

    List<String> words() {
      return IntStream.rangeClosed(1, starts.size()).mapToObj(Recording::word).toList();
    }

    /** Each is said twice, so that a seam that goes by the text alone fails. */
    static String word(int number) {
      return Integer.toString((number / 2 + 100) * 7919, 36);
    }

    void feed(int chunk, Consumer<float[]> sink) {
      for (int at = 0; at < samples.length; at += chunk) {
        sink.accept(Arrays.copyOfRange(samples, at, Math.min(samples.length, at + chunk)));
      }
    }
  }

  private static class ToneListener implements Listener {
    private final Fault fault;

    ToneListener(Fault fault) {
      this.fault = fault;
    }

    @Override
    public int window() {
      return WINDOW;
    }

    @Override
    public boolean isPrecise() {
      return true;
    }

    @Override
    public Heard hear(float[] samples, int language) {
      assertThat(samples.length).isLessThanOrEqualTo(WINDOW);
      List<HeardWord> words = new ArrayList<>(tones(samples));
      boolean cutShort = fault == Fault.TOKEN_LIMIT && words.size() > 25;
      if (cutShort || (fault == Fault.STOPS_EARLY && words.size() > 45)) {
        words.subList(25, words.size()).clear();
      } else if (fault == Fault.SKIPS && words.size() > 35) {
        words.subList(10, 25).clear();
      }
      if (words.isEmpty() || isSilent(samples, samples.length - 4 * RATE)) {
        words.add(new HeardWord("you", samples.length - RATE / 10, samples.length, 1, false));
      }
      return new Heard(new Passage(words, List.of()), cutShort, 7, true);
    }

    private static boolean isSilent(float[] samples, int from) {
      return from >= 0 && IntStream.range(from, samples.length).allMatch(i -> samples[i] == 0);
    }

    /** Times are a little off, by where the window starts, and a word that is cut is misheard. */
    private static List<HeardWord> tones(float[] samples) {
      List<HeardWord> words = new ArrayList<>();
      int start = -1;
      for (int i = 0; i < samples.length; i++) {
        if (samples[i] > 0 && samples[i] < 1e-6) {
          start = i;
        } else if (samples[i] < 0 && samples[i] > -1e-6) {
          String text = start < 0 ? "cut" : Recording.word(Math.round(-samples[i] / MARK));
          int error = (i + samples.length) % 1201 - 600;
          words.add(
              new HeardWord(
                  text,
                  Math.max(0, start + error),
                  Math.clamp(i + error, 0, samples.length),
                  1,
                  false));
          start = -1;
        }
      }
      return words;
    }

    @Override
    public boolean fits(List<HeardWord> words) {
      return fault != Fault.TOKEN_LIMIT || words.size() <= 25;
    }

    @Override
    public Heard place(float[] samples, int language, List<HeardWord> words) {
      List<HeardWord> placed = new ArrayList<>();
      List<HeardWord> tones = tones(samples);
      for (HeardWord word : words) {
        HeardWord tone = tones.get(Math.min(placed.size(), tones.size() - 1));
        placed.add(word.at(tone.start(), tone.end()));
      }
      return new Heard(new Passage(placed, List.of()), false, 7, true);
    }
  }

  private static List<String> texts(Dictation.Text text) {
    return text.passage().words().stream().map(HeardWord::text).toList();
  }

  private static void assertPlaces(Dictation.Text text, Recording recording) {
    assertThat(texts(text)).isEqualTo(recording.words());
    for (int i = 0; i < recording.starts.size(); i++) {
      long start = recording.starts.get(i);
      assertThat(text.passage().words().get(i).start())
          .isBetween(start - RATE / 10, start + RATE / 10);
    }
  }

  @Property(tries = 12, seed = "1", shrinking = ShrinkingMode.OFF)
  void noWordIsLostOrDoubled(@ForAll long seed, @ForAll Fault fault, @ForAll boolean pauses) {
    Recording recording = new Recording(new SplittableRandom(seed), 110, pauses ? 0.03 : 0, 6);
    Dictation dictation = new Dictation(new ToneListener(fault), Prompt.DETECT);
    recording.feed(50_000, dictation::push);
    Dictation.Text text = dictation.finish();
    assertPlaces(text, recording);
    assertThat(text.language()).isEqualTo(7);
  }

  @Example
  void chunksAndEarlyReadsChangeNothing() {
    Recording recording = new Recording(new SplittableRandom(2), 170, 0.01, 2);
    Dictation whole = new Dictation(new ToneListener(Fault.NONE), Prompt.DETECT);
    whole.push(recording.samples);
    Dictation live = new Dictation(new ToneListener(Fault.NONE), Prompt.DETECT);
    List<HeardWord> words = new ArrayList<>();
    recording.feed(
        70_001,
        chunk -> {
          live.push(chunk);
          assertThat(texts(live.partial())).isNotEmpty();
          words.addAll(live.takeFinal().passage().words());
        });
    assertThat(words).isNotEmpty();
    words.addAll(live.finish().passage().words());
    assertThat(words).isEqualTo(whole.finish().passage().words());
  }

  @Example
  void silenceGivesNoWordsInShortRecordingsOrLongOnes() {
    Recording recording = new Recording(new SplittableRandom(3), 8, 0, 1);
    for (int seconds : new int[] {10, 40}) {
      Dictation silent = new Dictation(new ToneListener(Fault.NONE), Prompt.DETECT);
      silent.push(new float[seconds * RATE]);
      assertThat(texts(silent.finish())).isEmpty();
      Dictation paused = new Dictation(new ToneListener(Fault.NONE), Prompt.DETECT);
      paused.push(Arrays.copyOf(recording.samples, seconds * RATE));
      assertPlaces(paused.finish(), recording);
    }
  }

  @Property(tries = 6, seed = "2", shrinking = ShrinkingMode.OFF)
  @Tag("slow")
  void aLongTextIsAligned(@ForAll long seed, @ForAll boolean limited, @ForAll boolean pauses) {
    Recording recording = new Recording(new SplittableRandom(seed), 110, pauses ? 0.03 : 0, 6);
    var listener = new ToneListener(limited ? Fault.TOKEN_LIMIT : Fault.NONE);
    var placement =
        new TextPlacement(listener, Prompt.DETECT, String.join("\n", recording.words()));
    recording.feed(50_000, placement::push);
    assertPlaces(placement.finish(), recording);
  }

  @Example
  void theLatestClearLanguageIsExpectedAndTheFirstIsReported() {
    List<Integer> expected = new ArrayList<>();
    Passage word = new Passage(List.of(new HeardWord("a", 0, 1, 1, false)), List.of());
    var listener =
        new ToneListener(Fault.NONE) {
          @Override
          public Heard hear(float[] samples, int language) {
            expected.add(language);
            return new Heard(word, false, expected.size(), expected.size() % 2 == 0);
          }
        };
    WindowReader reader = new WindowReader(listener, Prompt.DETECT);
    IntStream.range(0, 5).forEach(_ -> reader.read(new float[1]));
    assertThat(expected).containsExactly(Prompt.DETECT, Prompt.DETECT, 2, 2, 4);
    assertThat(reader.language()).isEqualTo(2);
  }

  @Example
  void aTextThatTheRecordingCannotHoldIsRefused() {
    String text = IntStream.range(0, 99).mapToObj(Recording::word).collect(Collectors.joining(" "));
    var placement = new TextPlacement(new ToneListener(Fault.TOKEN_LIMIT), Prompt.DETECT, text);
    placement.push(new Recording(new SplittableRandom(4), 20, 0, 1).samples);
    assertThatThrownBy(placement::finish).hasMessageContaining("of the text's 99 words");
  }
}
