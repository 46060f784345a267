package dev.cortado.models.internal.decoding;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * CTC prefix beam search (Hannun et al., 2014) with scorers. It works on probabilities that are
 * rescaled at each frame, so that a prefix costs a few products and no logarithm.
 *
 * <p>Every few frames it drops the prefixes that differ from better ones only in the past, which
 * would otherwise fill the beam, and commits what all the others share.
 */
public final class PrefixSearch implements CtcSearch {
  /** In frames, counted from the start so that the chunks do not matter. */
  private static final int RECOMBINE_EVERY = 8;

  private static final int COMMIT_EVERY = 2 * RECOMBINE_EVERY;

  /** A choice that is this many labels old is made for good, even if alternatives are wanted. */
  private static final int HORIZON = 1000;

  private static final int MIN_TOKENS = 64;

  /**
   * The limits of a search.
   *
   * @param width the most prefixes in the beam
   * @param results the most hypotheses to return
   * @param variants the most prefixes that differ only in the past
   * @param margin how far below the best score a prefix may fall
   * @param largestGain the most that the scorers are expected to add for a label
   */
  public record Pruning(int width, int results, int variants, double margin, double largestGain) {}

  private final Spelling spelling;
  private final ScorerState start;
  private final Pruning pruning;
  private final double marginFactor;
  private final double optimism;
  private final FrameTokens tokens;
  private final PathReader committed;

  private final BeamPrefix[] beam;
  private int size;
  private final List<BeamPrefix> candidates = new ArrayList<>();
  private double[] totals = new double[0];
  private double best;
  private double cutoff;
  private long frame;

  /** The score of a prefix whose relative probability is 1. */
  private double offset;

  public PrefixSearch(Spelling spelling, ScorerState start, Pruning pruning) {
    this.spelling = spelling;
    this.start = start;
    this.pruning = pruning;
    marginFactor = Math.exp(-pruning.margin);
    optimism = Math.exp(pruning.largestGain);
    int limit = Math.max(MIN_TOKENS, pruning.width);
    tokens = new FrameTokens(spelling, limit, pruning.margin + pruning.largestGain);
    committed = new PathReader(spelling);
    beam = new BeamPrefix[pruning.width];
    startSentence();
  }

  private void startSentence() {
    Arrays.fill(beam, null);
    size = 1;
    beam[0] = new BeamPrefix(spelling.blank(), start);
    beam[0].inBlank = 1;
    beam[0].blankPath = new Emission(null, spelling.blank(), 0, 0, 0);
  }

  @Override
  public void push(float[] logProbabilities) {
    spelling.checkFrames(logProbabilities);
    for (int row = 0; row < logProbabilities.length; row += spelling.classes()) {
      tokens.read(logProbabilities, row);
      offerUnchanged();
      offerExtended();
      replaceBeam(logProbabilities, row);
      frame++;
      if (frame % RECOMBINE_EVERY == 0) {
        recombine();
      }
      if (frame % COMMIT_EVERY == 0) {
        commit();
      }
    }
  }

  /** A blank, a repeated label or a needless delimiter leaves a prefix as it is. */
  private void offerUnchanged() {
    best = 0;
    double worst = Double.MAX_VALUE;
    for (int i = 0; i < size; i++) {
      BeamPrefix prefix = beam[i];
      double silent = prefix.atBoundary ? tokens.blank + tokens.delimiter : tokens.blank;
      double repeat = prefix.atBoundary ? 0 : tokens.probability(prefix.label);
      offer(prefix, prefix.total() * silent, prefix.inLabel * repeat);
      double total = prefix.nextTotal();
      best = total > best ? total : best;
      worst = total < worst ? total : worst;
    }
    cutoff = Math.max(best * marginFactor, size == pruning.width ? worst : Double.MIN_NORMAL);
  }

  private void offer(BeamPrefix prefix, double inBlank, double inLabel) {
    prefix.frame = frame;
    prefix.nextInBlank = inBlank;
    prefix.nextInLabel = inLabel;
    prefix.source = null;
    candidates.add(prefix);
  }

