package dev.cortado.models.internal.decoding;

import java.util.ArrayList;
import java.util.List;

/** Turns a CTC path, which has one class for each frame, into words. Alignment uses it too. */
public final class PathReader {
  /** Bounds the memory of an alphabet or a network that never gives a space. */
  private static final int MAX_WORD_LENGTH = 1 << 10;

  private final Spelling spelling;
  private final WordBreaks breaks = new WordBreaks();
  private final List<DecodedWord> finished = new ArrayList<>();
  private final StringBuilder word = new StringBuilder();
  private long frame;
  private int previous;
  private long first;
  private long last;
  private boolean attached;
  private double least;

  /** The least log-probability since the word's last character, which counts if another follows. */
  private double leastSince;

  public PathReader(Spelling spelling) {
    this.spelling = spelling;
    previous = spelling.blank();
  }

  /** Reads the next frame's class, and that class's log-probability. */
  public void add(int label, double logProbability) {
    leastSince = Math.min(leastSince, logProbability);
    String text = spelling.text(label);
    if (label != previous) {
      text.codePoints().forEach(character -> print(character, logProbability));
    } else if (!text.isEmpty() && !word.isEmpty()) {
      last = frame;
    }
    previous = label;
    frame++;
  }

  /** Ends the current word, as a space would. */
  public void endWord() {
    print(' ', 0);
    previous = spelling.blank();
  }

  /** Returns the words that have ended, and forgets them. */
  public List<DecodedWord> takeFinished() {
    List<DecodedWord> words = List.copyOf(finished);
    finished.clear();
    return words;
  }

  /** Returns the words that have not been taken, with the one under way. */
  public List<DecodedWord> words() {
    List<DecodedWord> words = new ArrayList<>(finished);
    if (!word.isEmpty()) {
      words.add(current());
    }
    return words;
  }

  private void print(int character, double logProbability) {
    boolean space = WordBreaks.isSpace(character);
    if (breaks.startsWord(character) || space || word.length() >= MAX_WORD_LENGTH) {
      if (!word.isEmpty()) {
        finished.add(current());
        word.setLength(0);
      }
      attached = !space;
    }
    if (!space) {
      if (word.isEmpty()) {
        first = frame;
        least = logProbability;
      } else {
        least = Math.min(least, leastSince);
      }
      word.appendCodePoint(character);
      last = frame;
      leastSince = 0;
    }
  }

  private DecodedWord current() {
    return new DecodedWord(word.toString(), first, last, Math.exp(Math.min(0, least)), attached);
  }
}
