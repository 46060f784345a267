package dev.cortado.models.internal.decoding;

import java.util.List;

/**
 * A streaming search for the text of one sequence. The result does not depend on how the frames are
 * divided into chunks. Apart from the words that {@link #takeCommitted} has yet to return, memory
 * is bounded. Not thread-safe.
 */
public interface CtcSearch {
  /**
   * Decodes the next frames: normalized log-probabilities, (frames, classes) in row-major order.
   */
  void push(float[] logProbabilities);

  /**
   * Returns the words that no later frame can change, and leaves them out of all later results. A
   * caller that wants whole hypotheses need never call this.
   */
  List<DecodedWord> takeCommitted();

  /**
   * Returns at least one hypothesis, best first and with different texts, as if the sequence ended
   * here. More frames may still follow.
   */
  List<DecodedText> hypotheses();

  /**
   * Commits the best hypothesis, as after a long pause. The next frame starts a new word and a new
   * sentence, and frames keep their numbering.
   */
  void endSentence();
}