  private void offerExtended() {
    int selectAt = pruning.width;
    for (int rank = 0; rank < tokens.count(); rank++) {
      int label = tokens.label(rank);
      double probability = tokens.probability(label);
      // No prefix has a total above 1.
      double needed = cutoff / (probability * optimism);
      if (needed > 1) {
        return;
      }
      boolean delimiter = spelling.isDelimiter(label);
      for (int i = 0; i < size; i++) {
        BeamPrefix prefix = beam[i];
        if (prefix.total() >= needed && !(delimiter && prefix.atBoundary)) {
          extend(prefix, label, probability);
        }
      }
      cutoff = Math.max(cutoff, best * marginFactor);
      if (candidates.size() > selectAt) {
        cutoff = Math.max(cutoff, worstInBeam());
        selectAt = candidates.size() + pruning.width;
      }
    }
  }

  private void extend(BeamPrefix prefix, int label, double probability) {
    BeamPrefix child = prefix.child(label, spelling);
    // The same label again needs a blank in between.
    boolean again = label == prefix.label;
    double added = (again ? prefix.inBlank : prefix.total()) * probability * child.gain;
    if (child.frame != frame) {
      if (added < cutoff) {
        return;
      }
      offer(child, 0, 0);
    }
    if (added > child.nextInLabel) {
      child.source = again ? prefix.blankPath : prefix.path();
    }
    child.nextInLabel += added;
    best = child.nextTotal() > best ? child.nextTotal() : best;
  }

  /** Returns the total of the last candidate that fits the beam, by Hoare's selection. */
  private double worstInBeam() {
    if (totals.length < candidates.size()) {
      totals = new double[2 * candidates.size()];
    }
    int count = 0;
    for (BeamPrefix candidate : candidates) {
      totals[count] = candidate.nextTotal();
      count += totals[count] >= cutoff ? 1 : 0;
    }
    int wanted = pruning.width - 1;
    for (int low = 0, high = count - 1; wanted < count && low < high; ) {
      double pivot = totals[wanted];
      int i = low;
      int j = high;
      while (i <= j) {
        while (totals[i] > pivot) {
          i++;
        }
        while (totals[j] < pivot) {
          j--;
        }
        if (i <= j) {
          double swapped = totals[i];
          totals[i++] = totals[j];
          totals[j--] = swapped;
        }
      }
      low = j < wanted ? i : low;
      high = wanted < i ? j : high;
    }
    return wanted < count ? totals[wanted] : 0;
  }

  private void replaceBeam(float[] logProbabilities, int row) {
    cutoff = Math.max(cutoff, best * marginFactor);
    if (candidates.size() > pruning.width) {
      cutoff = Math.max(cutoff, worstInBeam());
    }
    int ties = pruning.width;
    for (BeamPrefix candidate : candidates) {
      ties -= candidate.nextTotal() > cutoff ? 1 : 0;
    }
    int before = size;
    size = 0;
    double scale = 1 / best;
    for (BeamPrefix prefix : candidates) {
      double total = prefix.nextTotal();
      if (total > cutoff || (total == cutoff && ties-- > 0)) {
        advance(prefix, logProbabilities[row + prefix.label], scale);
        beam[size++] = prefix;
      } else {
        prefix.leaveBeam();
      }
    }
    Arrays.fill(beam, size, Math.max(size, before), null);
    candidates.clear();
    offset += tokens.best + Math.log(best);
  }

  private void advance(BeamPrefix prefix, float logProbability, double scale) {
    prefix.blankPath = prefix.path();
    Emission last = prefix.labelPath;
    if (prefix.source != null) {
      prefix.labelPath = new Emission(prefix.source, prefix.label, frame, frame, logProbability);
      prefix.source = null;
    } else if (last != null && prefix.nextInLabel > 0) {
      float peak = logProbability > last.peak ? logProbability : last.peak;
      prefix.labelPath = new Emission(last.previous, prefix.label, last.firstFrame, frame, peak);
    } else {
      prefix.labelPath = null;
    }
    prefix.inBlank = prefix.nextInBlank * scale;
    prefix.inLabel = prefix.nextInLabel * scale;
  }

