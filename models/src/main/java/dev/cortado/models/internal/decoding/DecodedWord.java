package dev.cortado.models.internal.decoding;

import java.util.List;

/**
 * A word and the frames of its characters, counted from the start of the search.
 *
 * @param lastFrame the last frame of its last character, inclusive
 * @param confidence from 0 to 1: the product of each of its labels' greatest probability
 * @param attached whether it follows the word before with no space, as in Chinese
 */
public record DecodedWord(
    String text, long firstFrame, long lastFrame, double confidence, boolean attached) {
  /** Returns the text of consecutive words. */
  public static String join(List<DecodedWord> words) {
    StringBuilder text = new StringBuilder();
    for (DecodedWord word : words) {
      text.append(text.isEmpty() || word.attached ? "" : " ").append(word.text);
    }
    return text.toString();
  }
}
