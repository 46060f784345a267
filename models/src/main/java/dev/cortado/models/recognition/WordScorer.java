package dev.cortado.models.recognition;

import java.util.List;

/**
 * Your own knowledge of which texts are likely, for a {@link Decoding}: a grammar, a checksum or
 * another language model. Each score is added to the natural logarithm of the network's
 * probability, and minus infinity forbids a text.
 *
 * <p>The methods are called for many hypotheses in no particular order, and by every thread that
 * uses the decoding. A history holds the sentence's words so far, or its last 64.
 */
@FunctionalInterface
public interface WordScorer {
  /** Returns the score of a complete word, as a {@link Transcript} would have it. */
  double score(List<String> history, String word);

  /**
   * Returns an estimate for a word that starts with a prefix, which counts until the word is
   * complete. A scorer that forbids most words should forbid their prefixes too, or they crowd the
   * others out of the beam. The default is 0.
   */
  default double scorePrefix(List<String> history, String prefix) {
    return 0;
  }

  /**
   * Returns the score of ending after these words. The default is 0. If no hypothesis may end, as
   * in the middle of a stream, the best is given all the same.
   */
  default double scoreEnd(List<String> history) {
    return 0;
  }
}
