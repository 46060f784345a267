package dev.cortado.models.internal.whisper;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The words of a stretch of sound, and other readings of parts of it. */
public record Passage(List<HeardWord> words, List<Reading> readings) {
  static final Passage EMPTY = new Passage(List.of(), List.of());

  /** Two windows that hear the same word place it within this many samples. */
  private static final int SAME_PLACE = WhisperFeatures.RATE / 2;

  /**
   * Other words for those from {@code from} up to {@code to}.
   *
   * @param deficit how much less the search scored them
   */
  record Reading(int from, int to, List<HeardWord> words, double deficit) {
    /** Returns the least change that makes one text of another. */
    static Reading between(List<HeardWord> best, List<HeardWord> other, double deficit) {
      int shorter = Math.min(best.size(), other.size());
      int first = 0;
      while (first < shorter && best.get(first).text().equals(other.get(first).text())) {
        first++;
      }
      int last = 0;
      while (first + last < shorter
          && best.reversed().get(last).text().equals(other.reversed().get(last).text())) {
        last++;
      }
      return new Reading(
          first,
          best.size() - last,
          List.copyOf(other.subList(first, other.size() - last)),
          deficit);
    }

    private Reading shifted(int count) {
      return new Reading(from + count, to + count, words, deficit);
    }
  }

  static Passage concat(List<Passage> parts) {
    List<HeardWord> words = new ArrayList<>();
    List<Reading> readings = new ArrayList<>();
    for (Passage part : parts) {
      part.readings.forEach(reading -> readings.add(reading.shifted(words.size())));
      part.words.forEach(word -> append(words, word));
    }
    return new Passage(words, readings);
  }

  /** Times from different windows may overlap a little. */
  private static void append(List<HeardWord> words, HeardWord word) {
    long earliest = words.isEmpty() ? 0 : words.getLast().end();
    words.add(word.start() >= earliest ? word : word.at(earliest, Math.max(earliest, word.end())));
  }

  Passage slice(int from, int to) {
    return new Passage(
        List.copyOf(words.subList(from, to)),
        readings.stream()
            .filter(r -> r.from >= from && r.to <= to)
            .map(r -> r.shifted(-from))
            .toList());
  }

  Passage from(int index) {
    return slice(index, words.size());
  }

  /** Returns the passage as it lies in a recording, if its sound starts at a sample of that. */
  Passage startingAt(long sample) {
    return new Passage(
        moved(words, sample),
        readings.stream()
            .map(r -> new Reading(r.from, r.to, moved(r.words, sample), r.deficit))
            .toList());
  }

  private static List<HeardWord> moved(List<HeardWord> words, long samples) {
    return words.stream()
        .map(word -> word.at(word.start() + samples, word.end() + samples))
        .toList();
  }

  /** Returns how many words have their middle before a sample. */
  int wordsBefore(long sample) {
    return (int) words.stream().takeWhile(word -> word.middle() < sample).count();
  }

  /**
   * Joins a later passage whose sound overlaps this one's, from one sample to another. Times alone
   * would lose or double a word near the seam, so that goes into the longest run of words on which
   * the two agree.
   */
  Passage stitch(Passage later, long from, long to) {
    int longest = 0;
    long nearest = 0;
    int kept = 0;
    int skipped = 0;
    int shared = later.wordsBefore(to + SAME_PLACE);
    for (int i = wordsBefore(from - SAME_PLACE); i < words.size(); i++) {
      for (int j = 0; j < shared; j++) {
        int run = 0;
        while (i + run < words.size()
            && j + run < shared
            && agree(words.get(i + run), later.words.get(j + run))) {
          run++;
        }
        // Where a word is said many times, the times tell which are the same.
        long distance =
            run == 0
                ? 0
                : Math.abs(words.get(i + run / 2).middle() - later.words.get(j + run / 2).middle());
        if (run > 0 && (longest == 0 || isBetter(run, distance, longest, nearest))) {
          longest = run;
          nearest = distance;
          kept = i + run / 2;
          skipped = j + run / 2;
        }
      }
    }
    if (longest == 0) {
      long seam = (from + to) / 2;
      // Either window may have left out its part of the overlap.
      seam = Math.max(seam, later.words.isEmpty() ? to : later.words.getFirst().start());
      seam = Math.min(seam, words.isEmpty() ? from : words.getLast().end());
      kept = wordsBefore(seam + 1);
      skipped = later.wordsBefore(seam);
    }
    return concat(List.of(slice(0, kept), later.from(skipped)));
  }

  /** A run that is a word longer may be 40 ms further off. */
  private static boolean isBetter(int run, long distance, int otherRun, long otherDistance) {
    return 2L * WhisperFeatures.STEP * (run - otherRun) > distance - otherDistance;
  }

  private static boolean agree(HeardWord a, HeardWord b) {
    return Math.abs(a.middle() - b.middle()) <= SAME_PLACE
        && HeardWord.letters(a.text()).equals(HeardWord.letters(b.text()));
  }

  /** Returns the next best texts in order. Each differs from the words within one window. */
  public List<List<HeardWord>> alternatives(int count) {
    return readings.stream()
        .sorted(Comparator.comparingDouble(Reading::deficit))
        .limit(count)
        .map(
            r ->
                concat(List.of(slice(0, r.from), new Passage(r.words, List.of()), from(r.to)))
                    .words)
        .toList();
  }
}
