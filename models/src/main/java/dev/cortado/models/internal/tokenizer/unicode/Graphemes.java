package dev.cortado.models.internal.tokenizer.unicode;

import java.util.BitSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Extended grapheme clusters, as in Unicode's annex 29. */
public final class Graphemes {
  private static final Pattern CLUSTER = Pattern.compile("\\X");

  private Graphemes() {}

  /** Returns the indices at which clusters start, and {@code size}. */
  public static BitSet boundaries(int[] points, int size) {
    StringBuilder text = new StringBuilder(size);
    for (int i = 0; i < size; i++) {
      // The JDK takes an unassigned character for a control, which joins nothing.
      int standIn = Unicode.isExtending(points[i]) ? 0x300 : 'a';
      text.appendCodePoint(Character.isDefined(points[i]) ? points[i] : standIn);
    }
    BitSet boundaries = new BitSet();
    boundaries.set(0);
    Matcher cluster = CLUSTER.matcher(text);
    for (int index = 0; cluster.find(); boundaries.set(index)) {
      index += text.codePointCount(cluster.start(), cluster.end());
    }
    return boundaries;
  }
}
