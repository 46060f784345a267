package dev.cortado.models.internal.whisper;

import static dev.cortado.models.internal.whisper.WhisperFeatures.STEP;

import dev.cortado.models.internal.decoding.WordBreaks;
import dev.cortado.models.internal.whisper.TokenTimes.Span;
import dev.cortado.models.text.DecodeStream;
import dev.cortado.models.text.Tokenizer;
import java.util.ArrayList;
import java.util.List;

/** Makes words of tokens. A word may take several tokens, and in Chinese a token several words. */
final class TokenWords {
  private final List<Token> tokens;
  private final List<Span> spans;
  private final StringBuilder text = new StringBuilder();

  /** For each char of the text: its first and last token, and the frames that it gets of theirs. */
  private final List<Source> sources = new ArrayList<>();

  private record Source(int first, int last, double start, double end) {}

  TokenWords(Tokenizer tokenizer, SpecialTokens special, List<Token> tokens, List<Span> spans) {
    this.tokens = tokens;
    this.spans = spans;
    DecodeStream stream = tokenizer.decodeStream();
    int first = -1;
    int last = -1;
    for (int i = 0; i < tokens.size(); i++) {
      if (special.isText(tokens.get(i).id())) {
        last = i;
        first = first < 0 ? i : first;
        String piece = stream.add(tokens.get(i).id());
        add(piece, first, last);
        // A token may be a space and the first bytes of a character.
        first = piece.isBlank() ? first : -1;
      }
    }
    add(stream.finish(), first < 0 ? last : first, last);
  }

  private void add(String piece, int first, int last) {
    for (int i = 0; i < piece.length(); i++) {
      double start = spans.get(first).start();
      int spaces = piece.length() - piece.stripLeading().length();
      double share = (spans.get(last).end() - start) / Math.max(1, piece.length() - spaces);
      int index = Math.max(0, i - spaces);
      sources.add(new Source(first, last, start + index * share, start + (index + 1) * share));
    }
    text.append(piece);
  }

  /** Returns the words of a text, with no places yet. */
  static List<HeardWord> split(String text) {
    List<HeardWord> words = new ArrayList<>();
    int end = 0;
    for (String word : WordBreaks.split(text)) {
      int start = text.indexOf(word, end);
      words.add(new HeardWord(word, 0, 0, 0, start == end && start > 0));
      end = start + word.length();
    }
    return words;
  }

  /** Tells whether a text starts in a script that is written without spaces. */
  static boolean needsNoSpace(String text) {
    return WordBreaks.split("a" + Character.toString(text.codePointAt(0))).size() > 1;
  }

  /** Returns the words, within a sound of so many samples. */
  List<HeardWord> words(Loudness loudness, int samples) {
    List<HeardWord> words = new ArrayList<>();
    int end = 0;
    for (HeardWord word : split(text.toString())) {
      int start = text.indexOf(word.text(), end);
      end = start + word.text().length();
      // Punctuation is not spoken: its token takes the pause, and its probability is a matter of
      // style.
      int from = start;
      int to = end - 1;
      if (!HeardWord.letters(word.text()).isEmpty()) {
        while (isPunctuation(text.charAt(from))) {
          from++;
        }
        while (isPunctuation(text.charAt(to))) {
          to--;
        }
      }
      Span span =
          loudness.trimmed(
              (int) Math.round(sources.get(from).start), (int) Math.round(sources.get(to).end));
      double logProbability =
          tokens.subList(sources.get(from).first, sources.get(to).last + 1).stream()
              .mapToDouble(Token::logProbability)
              .average()
              .orElseThrow();
      boolean attached = word.attached() || (start == 0 && needsNoSpace(word.text()));
      words.add(
          new HeardWord(
              word.text(),
              Math.min(samples, (long) span.start() * STEP),
              Math.min(samples, (long) span.end() * STEP),
              Math.min(1, Math.exp(logProbability)),
              attached));
    }
    return words;
  }

  private static boolean isPunctuation(char character) {
    return !Character.isLetterOrDigit(character)
        && !Character.isSurrogate(character)
        && Character.getType(character) != Character.NON_SPACING_MARK
        && Character.getType(character) != Character.COMBINING_SPACING_MARK;
  }
}
