package dev.cortado.models.recognition;

import dev.cortado.models.internal.alignment.Aligner;
import dev.cortado.models.internal.decoding.CtcSearch;
import dev.cortado.models.internal.decoding.DecodedText;
import dev.cortado.models.internal.decoding.DecodedWord;
import dev.cortado.models.internal.decoding.Spelling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;

/**
 * Reads one recording's or line's frames of log-probabilities into a {@link Transcript}, by a
 * search or an alignment. The frames come in parts with pauses between. Not thread-safe.
 */
abstract class FrameReader {
  /** After this many seconds without frames, a language model starts a new sentence. */
  private static final double SENTENCE_GAP = 1;

  private static final float IMPOSSIBLE = -100;

  /** What {@code clean_up_tokenization_spaces} takes the space before away from. */
  private static final Pattern CLITIC = Pattern.compile("[.?!,]|n't|'(m|s|ve|re|$)");

  private record Part(double start, double end) {}

  private final Spelling spelling;
  private final double unitsPerFrame;

  /** The parts by their first frame. */
  private final NavigableMap<Long, Part> parts = new TreeMap<>();

  private long frames;

  private FrameReader(Spelling spelling, double unitsPerFrame) {
    this.spelling = spelling;
    this.unitsPerFrame = unitsPerFrame;
  }

  static FrameReader searching(
      Spelling spelling, double unitsPerFrame, CtcSearch search, boolean cleansUp) {
    return new FrameReader(spelling, unitsPerFrame) {
      @Override
      boolean isAttached(DecodedWord word, String before) {
        return word.attached()
            || (cleansUp && (before.equals("'") || CLITIC.matcher(word.text()).lookingAt()));
      }

      @Override
      void read(float[] logProbabilities) {
        search.push(logProbabilities);
      }

      @Override
      void endSentence() {
        search.endSentence();
      }

      @Override
      Transcript transcript() {
        List<Transcript> all =
            search.hypotheses().stream().map(DecodedText::words).map(this::placed).toList();
        return all.getFirst().withAlternatives(all.subList(1, all.size()));
      }

      @Override
      Transcript takeFinal() {
        List<DecodedWord> words = search.takeCommitted();
        Transcript taken = placed(words);
        if (!words.isEmpty()) {
          forgetBefore(words.getLast().firstFrame());
        }
        return taken;
      }
    };
  }

  static FrameReader aligning(Spelling spelling, double unitsPerFrame, String text) {
    Aligner aligner = new Aligner(spelling, text);
    return new FrameReader(spelling, unitsPerFrame) {
      @Override
      void read(float[] logProbabilities) {
        aligner.push(logProbabilities);
      }

      @Override
      Transcript transcript() {
        return new Transcript(text.strip(), placed(aligner.words()).words());
      }
    };
  }

  /** Returns the transcript of the frames so far. */
  abstract Transcript transcript();

  /** Returns the words that can no longer change, and leaves them out of later transcripts. */
  Transcript takeFinal() {
    return Transcript.EMPTY;
  }

  abstract void read(float[] logProbabilities);

  void endSentence() {}

  /** Tells whether a word follows the one before it with no space. */
  boolean isAttached(DecodedWord word, String before) {
    return word.attached();
  }

  /** Starts a part at a place. No word goes on across the pause before it. */
  final void startAt(double place) {
    if (!parts.isEmpty()) {
      int[] space = spelling.encode(" ");
      if (space == null || place - parts.lastEntry().getValue().end >= SENTENCE_GAP) {
        endSentence();
      }
      float[] frame = new float[spelling.classes()];
      Arrays.fill(frame, IMPOSSIBLE);
      frame[space == null ? spelling.blank() : space[0]] = 0;
      read(frame);
      frames++;
    }
    parts.put(frames, new Part(place, place));
  }

  /** Takes the part's next frames, (frames, classes) in row-major order, and where it now ends. */
  final void push(float[] logProbabilities, double end) {
    read(logProbabilities);
    frames += logProbabilities.length / spelling.classes();
    parts.put(parts.lastKey(), new Part(parts.lastEntry().getValue().start, end));
  }

  final void forgetBefore(long frame) {
    parts.headMap(parts.floorKey(frame)).clear();
  }

  final Transcript placed(List<DecodedWord> words) {
    List<Transcript.Word> placed = new ArrayList<>();
    String before = "";
    for (DecodedWord word : words) {
      double start = place(word.firstFrame(), 0);
      double end = place(word.lastFrame(), 1);
      placed.add(
          new Transcript.Word(
              word.text(), start, end, word.confidence(), isAttached(word, before)));
      before = word.text();
    }
    return Transcript.of(placed);
  }

  private double place(long frame, int further) {
    Map.Entry<Long, Part> part = Objects.requireNonNull(parts.floorEntry(frame));
    double place = part.getValue().start + (frame - part.getKey() + further) * unitsPerFrame;
    return Math.min(place, part.getValue().end);
  }
}
