package dev.cortado.models.recognition;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a recognizer heard or read. Places are seconds from the start of a recording, or pixel
 * columns of an image. It is immutable.
 */
public final class Transcript {
  static final Transcript EMPTY = new Transcript("", List.of());

  private final String text;
  private final List<Word> words;
  private final List<Transcript> alternatives;
  private final @Nullable String language;
  private final @Nullable List<Segment> segments;

  Transcript(String text, List<Word> words) {
    this(text, words, List.of(), null, null);
  }

  private Transcript(
      String text,
      List<Word> words,
      List<Transcript> alternatives,
      @Nullable String language,
      @Nullable List<Segment> segments) {
    this.text = text;
    this.words = List.copyOf(words);
    this.alternatives = List.copyOf(alternatives);
    this.language = language;
    this.segments = segments == null ? null : List.copyOf(segments);
  }

  /** Returns a transcript whose text is the words with a space between each two. */
  static Transcript of(List<Word> words) {
    return new Transcript(join(words), words);
  }

  static String join(List<Word> words) {
    StringBuilder text = new StringBuilder();
    for (Word word : words) {
      text.append(text.isEmpty() || word.attached ? "" : " ").append(word.text);
    }
    return text.toString();
  }

  Transcript withAlternatives(List<Transcript> others) {
    return new Transcript(text, words, others, language, segments);
  }

  Transcript withLanguage(String code) {
    return new Transcript(text, words, alternatives, code, segments);
  }

  /** Returns a copy with the model's own segments, in place of those made from the words. */
  Transcript withSegments(List<Segment> given) {
    return new Transcript(text, words, alternatives, language, given);
  }

  /** Returns the whole text, which is empty for silence. */
  public String text() {
    return text;
  }

  /** Returns the words in order. */
  public List<Word> words() {
    return words;
  }

  /** Returns the mean confidence of the words, or 1 if there are none. */
  public double confidence() {
    return words.stream().mapToDouble(Word::confidence).average().orElse(1);
  }

  /** Returns the next best transcripts in order, if the decoding asked for any. */
  public List<Transcript> alternatives() {
    return alternatives;
  }

  /** Returns the code of the spoken language, such as "en", if the model tells it. */
  public Optional<String> language() {
    return Optional.ofNullable(language);
  }

  /**
   * Returns the speech in parts that suit subtitles. Unless the model marks its own, they are cut
   * at pauses and at the ends of sentences, and have at most 84 characters and 7 seconds.
   */
  public List<Segment> segments() {
    return segments == null ? Subtitles.split(words) : segments;
  }

  /**
   * Returns the {@linkplain #segments segments} of speech as the content of an SRT file. A cue has
   * two lines at most, and lasts a second at least unless the next one starts. SRT has no escapes,
   * so an invisible U+2060 breaks up any text that a player would take for markup.
   */
  public String toSrt() {
    return SubtitleFormats.srt(segments());
  }

  /** Returns the cues of {@link #toSrt} as the content of a WebVTT file, with the text escaped. */
  public String toWebVtt() {
    return SubtitleFormats.webVtt(segments());
  }

  /** Returns the text. */
  @Override
  public String toString() {
    return text;
  }

  /** A word with its place. */
  public static final class Word {
    private final String text;
    private final double start;
    private final double end;
    private final double confidence;

    /** Whether it follows the word before with no space, as in Chinese. */
    private final boolean attached;

    Word(String text, double start, double end, double confidence) {
      this(text, start, end, confidence, false);
    }

    Word(String text, double start, double end, double confidence, boolean attached) {
      this.attached = attached;
      this.text = text;
      this.start = start;
      this.end = end;
      this.confidence = confidence;
    }

    /** Returns this word at another place. */
    Word at(double newStart, double newEnd) {
      return new Word(text, newStart, newEnd, confidence, attached);
    }

    /** Returns the word, without spaces round it. */
    public String text() {
      return text;
    }

    /** Returns where the word starts. */
    public double start() {
      return start;
    }

    /** Returns where the word ends, which is never before its start. */
    public double end() {
      return end;
    }

    /** Returns how sure the model is, from 0 to 1. It ranks words, and is not calibrated. */
    public double confidence() {
      return confidence;
    }

    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Word word
          && text.equals(word.text)
          && Double.compare(start, word.start) == 0
          && Double.compare(end, word.end) == 0
          && Double.compare(confidence, word.confidence) == 0;
    }

    @Override
    public int hashCode() {
      return 31 * text.hashCode() + Double.hashCode(start);
    }

    @Override
    public String toString() {
      return String.format(Locale.ROOT, "%s %.2f-%.2f (%.2f)", text, start, end, confidence);
    }
  }

  /** Words that belong together, such as one subtitle. */
  public static final class Segment {
    private final String text;
    private final double start;
    private final double end;
    private final List<Word> words;

    Segment(String text, double start, double end, List<Word> words) {
      this.text = text;
      this.start = start;
      this.end = end;
      this.words = List.copyOf(words);
    }

    /** Returns the text, without spaces round it. */
    public String text() {
      return text;
    }

    /** Returns where the segment starts. */
    public double start() {
      return start;
    }

    /** Returns where the segment ends. */
    public double end() {
      return end;
    }

    /** Returns the words in order. */
    public List<Word> words() {
      return words;
    }

    @Override
    public String toString() {
      return String.format(Locale.ROOT, "%.2f-%.2f %s", start, end, text);
    }
  }
}
