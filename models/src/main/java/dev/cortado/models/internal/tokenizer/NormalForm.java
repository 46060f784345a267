package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.tokenizer.unicode.NormalForms;
import java.util.Arrays;

/**
 * The normal forms of Unicode's annex 15. The JDK's own would lose the offsets, and takes quadratic
 * time on a run of combining marks.
 */
record NormalForm(boolean compatibility, boolean composed) implements TextNormalizer {
  @Override
  public AlignedText apply(AlignedText text) {
    if (text.allBelow(compatibility ? 0xA0 : composed ? 0x300 : 0xC0)) {
      return text;
    }
    AlignedText out = new AlignedText(text.size + 8);
    for (int i = 0; i < text.size; i++) {
      int[] parts = NormalForms.decomposition(text.points[i], compatibility);
      out.add(parts == null ? text.points[i] : parts[0], 1, 0);
      for (int p = 1; parts != null && p < parts.length; p++) {
        out.add(parts[p], 0, 0);
      }
    }
    for (int start = 0, end; start < out.size; start = end + 1) {
      end = start;
      while (end < out.size && NormalForms.combiningClass(out.points[end]) != 0) {
        end++;
      }
      if (end - start > 1) {
        sortMarks(out, start, end);
      }
    }
    if (composed) {
      compose(out);
    }
    return out.alignByCounts(text);
  }

  /** Sorts by combining class, then position; each key carries its mark and count below those. */
  private static void sortMarks(AlignedText text, int from, int to) {
    long[] keys = new long[to - from];
    for (int i = from; i < to; i++) {
      long order = ((long) NormalForms.combiningClass(text.points[i]) << 31) | i;
      keys[i - from] = (order << 22) | ((long) text.points[i] << 1) | text.starts[i];
    }
    Arrays.sort(keys);
    for (int i = from; i < to; i++) {
      text.points[i] = (int) (keys[i - from] >> 1) & 0x1FFFFF;
      text.starts[i] = (int) keys[i - from] & 1;
    }
  }

  private static void compose(AlignedText text) {
    int size = 0;
    int starter = -1;
    int lastClass = -1;
    for (int i = 0; i < text.size; i++) {
      int point = text.points[i];
      int combiningClass = NormalForms.combiningClass(point);
      boolean blocked = starter < 0 || lastClass >= combiningClass;
      int composite = blocked ? -1 : NormalForms.composite(text.points[starter], point);
      if (composite >= 0) {
        text.points[starter] = composite;
        text.starts[starter] += text.starts[i];
      } else {
        starter = combiningClass == 0 ? size : starter;
        lastClass = combiningClass == 0 ? -1 : combiningClass;
        text.points[size] = point;
        text.starts[size++] = text.starts[i];
      }
    }
    text.size = size;
  }
}
