package dev.cortado.models.recognition;

import dev.cortado.NDArray;
import java.util.List;

/**
 * A script whose letter is a dark block, 4 pixels wide with 2 of paper after it, in a row of its
 * own. A space is a block in the top row, where word edges do not look for ink.
 */
final class BarCode {
  static final String LETTERS = " abcdef";
  static final int HEIGHT = 8;

  private BarCode() {}

  /** Returns an image with a margin of 6 pixels, magnified by a whole factor. */
  static NDArray draw(String text, int zoom) {
    NDArray image = NDArray.ones((long) HEIGHT * zoom, (12 + 6L * text.length()) * zoom);
    for (int i = 0; i < text.length(); i++) {
      long row = LETTERS.indexOf(text.charAt(i));
      long column = 6 + 6L * i;
      image
          .slice(0, row * zoom, (row + 1) * zoom)
          .slice(1, column * zoom, (column + 4) * zoom)
          .fill(0);
    }
    return image;
  }

  static List<Sample> samples(String... texts) {
    return List.of(texts).stream().map(text -> Sample.of(text, draw(text, 1), text)).toList();
  }

  /** Returns a recognizer whose weights are set to read the script. */
  static LineRecognizer reader() {
    Alphabet alphabet = Alphabet.ofCharacters(LETTERS);
    SmallNetwork network = new SmallNetwork(alphabet.classes(), HEIGHT);
    NDArray weight = network.parameters().get("out.weight").data();
    NDArray bias = network.parameters().get("out.bias").data();
    weight.fill(0);
    bias.fill(0);
    bias.slice(0, 0, 1).fill(4);
    for (int row = 0; row < LETTERS.length(); row++) {
      weight.select(0, row + 1).slice(0, row, row + 1).fill(-3);
    }
    return LineRecognizer.of(network, alphabet, HEIGHT);
  }
}