  /** Also sorts the beam, best first. */
  private void recombine() {
    Arrays.sort(beam, 0, size, (a, b) -> Double.compare(b.total(), a.total()));
    Map<Long, Integer> seen = HashMap.newHashMap(size);
    for (int i = 0; i < size; i++) {
      if (seen.merge(beam[i].signature(), 1, Integer::sum) > pruning.variants) {
        beam[i].leaveBeam();
      }
    }
    closeGaps();
  }

  private void closeGaps() {
    int before = size;
    size = 0;
    for (int i = 0; i < before; i++) {
      if (beam[i].total() > 0) {
        beam[size++] = beam[i];
      }
    }
    Arrays.fill(beam, size, before, null);
  }

  /** Reads out the beginning that all paths share, without those that left the best long ago. */
  private void commit() {
    Emission path = requireNonNull(beam[0].path());
    path.mark(frame);
    long oldest = Math.max(0, path.depth - HORIZON);
    long shared = path.depth;
    for (int i = 0; i < size; i++) {
      BeamPrefix prefix = beam[i];
      long blank = prefix.blankPath == null ? -1 : prefix.blankPath.junction(frame);
      long label = prefix.labelPath == null ? -1 : prefix.labelPath.junction(frame);
      if (blank < oldest) {
        prefix.inBlank = 0;
        prefix.blankPath = null;
      }
      if (label < oldest) {
        prefix.inLabel = 0;
        prefix.labelPath = null;
      }
      shared = Math.min(shared, blank < oldest ? shared : blank);
      shared = Math.min(shared, label < oldest ? shared : label);
    }
    closeGaps();
    // The last shared label stays, since it may still get more frames.
    while (path.depth >= shared && path.previous != null) {
      path = path.previous;
    }
    path.readInto(committed);
    path.previous = null;
  }

  @Override
  public List<DecodedWord> takeCommitted() {
    return committed.takeFinished();
  }

  @Override
  public List<DecodedText> hypotheses() {
    List<DecodedText> hypotheses = new ArrayList<>();
    for (Ending ending : endings()) {
      PathReader reader = committed.copy();
      ending.readInto(reader);
      hypotheses.add(new DecodedText(reader.words(), offset + ending.score));
    }
    return hypotheses;
  }

  @Override
  public void endSentence() {
    Ending ending = endings().getFirst();
    ending.readInto(committed);
    offset += ending.score;
    startSentence();
  }

  /** A text that the beam holds, and whether it is cut off in the middle of a listed word. */
  private record Ending(BeamPrefix prefix, double score, boolean cutOff) {
    void readInto(PathReader reader) {
      requireNonNull(prefix.path()).readInto(reader);
      if (cutOff) {
        reader.dropWord();
      }
      reader.endWord();
    }

    /** Adds a less likely spelling of the same text, such as one with a delimiter at its end. */
    Ending plus(Ending other) {
      return new Ending(prefix, score + Math.log1p(Math.exp(other.score - score)), cutOff);
    }
  }

  private List<Ending> endings() {
    Comparator<Ending> bestFirst = Comparator.comparingDouble(Ending::score).reversed();
    Map<Long, Ending> byText = new LinkedHashMap<>();
    Arrays.stream(beam, 0, size)
        .map(prefix -> new Ending(prefix, prefix.finalScore(), false))
        .filter(ending -> ending.score > Double.NEGATIVE_INFINITY)
        .sorted(bestFirst)
        .forEachOrdered(ending -> byText.merge(ending.prefix.text, ending, Ending::plus));
    if (byText.isEmpty()) {
      BeamPrefix leader =
          Arrays.stream(beam, 0, size).max(Comparator.comparingDouble(BeamPrefix::total)).get();
      return List.of(new Ending(leader, Math.log(leader.total()), leader.state.next(' ') == null));
    }
    return byText.values().stream().sorted(bestFirst).limit(pruning.results).toList();
  }
}
