package dev.cortado.io;

import dev.cortado.internal.check.Arguments;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads text files: UTF-8, or UTF-16 or UTF-32 with a byte-order mark. */
public final class Texts {
  private static final int MAX_BYTES = 1 << 30;
  // Joining files leaves byte-order marks inside the text, and old tools end it with Ctrl-Z.
  private static final Pattern MARKS = Pattern.compile("\\uFEFF|\\x1A\\s*+\\z");
  private static final Pattern CONTROL = Pattern.compile("(?U)[\\p{Cc}&&\\S]");
  private static final Pattern SPACES = Pattern.compile("(?U)\\s+");

  private static final Source.Decoder<String> DECODER =
      new Source.Decoder<>() {
        @Override
        public String decode(Source source) throws IOException {
          return Texts.decode(source, StandardCharsets.UTF_8);
        }

        @Override
        public boolean takesEmpty() {
          return true;
        }
      };

  private Texts() {}

  /** Returns the text of a file, without its byte-order mark and with {@code \n} for line ends. */
  public static String read(Path path) {
    return Source.read("text", path, DECODER);
  }

  /** Like {@link #read(Path)}, from a stream that is read to its end and left open. */
  public static String read(InputStream stream) {
    return Source.read("text", stream, DECODER);
  }

  /** Like {@link #read(Path)}, from a file's bytes. */
  public static String read(byte[] bytes) {
    return Source.read("text", bytes, DECODER);
  }

  /**
   * Returns a transcript on one line, in Unicode normal form C, with single spaces between its
   * words. Case, punctuation, joiners and historic letters are kept.
   */
  public static String normalize(String text) {
    Arguments.notNull("Texts.normalize", "text", text);
    return Normalizer.normalize(SPACES.matcher(text).replaceAll(" ").strip(), Normalizer.Form.NFC);
  }

  static boolean hasControl(String text) {
    return CONTROL.matcher(text).find();
  }

  /** Decodes text; {@code unmarked} is its encoding if it has no byte-order mark. */
  static String decode(Source source, Charset unmarked) throws IOException {
    if (source.size() > MAX_BYTES) {
      throw new IOException("it has %d bytes; expected at most 1 GiB".formatted(source.size()));
    }
    Charset charset = charsetOf(source, unmarked);
    String text;
    try {
      text = charset.newDecoder().decode(source.bytes(0, (int) source.size(), "text")).toString();
    } catch (CharacterCodingException e) {
      throw new IOException("it is not valid " + charset + " text; save it as UTF-8", e);
    }
    text = MARKS.matcher(text).replaceAll("").replace("\r\n", "\n").replace('\r', '\n');
    Matcher control = CONTROL.matcher(text);
    if (control.find()) {
      throw new IOException(
          "line %d holds the control character U+%04X; save it as plain UTF-8 text"
              .formatted(
                  text.substring(0, control.end()).lines().count(),
                  control.group().codePointAt(0)));
    }
    return text;
  }

  private static Charset charsetOf(Source source, Charset unmarked) throws IOException {
    if (source.has(0, "\377\376\0\0") || source.has(0, "\0\0\376\377")) {
      return StandardCharsets.UTF_32;
    }
    if (source.has(0, "\377\376") || source.has(0, "\376\377")) {
      return StandardCharsets.UTF_16;
    }
    return source.has(0, "\357\273\277") ? StandardCharsets.UTF_8 : unmarked;
  }
}
