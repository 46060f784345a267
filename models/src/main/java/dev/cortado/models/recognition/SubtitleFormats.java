package dev.cortado.models.recognition;

import dev.cortado.models.recognition.Transcript.Segment;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Writes segments as SubRip (SRT) or WebVTT. */
final class SubtitleFormats {
  private static final int LINE_CHARACTERS = 42;

  /** A shorter cue cannot be read, so it stays on into the pause that follows. */
  private static final long MIN_MILLIS = 1000;

  private static final Pattern SPACES = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp} ]+");

  /** The places in SRT text where a player would see a tag, a style or a line of times. */
  private static final Pattern SRT_MARKUP = Pattern.compile("(?<=[<{])(?=\\S)|(?<=--)(?=>)");

  private static final String WORD_JOINER = "\u2060";

  private record Cue(long start, long end, String text) {}

  private SubtitleFormats() {}

  static String srt(List<Segment> segments) {
    StringBuilder file = new StringBuilder();
    int number = 0;
    for (Cue cue : cues(segments)) {
      // SRT has no escapes, so an invisible character breaks up what looks like markup.
      String text = SRT_MARKUP.matcher(cue.text).replaceAll(WORD_JOINER);
      file.append(++number).append('\n').append(times(cue, ',')).append(text).append("\n\n");
    }
    return file.toString();
  }

  static String webVtt(List<Segment> segments) {
    StringBuilder file = new StringBuilder("WEBVTT\n\n");
    for (Cue cue : cues(segments)) {
      String text = cue.text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
      file.append(times(cue, '.')).append(text).append("\n\n");
    }
    return file.toString();
  }

  /** Returns cues that are in order, do not overlap, and have a text and a duration. */
  private static List<Cue> cues(List<Segment> segments) {
    List<Segment> parts =
        segments.stream()
            .flatMap(segment -> Subtitles.fit(segment).stream())
            .filter(part -> !oneLine(part.text()).isEmpty())
            .toList();
    List<Cue> cues = new ArrayList<>();
    long end = 0;
    for (int i = 0; i < parts.size(); i++) {
      Segment part = parts.get(i);
      long start = Math.max(end, millis(part.start()));
      long next = i + 1 < parts.size() ? millis(parts.get(i + 1).start()) : Long.MAX_VALUE;
      end = Math.max(start + 1, Math.min(next, Math.max(millis(part.end()), start + MIN_MILLIS)));
      cues.add(new Cue(start, end, wrapped(oneLine(part.text()))));
    }
    return cues;
  }

  private static String oneLine(String text) {
    return SPACES.matcher(text).replaceAll(" ").strip();
  }

  /** Breaks a long line at the space nearest to its middle. */
  private static String wrapped(String line) {
    int middle = line.length() / 2;
    int before = line.lastIndexOf(' ', middle);
    int after = line.indexOf(' ', middle);
    int at = before < 0 || (after >= 0 && after - middle < middle - before) ? after : before;
    return line.length() <= LINE_CHARACTERS || at < 0
        ? line
        : line.substring(0, at) + "\n" + line.substring(at + 1);
  }

  private static long millis(double seconds) {
    return Math.round(seconds * 1000);
  }

  private static String times(Cue cue, char point) {
    return time(cue.start, point) + " --> " + time(cue.end, point) + "\n";
  }

  private static String time(long millis, char point) {
    long seconds = millis / 1000;
    return String.format(
        Locale.ROOT,
        "%02d:%02d:%02d%c%03d",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60,
        point,
        millis % 1000);
  }
}
