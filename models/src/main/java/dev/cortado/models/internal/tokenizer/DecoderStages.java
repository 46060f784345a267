package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.tokenizer.TokenDecoder.Stage;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The stages of decoding that must hold something back until they have seen more. */
final class DecoderStages {
  private static final String REPLACEMENT = Character.toString(0xFFFD);

  private DecoderStages() {}

  /** Undoes {@link ByteLevel}, holding the bytes of an unfinished character. */
  static final class Bytes extends Stage {
    private final StringBuilder text = new StringBuilder();
    private int point;
    private int missing;
    private int lowest;
    private int highest;

    @Override
    public void accept(String token) {
      boolean spelled = true;
      for (int i = 0; i < token.length(); i++) {
        spelled &= ByteLevel.toByte(token.charAt(i)) >= 0;
      }
      if (spelled) {
        for (int i = 0; i < token.length(); i++) {
          add(ByteLevel.toByte(token.charAt(i)));
        }
      } else {
        endCharacter();
        text.append(token);
      }
      emit(text.toString());
      text.setLength(0);
    }

    /** Follows table 3-7 of the Unicode Standard. The JDK counts bad surrogates another way. */
    private void add(int b) {
      if (missing > 0 && b >= lowest && b <= highest) {
        point = (point << 6) | (b & 0x3F);
        missing--;
        lowest = 0x80;
        highest = 0xBF;
      } else {
        endCharacter();
        missing = b < 0xC2 || b > 0xF4 ? 0 : b < 0xE0 ? 1 : b < 0xF0 ? 2 : 3;
        point = b < 0x80 ? b : missing == 0 ? 0xFFFD : b & (0x3F >> missing);
        lowest = b == 0xE0 ? 0xA0 : b == 0xF0 ? 0x90 : 0x80;
        highest = b == 0xED ? 0x9F : b == 0xF4 ? 0x8F : 0xBF;
      }
      if (missing == 0) {
        text.appendCodePoint(point);
      }
    }

    private void endCharacter() {
      text.append(missing > 0 ? REPLACEMENT : "");
      missing = 0;
    }

    @Override
    void flush() {
      endCharacter();
      emit(text.toString());
    }
  }

  /** Joins a run of tokens such as {@code <0xE2>}. One bad byte spoils the whole run. */
  static final class ByteFallback extends Stage {
    private final ByteArrayOutputStream run = new ByteArrayOutputStream();

    @Override
    public void accept(String token) {
      if (token.length() == 6
          && token.startsWith("<0x")
          && token.endsWith(">")
          && HexFormat.isHexDigit(token.charAt(3))
          && HexFormat.isHexDigit(token.charAt(4))) {
        run.write(HexFormat.fromHexDigits(token, 3, 5));
      } else {
        flush();
        emit(token);
      }
    }

    @Override
    void flush() {
      if (run.size() == 0) {
        return;
      }
      String text = run.toString(StandardCharsets.UTF_8);
      if (Arrays.equals(text.getBytes(StandardCharsets.UTF_8), run.toByteArray())) {
        emit(text);
      } else {
        for (int i = 0; i < run.size(); i++) {
          emit(REPLACEMENT);
        }
      }
      run.reset();
    }
  }

  /** Turns the suffix that ends a word into a space, except in the last token. */
  static final class WordEnds extends Stage {
    private final String suffix;
    private @Nullable String held;

    WordEnds(String suffix) {
      this.suffix = suffix;
    }

    @Override
    public void accept(String token) {
      if (held != null) {
        emit(held.replace(suffix, " "));
      }
      held = token;
    }

    @Override
    void flush() {
      if (held != null) {
        emit(held.replace(suffix, ""));
      }
    }
  }

  /** Replaces a string in the whole text, holding an end that may start a match. */
  static final class Replace extends Stage {
    private final String pattern;
    private final String content;
    private String held = "";

    Replace(String pattern, String content) {
      this.pattern = pattern;
      this.content = content;
    }

    @Override
    public void accept(String piece) {
      String text = held.isEmpty() ? piece : held + piece;
      int at = 0;
      for (int match; (match = text.indexOf(pattern, at)) >= 0; at = match + pattern.length()) {
        emit(text.substring(at, match) + content);
      }
      int end = Math.max(at, text.length() - pattern.length() + 1);
      while (end < text.length() && !text.regionMatches(end, pattern, 0, text.length() - end)) {
        end++;
      }
      emit(text.substring(at, end));
      held = text.substring(end);
    }

    @Override
    void flush() {
      emit(held);
    }
  }

  /**
   * Drops up to {@code start} of a character from the text's start, and {@code stop} from its end.
   */
  static final class Strip extends Stage {
    private final String content;
    private final int stop;
    private int start;
    private int held;

    Strip(String content, int start, int stop) {
      this.content = content;
      this.start = start;
      this.stop = stop;
    }

    @Override
    public void accept(String piece) {
      emit(whole(piece));
    }

    /** Returns what would be left if the text ended with this piece. */
    String whole(String piece) {
      String text = held == 0 ? piece : content.repeat(held) + piece;
      int from = 0;
      for (; start > 0 && text.startsWith(content, from); start--) {
        from += content.length();
      }
      int to = text.length();
      start = from < to ? 0 : start;
      for (held = 0;
          held < stop && from < to && text.startsWith(content, to - content.length());
          held++) {
        to -= content.length();
      }
      return text.substring(from, to);
    }
  }
}
