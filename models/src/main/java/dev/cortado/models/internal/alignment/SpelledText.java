package dev.cortado.models.internal.alignment;

import dev.cortado.models.internal.decoding.Spelling;
import dev.cortado.models.internal.decoding.WordBreaks;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A text in a network's classes. Case and accents give way to the alphabet's, and punctuation that
 * it lacks is left out. What is spoken but cannot be spelled, such as digits, becomes a wildcard.
 */
final class SpelledText {
  /** The label that stands for any characters. */
  static final int WILDCARD = -1;

  private static final Pattern MARKS = Pattern.compile("\\p{M}");
  private static final Pattern SPOKEN = Pattern.compile("[\\p{L}\\p{N}\\p{Sc}%&@+=]");
  private static final Pattern JOINER = Pattern.compile("[\\p{Pd}/_]");

  /** A word as it was written, and the range of its labels. */
  record Word(String text, int from, int to, boolean attached) {}

  private final Spelling spelling;
  private final List<Integer> labels = new ArrayList<>();
  private final List<Word> words = new ArrayList<>();

  SpelledText(Spelling spelling, String text) {
    this.spelling = spelling;
    int end = 0;
    for (String word : WordBreaks.split(text)) {
      int start = text.indexOf(word, end);
      boolean attached = start == end && !words.isEmpty();
      end = start + word.length();
      int from = labels.size();
      spell(word, !attached);
      while (from < labels.size() && isSpace(labels.get(from))) {
        from++;
      }
      if (from < labels.size()) {
        words.add(new Word(word, from, labels.size(), attached));
      }
    }
  }

  int[] labels() {
    return labels.stream().mapToInt(Integer::intValue).toArray();
  }

  /** Returns the words, without those that are only punctuation that the alphabet lacks. */
  List<Word> words() {
    return words;
  }

  boolean isSpace(int label) {
    return label != WILDCARD && spelling.text(label).equals(" ");
  }

  private void spell(String word, boolean afterSpace) {
    StringBuilder run = new StringBuilder();
    boolean space = afterSpace;
    for (int point : Normalizer.normalize(word, Normalizer.Form.NFC).codePoints().toArray()) {
      String character = Character.toString(point);
      String folded = spelling.fold(character);
      if (folded == null && Character.isLetter(point)) {
        String plain = Normalizer.normalize(character, Normalizer.Form.NFKD);
        folded = spelling.fold(MARKS.matcher(plain).replaceAll(""));
      }
      if (folded != null) {
        run.append(folded);
      } else if (SPOKEN.matcher(character).matches()) {
        addRun(run, space);
        addWildcard(space && run.isEmpty());
        run.setLength(0);
        space = false;
      } else if (JOINER.matcher(character).matches()) {
        addRun(run, space);
        run.setLength(0);
        space = true;
      }
    }
    addRun(run, space);
  }

  private void addRun(CharSequence run, boolean afterSpace) {
    if (run.isEmpty()) {
      return;
    }
    int[] encoded = afterSpace ? spelling.encode(" " + run) : null;
    encoded = encoded == null ? spelling.encode(run.toString()) : encoded;
    if (encoded == null) {
      addWildcard(afterSpace);
      return;
    }
    for (int label : encoded) {
      if (!labels.isEmpty() || !isSpace(label)) {
        labels.add(label);
      }
    }
  }

  private void addWildcard(boolean afterSpace) {
    int[] space = spelling.encode(" ");
    if (afterSpace && space != null && !labels.isEmpty()) {
      labels.add(space[0]);
    }
    if (afterSpace || labels.isEmpty() || labels.getLast() != WILDCARD) {
      labels.add(WILDCARD);
    }
  }
}
