package dev.cortado.models.text;

import dev.cortado.models.Prediction;
import java.util.ArrayList;
import java.util.List;

/**
 * Joins tagged words into entities. One rule covers BIO, IOB1, BIOES, BILOU and plain labels: a
 * word continues the entity before it if their types agree, unless its tag begins an entity or the
 * previous tag ended one.
 */
final class EntityGrouper {
  static final String OUTSIDE = "O";

  private final String text;
  private final List<Entity> entities = new ArrayList<>();
  private String type = OUTSIDE;
  private int start;
  private int end;
  private int words;
  private double total;

  EntityGrouper(String text) {
    this.text = text;
  }

  /** Adds the next word, which covers these chars of the text. */
  void add(Prediction tag, int from, int to) {
    // Tokenizers that mark a word with the space before it count that space as part of the word.
    while (from < to && isSpace(text.charAt(from))) {
      from++;
    }
    while (from < to && isSpace(text.charAt(to - 1))) {
      to--;
    }
    if (from == to) {
      return;
    }
    String label = tag.label();
    boolean prefixed =
        label.length() > 2
            && "BIESLUM".indexOf(label.charAt(0)) >= 0
            && "-_".indexOf(label.charAt(1)) >= 0;
    char place = prefixed ? label.charAt(0) : 'I';
    String next = prefixed ? label.substring(2) : label;
    if (!next.equals(type) || "BSU".indexOf(place) >= 0) {
      close();
    }
    if (!label.equals(OUTSIDE)) {
      start = words == 0 ? from : start;
      end = to;
      type = next;
      words++;
      total += tag.score();
    }
    if (label.equals(OUTSIDE) || "ESLU".indexOf(place) >= 0) {
      close();
    }
  }

  /** Ends the last entity, and returns all. */
  List<Entity> finish() {
    close();
    return List.copyOf(entities);
  }

  private void close() {
    if (words > 0) {
      entities.add(new Entity(type, total / words, text.substring(start, end), start, end));
    }
    words = 0;
    total = 0;
  }

  private static boolean isSpace(char c) {
    return Character.isWhitespace(c) || Character.isSpaceChar(c);
  }
}
