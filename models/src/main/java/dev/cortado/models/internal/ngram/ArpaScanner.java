package dev.cortado.models.internal.ngram;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.cortado.io.internal.file.FileErrors;
import dev.cortado.io.internal.file.Utf8;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.zip.ZipException;

/** Splits a stream into lines and fields without allocating, since a model may have gigabytes. */
final class ArpaScanner {
  private static final int MAX_LINE_BYTES = 1 << 16;
  private static final int MAX_FIELDS = NgramTables.MAX_ORDER + 3;
  private static final int EXACT_DIGITS = 18;
  private static final double[] POWERS_OF_TEN =
      DoubleStream.iterate(1, power -> 10 * power).limit(EXACT_DIGITS + 1).toArray();
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)?");
  private static final Pattern LOG_ZERO = Pattern.compile("(?i)-inf(inity)?");

  private final InputStream in;
  private final byte[] buffer = new byte[2 * MAX_LINE_BYTES];
  private final int[] starts = new int[MAX_FIELDS];
  private final int[] ends = new int[MAX_FIELDS];
  private int position;
  private int limit;
  private boolean exhausted;
  private int lineStart;
  private int lineEnd;
  private int fields;
  private long line;

  ArpaScanner(InputStream in) {
    this.in = in;
  }

  /** Moves to the next line that is not blank, and returns whether there is one. */
  boolean nextLine() throws IOException {
    fields = 0;
    while (fields == 0) {
      if (!exhausted && limit - position <= MAX_LINE_BYTES) {
        refill();
      }
      if (position == limit) {
        return false;
      }
      line++;
      split();
    }
    return true;
  }

  private void refill() throws IOException {
    System.arraycopy(buffer, position, buffer, 0, limit - position);
    limit -= position;
    position = 0;
    try {
      limit += in.readNBytes(buffer, limit, buffer.length - limit);
    } catch (EOFException | ZipException e) {
      throw new IOException("its gzip data is damaged or cut short after line " + line, e);
    }
    exhausted = limit < buffer.length;
  }

  private void split() throws IOException {
    int i = position;
    while (i < limit && buffer[i] != '\n' && buffer[i] != '\r') {
      int start = i;
      while (i < limit && (buffer[i] & 0xFF) > ' ') {
        i++;
      }
      // Other control characters are part of a word, as they are for KenLM.
      while (i < limit && !isSeparator(buffer[i])) {
        i++;
      }
      if (i == start) {
        i++;
      } else if (fields < MAX_FIELDS) {
        starts[fields] = start;
        ends[fields++] = i;
      }
    }
    if (i - position >= MAX_LINE_BYTES) {
      throw error("it is longer than " + MAX_LINE_BYTES + " bytes");
    }
    lineStart = position;
    lineEnd = i;
    boolean crlf = i + 1 < limit && buffer[i] == '\r' && buffer[i + 1] == '\n';
    position = Math.min(limit, i + (crlf ? 2 : 1));
  }

  private static boolean isSeparator(byte character) {
    return character == ' ' || character == '\t' || character == '\n' || character == '\r';
  }

  long line() {
    return line;
  }

  int fields() {
    return fields;
  }

  /** Returns whether the file has ended, or the line starts a section. */
  boolean endsSection() {
    return fields == 0 || buffer[starts[0]] == '\\';
  }

  /** Returns the line without a byte-order mark, or the Ctrl-Z with which old tools end a file. */
  String text() {
    String text = fields == 0 ? "" : new String(buffer, lineStart, lineEnd - lineStart, UTF_8);
    return text.replace("\uFEFF", "").replace("\u001A", "").strip();
  }

  String word(int field) throws IOException {
    try {
      return Utf8.decode(ByteBuffer.wrap(buffer, starts[field], ends[field] - starts[field]), "");
    } catch (IOException _) {
      throw error("it is not valid UTF-8; convert the file to that encoding");
    }
  }

  int find(int field, NgramVocabulary vocabulary) {
    return vocabulary.find(buffer, starts[field], ends[field]);
  }

  /** Parses a logarithm, which may be minus infinity. */
  float number(int field, String what) throws IOException {
    int i = starts[field];
    int end = ends[field];
    boolean negative = buffer[i] == '-';
    long digits = 0;
    int count = 0;
    int point = -1;
    for (i += negative ? 1 : 0; i < end && count < EXACT_DIGITS; i++) {
      if (buffer[i] >= '0' && buffer[i] <= '9') {
        digits = 10 * digits + (buffer[i] - '0');
        count++;
      } else if (buffer[i] == '.' && point < 0) {
        point = count;
      } else {
        break;
      }
    }
    if (i == end && count > 0) {
      double value = digits / POWERS_OF_TEN[point < 0 ? 0 : count - point];
      return (float) (negative ? -value : value);
    }
    String text = word(field);
    if (NUMBER.matcher(text).matches() && Float.parseFloat(text) < Float.POSITIVE_INFINITY) {
      return Float.parseFloat(text);
    }
    if (LOG_ZERO.matcher(text).matches()) {
      return Float.NEGATIVE_INFINITY;
    }
    throw error("the %s is %s; expected a number".formatted(what, FileErrors.quote(text)));
  }

  IOException error(String problem) {
    return new IOException(line == 0 ? "it is empty" : "line " + line + ": " + problem);
  }

  IOException expected(String what) {
    String found = fields == 0 ? "the file ends" : "found " + FileErrors.quote(text());
    return error("expected " + what + ", but " + found);
  }
}
