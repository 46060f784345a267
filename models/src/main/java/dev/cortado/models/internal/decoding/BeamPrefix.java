package dev.cortado.models.internal.decoding;

import org.jspecify.annotations.Nullable;

/**
 * A sequence of labels. It keeps its extensions, so that each is scored once and all paths to it
 * meet in one object. It does not keep its parent, so that the collector frees the past.
 */
final class BeamPrefix {
  /** Keeps the products of a frame within the range of a double. */
  private static final double MAX_LOG_GAIN = 300;

  /** The last label, or the blank for the empty sequence. */
  final int label;

  /** Whether it is empty or ends in a word delimiter, so that another one would change nothing. */
  final boolean atBoundary;

  final ScorerState state;

  /** The factor that the scorers give the last label, which is 0 if they forbid it. */
  final double gain;

  /** A hash of the text, without spaces at its ends. */
  final long text;

  private final double score;
  private final boolean spaceDue;

  /** A hash of the last 4 labels. */
  private final long recent;

  private @Nullable BeamPrefix firstChild;
  private @Nullable BeamPrefix sibling;

  // The probabilities of the paths that end in a blank and in the label, with the scorers' factors
  // and relative to the best prefix, and the likeliest path of each kind.
  double inBlank;
  double inLabel;
  @Nullable Emission blankPath;
  @Nullable Emission labelPath;

  // The same for the frame under way. The label's path repeats this prefix's unless it has a
  // source.
  long frame = -1;
  double nextInBlank;
  double nextInLabel;
  @Nullable Emission source;

  /** Creates the empty sequence. */
  BeamPrefix(int blank, ScorerState start) {
    label = blank;
    atBoundary = true;
    state = start;
    score = start.score();
    gain = 1;
    text = 0;
    spaceDue = false;
    recent = 0;
  }

  private BeamPrefix(BeamPrefix parent, int label, Spelling spelling) {
    this.label = label;
    atBoundary = spelling.isDelimiter(label);
    ScorerState next = parent.state;
    long hash = parent.text;
    boolean due = parent.spaceDue;
    for (int character : spelling.characters(label)) {
      next = next == null ? null : next.next(character);
      boolean space = WordBreaks.isSpace(character);
      hash = space ? hash : ScorerState.hash(hash, due ? -character : character);
      due = space && hash != 0;
    }
    text = hash;
    spaceDue = due;
    state = next == null ? parent.state : next;
    score = state.score();
    double change = Math.min(MAX_LOG_GAIN, score - parent.score);
    gain = next == null ? 0 : change == 0 ? 1 : Math.exp(change);
    recent = (parent.recent << 16) ^ ScorerState.hash(0, label);
  }

  BeamPrefix child(int next, Spelling spelling) {
    for (BeamPrefix child = firstChild; child != null; child = child.sibling) {
      if (child.label == next) {
        return child;
      }
    }
    BeamPrefix child = new BeamPrefix(this, next, spelling);
    child.sibling = firstChild;
    firstChild = child;
    return child;
  }

  double total() {
    return inBlank + inLabel;
  }

  double nextTotal() {
    return nextInBlank + nextInLabel;
  }

  @Nullable Emission path() {
    return inBlank >= inLabel ? blankPath : labelPath;
  }

  /** Returns the relative score if the text ends here. */
  double finalScore() {
    return Math.log(total()) + state.finalScore() - score;
  }

  /** Prefixes with the same signature differ only in the past, so their ranking is final. */
  long signature() {
    return ScorerState.hash(recent, state.signature());
  }

  void leaveBeam() {
    inBlank = 0;
    inLabel = 0;
    blankPath = null;
    labelPath = null;
    source = null;
  }
}
