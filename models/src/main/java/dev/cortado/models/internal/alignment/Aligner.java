package dev.cortado.models.internal.alignment;

import static dev.cortado.models.internal.alignment.SpelledText.WILDCARD;

import dev.cortado.CortadoException;
import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.models.internal.alignment.Anchors.Anchor;
import dev.cortado.models.internal.alignment.BandedViterbi.Limits;
import dev.cortado.models.internal.decoding.DecodedWord;
import dev.cortado.models.internal.decoding.Spelling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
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

  /** Less than any misheard label costs, so that unspoken text takes no frames of other words. */
  private static final float UNSPOKEN_PENALTY = 0.5f;

  /** The probability from which a label counts as heard. */
  private static final double HEARD = 0.01;

  /** The labels over which those that were heard are counted. */
  private static final int PASSAGE = 500;

  /** A frame of the search, and the states between its anchors. An unspoken one takes no time. */
  private record Step(int frame, boolean unspoken, Limits limits) {}

  /** A frame's scores above the floor: of each class, then of a wildcard and a gap. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Frame(int[] indices, float[] scores, int best) {}

  private final Spelling spelling;
  private final SpelledText text;
  private final int[] emissions;
  private final int[] used;
  private final int[] spaces;
  private final BandedViterbi viterbi;
  private final int wildcard;
  private final int gap;
  private final int band;
  private final List<Frame> frames = new ArrayList<>();

  /** Starts an alignment. Throws if the alphabet can spell nothing of a text that has words. */
  public Aligner(Spelling spelling, String text) {
    this(spelling, text, BAND);
  }

  Aligner(Spelling spelling, String written, int band) {
    this.spelling = spelling;
    this.band = band;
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
      int likeliest = 0;
      for (int label = 1; label < wildcard; label++) {
        likeliest = scores[label] > scores[likeliest] ? label : likeliest;
      }
      float best = Math.max(FLOOR, scores[likeliest]);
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
      frames.add(new Frame(indices, kept, likeliest));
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
    List<Anchor> anchors = anchors();
    List<Step> steps = steps(anchors);
    int[] path = viterbi.path(steps.size(), t -> scores(steps.get(t)), t -> steps.get(t).limits);
    List<DecodedWord> words = new ArrayList<>();
    BitSet heard = new BitSet();
    int t = 0;
    for (SpelledText.Word word : text.words()) {
      while (path[t] <= 2 * word.from()) {
        t++;
      }
      int first = steps.get(t).frame;
      double confidence = 1;
      for (; t < path.length && path[t] < 2 * word.to(); t++) {
        int index = emissions[path[t]];
        double probability = steps.get(t).unspoken ? 0 : Math.exp(scores(steps.get(t))[index]);
        confidence = Math.min(confidence, index == wildcard ? 0 : probability);
        if (path[t] % 2 == 1 && probability > HEARD) {
          heard.set(path[t] / 2);
        }
      }
      words.add(
          new DecodedWord(word.text(), first, steps.get(t - 1).frame, confidence, word.attached()));
    }
    checkNotLost(anchors, heard);
    return words;
  }

  /** Returns the anchors, with one for the start and one for the end. */
  private List<Anchor> anchors() {
    int[] labels = text.labels();
    int[] best = frames.stream().mapToInt(Frame::best).toArray();
    List<Anchor> anchors = new ArrayList<>(List.of(new Anchor(0, 0, -1, -1)));
    anchors.addAll(Anchors.find(labels, best, spelling.blank()));
    anchors.add(new Anchor(labels.length, best.length, labels.length, best.length));
    return anchors;
  }

  /** Gives text that cannot fit between its anchors steps of its own, to displace no other. */
  private List<Step> steps(List<Anchor> anchors) {
    List<Step> steps = new ArrayList<>();
    for (int i = 1, t = 0; i < anchors.size(); i++) {
      Anchor from = anchors.get(i - 1);
      Anchor to = anchors.get(i);
      boolean fits = to.label() - from.lastLabel() <= Math.max(1, to.frame() - from.lastFrame());
      for (int end = fits ? to.frame() : between(from, to); t < end; t++) {
        steps.add(new Step(t, false, new Limits(2 * from.label(), 2 * to.label())));
      }
      for (int state = 2 * from.label(); !fits && state < 2 * to.label(); state++) {
        steps.add(new Step(Math.max(0, t - 1), true, new Limits(state, state)));
      }
    }
    return steps;
  }

  /** Returns the frame between two anchors. If they share letters by chance, it splits no word. */
  private int between(Anchor from, Anchor to) {
    return IntStream.rangeClosed(to.frame(), from.lastFrame())
        .filter(t -> text.isSpace(frames.get(t).best))
        .findFirst()
        .orElse(to.frame());
  }

  /** Far from any anchor, the band may miss the right path, so there the text must be heard. */
  private void checkNotLost(List<Anchor> anchors, BitSet heard) {
    for (int i = 1; i < anchors.size() && emissions.length > band; i++) {
      Anchor from = anchors.get(i - 1);
      Anchor to = anchors.get(i);
      if (Math.min(to.label() - from.label(), to.frame() - from.frame()) <= band / 8) {
        continue;
      }
      for (int at = from.label(); at + PASSAGE <= to.label(); at += PASSAGE / 4) {
        if (heard.get(at, at + PASSAGE).cardinality() < PASSAGE / 3) {
          throw lost(at);
        }
      }
    }
  }

  private CortadoException lost(int label) {
    List<String> after =
        text.words().stream().filter(w -> w.to() > label).map(SpelledText.Word::text).toList();
    return new CortadoException(
        FileErrors.printable(
            "cannot align the text: near word %d, %s, it does not match the speech; remove what was never spoken, or align shorter parts"
                .formatted(
                    text.words().size() - after.size() + 1,
                    FileErrors.quote(String.join(" ", after.stream().limit(6).toList())))));
  }

  private float[] scores(Step step) {
    float[] scores = new float[gap + 1];
    Arrays.fill(scores, step.unspoken ? -UNSPOKEN_PENALTY : FLOOR);
    if (step.unspoken) {
      scores[gap] = 0;
      return scores;
    }
    Frame stored = frames.get(step.frame);
    for (int i = 0; i < stored.indices.length; i++) {
      scores[stored.indices[i]] = stored.scores[i];
    }
    return scores;
  }
}
