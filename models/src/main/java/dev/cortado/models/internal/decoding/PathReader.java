package dev.cortado.models.internal.decoding;

import java.util.ArrayList;
import java.util.List;

/** Turns a CTC path, which has one class for each frame, into words. Alignment uses it too. */
public final class PathReader {
  /** Bounds the memory of an alphabet or a network that never gives a space. */
  static final int MAX_WORD_LENGTH = 1 << 10;

  private final Spelling spelling;
  private final List<DecodedWord> finished = new ArrayList<>();
  private long frame;
  private int previous;

  // The word under way.
  private final StringBuilder word = new StringBuilder();
  private int lastLetter;
  private long first;
  private long last;
  private boolean attached;

  // The greatest log-probability of its last label, and the sum of those of the others.
  private double peak;
  private double earlierPeaks;

  public PathReader(Spelling spelling) {
    this.spelling = spelling;
    previous = spelling.blank();
  }

  /** Reads the next frame's class, and that class's log-probability. */
  public void add(int label, double logProbability) {
    if (label != previous) {
      emit(label, frame, frame, logProbability);
    } else if (spelling.characters(label).length > 0) {
      last = frame;
      peak = Math.max(peak, logProbability);
    }
    previous = label;
    frame++;
  }

  /** Reads all the frames of a label at once, with its greatest log-probability in them. */
  void emit(int label, long firstFrame, long lastFrame, double logProbability) {
    boolean counted = false;
    for (int character : spelling.characters(label)) {
      boolean space = WordBreaks.isSpace(character);
      boolean full = word.length() >= MAX_WORD_LENGTH;
      if (space || full || WordBreaks.startsWord(lastLetter, character)) {
        finishWord(!space);
      }
      if (!space) {
        if (word.isEmpty()) {
          first = firstFrame;
          earlierPeaks = 0;
        } else if (!counted) {
          earlierPeaks += peak;
        }
        word.appendCodePoint(character);
        lastLetter = WordBreaks.lastLetter(lastLetter, character);
        last = lastFrame;
        peak = logProbability;
        counted = true;
      }
    }
  }

  /** Ends the current word, as a space would. */
  public void endWord() {
    finishWord(false);
    previous = spelling.blank();
  }

  void dropWord() {
    word.setLength(0);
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

  /** Returns a reader that goes on from here with {@link #emit}. */
  PathReader copy() {
    PathReader copy = new PathReader(spelling);
    copy.finished.addAll(finished);
    copy.word.append(word);
    copy.lastLetter = lastLetter;
    copy.first = first;
    copy.last = last;
    copy.attached = attached;
    copy.peak = peak;
    copy.earlierPeaks = earlierPeaks;
    return copy;
  }

  private void finishWord(boolean nextIsAttached) {
    if (!word.isEmpty()) {
      finished.add(current());
      word.setLength(0);
    }
    lastLetter = 0;
    attached = nextIsAttached;
  }

  private DecodedWord current() {
    double confidence = Math.exp(Math.min(0, earlierPeaks + peak));
    return new DecodedWord(word.toString(), first, last, confidence, attached);
  }
}
