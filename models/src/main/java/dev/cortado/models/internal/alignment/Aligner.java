package dev.cortado.models.internal.alignment;

import static dev.cortado.models.internal.alignment.SpelledText.WILDCARD;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.decoding.DecodedWord;
import dev.cortado.models.internal.decoding.Spelling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Finds the frames of each word of a text. Between two words, the path may pass over anything at a
 * price, so that speech that the text leaves out does not pull the words away. Not thread-safe.
 */
public final class Aligner {
  /** About 16,000 characters, or 17 minutes of speech. A shorter text is aligned exactly. */
  private static final int BAND = 1 << 15;

  /** Lower log-probabilities count as this, and are not stored. */
  private static final float FLOOR = -16;

  // A wildcard must be the cheaper, or it would take only one frame of its word.
  private static final float WILDCARD_PENALTY = 1;
  private static final float GAP_PENALTY = 3;

  /** A frame's scores above the floor: of each class, then of a wildcard and a gap. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Frame(int[] indices, float[] scores) {}

  private final Spelling spelling;
  private final SpelledText text;
  private final int[] emissions;
  private final int[] used;
  private final int[] spaces;
  private final BandedViterbi viterbi;
  private final int wildcard;
  private final int gap;
  private final List<Frame> frames = new ArrayList<>();

  /** Starts an alignment. Throws if the alphabet can spell nothing of a text that has words. */
  public Aligner(Spelling spelling, String text) {
    this(spelling, text, BAND);
  }

  Aligner(Spelling spelling, String written, int band) {
    this.spelling = spelling;
    text = new SpelledText(spelling, written);
    wildcard = spelling.classes();
    gap = wildcard + 1;
    int[] labels = text.labels();
    long unknown = Arrays.stream(labels).filter(label -> label == WILDCARD).count();
    if (unknown > 0
        && written.codePoints().anyMatch(Character::isLetter)
        && Arrays.stream(labels).allMatch(label -> label == WILDCARD || text.isSpace(label))) {
      throw new CortadoException(
          FileErrors.printable(
              "cannot align %s: the model's alphabet has none of its letters"
                  .formatted(FileErrors.quote(written))));
    }
    emissions = new int[2 * labels.length + 1];
    Arrays.fill(emissions, gap);
    for (int i = 0; i < labels.length; i++) {
      emissions[2 * i + 1] = labels[i] == WILDCARD ? wildcard : labels[i];
    }
    for (SpelledText.Word word : text.words()) {
      for (int i = word.from() + 1; i < word.to(); i++) {
        emissions[2 * i] = spelling.blank();
      }
    }
    used = Arrays.stream(emissions).distinct().toArray();
    spaces = IntStream.range(0, wildcard).filter(text::isSpace).toArray();
    viterbi = new BandedViterbi(emissions, band);
  }

  /** Takes the next log-probabilities, (frames, classes) in row-major order. */
  public void push(float[] logProbabilities) {
    for (int row = 0; row < logProbabilities.length; row += wildcard) {
      float[] scores = new float[gap + 1];
      System.arraycopy(logProbabilities, row, scores, 0, wildcard);
      float best = FLOOR;
      for (int label = 0; label < wildcard; label++) {
        best = Math.max(best, scores[label]);
      }
      scores[wildcard] = best - WILDCARD_PENALTY;
      scores[gap] = Math.max(best - GAP_PENALTY, scores[spelling.blank()]);
      for (int space : spaces) {
        scores[gap] = Math.max(scores[gap], scores[space]);
      }
      int[] indices = Arrays.stream(used).filter(index -> scores[index] > FLOOR).toArray();
      float[] kept = new float[indices.length];
      for (int i = 0; i < kept.length; i++) {
        kept[i] = scores[indices[i]];
      }
      frames.add(new Frame(indices, kept));
    }
  }

  /** Returns the words with their frames. One with a wildcard has the confidence 0. */
  public List<DecodedWord> words() {
    if (frames.size() < viterbi.fewestFrames()) {
      throw new CortadoException(
          frames.isEmpty()
              ? "cannot align the text: the input is silent or blank"
              : "cannot align the text: it needs %d frames, but the input has only %d; check that the two belong together"
                  .formatted(viterbi.fewestFrames(), frames.size()));
    }
    int[] path = viterbi.path(frames.size(), this::scores);
    List<DecodedWord> words = new ArrayList<>();
    int t = 0;
    for (SpelledText.Word word : text.words()) {
      while (path[t] <= 2 * word.from()) {
        t++;
      }
      int first = t;
      double confidence = 1;
      for (; t < path.length && path[t] < 2 * word.to(); t++) {
        int index = emissions[path[t]];
        confidence = Math.min(confidence, index == wildcard ? 0 : Math.exp(scores(t)[index]));
      }
      words.add(new DecodedWord(word.text(), first, t - 1L, confidence, word.attached()));
    }
    return words;
  }

  private float[] scores(int frame) {
    float[] scores = new float[gap + 1];
    Arrays.fill(scores, FLOOR);
    Frame stored = frames.get(frame);
    for (int i = 0; i < stored.indices.length; i++) {
      scores[stored.indices[i]] = stored.scores[i];
    }
    return scores;
  }
}
