package dev.cortado.models.recognition;

import dev.cortado.models.recognition.Transcript.Segment;
import dev.cortado.models.recognition.Transcript.Word;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Groups words into subtitles, by the broadcasters' usual limits: two lines of 42, and 7 s. */
final class Subtitles {
  private static final int MAX_CHARACTERS = 84;
  private static final double MAX_SECONDS = 7;
  private static final double PAUSE_SECONDS = 0.7;
  private static final Pattern SENTENCE_END =
      Pattern.compile("[.?!。？！؟।][\"'\\p{Pi}\\p{Pf}\\p{Pe}]*$");

  /** Titles and initials, whose period would leave them in a cue apart from the name. */
  private static final Pattern ABBREVIATION =
      Pattern.compile("\\p{P}*((?i:mrs?|ms|dr|prof|st)\\.|(\\p{Lu}\\.)+)");

  private Subtitles() {}

  static List<Segment> split(List<Word> words) {
    List<Segment> segments = new ArrayList<>();
    for (int first = 0, end; first < words.size(); first = end) {
      end = end(words, first);
      List<Word> part = words.subList(first, end);
      segments.add(
          new Segment(Transcript.join(part), part.getFirst().start(), part.getLast().end(), part));
    }
    return List.copyOf(segments);
  }

  /** Splits a model's own segment if it is beyond the limits. */
  static List<Segment> fit(Segment segment) {
    boolean fits =
        segment.text().length() <= MAX_CHARACTERS && segment.end() - segment.start() <= MAX_SECONDS;
    return fits || segment.words().isEmpty() ? List.of(segment) : split(segment.words());
  }

  private static int end(List<Word> words, int first) {
    int characters = words.get(first).text().length();
    for (int next = first + 1; next < words.size(); next++) {
      if (gapBefore(words, next) >= PAUSE_SECONDS || endsSentence(words.get(next - 1).text())) {
        return next;
      }
      characters += 1 + words.get(next).text().length();
      if (characters > MAX_CHARACTERS
          || words.get(next).end() - words.get(first).start() > MAX_SECONDS) {
        return widestGap(words, Math.ceilDiv(first + next, 2), next);
      }
    }
    return words.size();
  }

  private static int widestGap(List<Word> words, int from, int to) {
    int best = to;
    for (int i = to - 1; i >= from; i--) {
      best = gapBefore(words, i) > gapBefore(words, best) ? i : best;
    }
    return best;
  }

  private static double gapBefore(List<Word> words, int index) {
    return words.get(index).start() - words.get(index - 1).end();
  }

  private static boolean endsSentence(String word) {
    return SENTENCE_END.matcher(word).find() && !ABBREVIATION.matcher(word).matches();
  }
}
