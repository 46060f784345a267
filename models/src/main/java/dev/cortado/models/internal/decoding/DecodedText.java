package dev.cortado.models.internal.decoding;

import java.util.List;

/**
 * A hypothesis of a search.
 *
 * @param score the natural logarithm of its probability, plus what the scorers added
 */
public record DecodedText(List<DecodedWord> words, double score) {
  public String text() {
    return DecodedWord.join(words);
  }
}
