package dev.cortado.models.internal.ngram;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

/** Writes the ARPA format, with enough digits to read the same numbers back. */
public final class ArpaWriter {
  private static final int BUFFER = 1 << 16;

  private ArpaWriter() {}

  /** Leaves the stream open. */
  public static void write(NgramTables model, OutputStream out, boolean gzip) throws IOException {
    if (gzip) {
      GZIPOutputStream compressed = new GZIPOutputStream(out, BUFFER);
      write(model, compressed, false);
      compressed.finish();
      return;
    }
    String[] words =
        IntStream.range(0, model.count(1)).mapToObj(model::word).toArray(String[]::new);
    StringBuilder text = new StringBuilder("\\data\\\n");
    for (int order = 1; order <= model.order(); order++) {
      text.append("ngram ").append(order).append('=').append(model.count(order)).append('\n');
    }
    for (int order = 1; order <= model.order(); order++) {
      text.append("\n\\").append(order).append("-grams:\n");
      NgramLevel level = model.levels[order - 1];
      for (int context = 0; context + 1 < level.starts.length; context++) {
        int end = level.starts[context + 1];
        String prefix = level.starts[context] < end ? spell(model, words, order - 1, context) : "";
        for (int i = level.starts[context]; i < end; i++) {
          append(level.probabilities[i], text).append('\t');
          text.append(prefix).append(words[level.words[i]]);
          if (level.backoff(i) != 0) {
            append(level.backoff(i), text.append('\t'));
          }
          if (text.append('\n').length() >= BUFFER) {
            out.write(text.toString().getBytes(UTF_8));
            text.setLength(0);
          }
        }
      }
    }
    out.write(text.append("\n\\end\\\n").toString().getBytes(UTF_8));
  }

  /** Returns the words of an n-gram, each followed by a space. */
  private static String spell(NgramTables model, String[] words, int order, int index) {
    if (order == 0) {
      return "";
    }
    NgramLevel level = model.levels[order - 1];
    return spell(model, words, order - 1, level.contextOf(index))
        + words[level.wordOf(index)]
        + ' ';
  }

  private static StringBuilder append(float number, StringBuilder text) {
    return number == Float.NEGATIVE_INFINITY ? text.append("-inf") : text.append(number);
  }
}
