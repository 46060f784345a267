package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;

/**
 * A token that is found in a text before the model sees it.
 *
 * @param special whether decoding may leave it out
 * @param normalized whether it is looked for after normalizing, or before
 * @param singleWord whether it counts only with no word character on either side
 * @param leftStrip whether it takes in the white space before it
 * @param rightStrip whether it takes in the white space after it
 */
record AddedToken(
    String content,
    boolean special,
    boolean normalized,
    boolean singleWord,
    boolean leftStrip,
    boolean rightStrip) {
  static AddedToken of(Config token, boolean special) {
    return new AddedToken(
        token.string("content"),
        special,
        token.flag("normalized", !special),
        token.flag("single_word", false),
        token.flag("lstrip", false),
        token.flag("rstrip", false));
  }

  static AddedToken plain(String content, boolean special) {
    return new AddedToken(content, special, !special, false, false, false);
  }

  AddedToken withLeftStrip() {
    return new AddedToken(content, special, normalized, singleWord, true, rightStrip);
  }

  AddedToken asSpecial() {
    return new AddedToken(content, true, normalized, singleWord, leftStrip, rightStrip);
  }
}
