package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.unicode.Graphemes;
import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.BitSet;

/**
 * SentencePiece's normalizer, whose rules come with the file: the size of a double-array trie over
 * UTF-8, the trie, and then the replacements, each ended by a zero byte.
 *
 * <p>As in the reference, a grapheme cluster of under six bytes is replaced whole by the rule of
 * its shortest prefix that has one, and any other text one character at a time.
 */
final class Precompiled implements TextNormalizer {
  private static final String KEY = "precompiled_charsmap";
  private static final int MAX_CLUSTER_BYTES = 5;

  private final int[] units;
  private final byte[] replacements;

  Precompiled(Config part) {
    ByteBuffer bytes;
    try {
      bytes = ByteBuffer.wrap(Base64.getDecoder().decode(part.string(KEY, "")));
    } catch (IllegalArgumentException e) {
      throw part.invalid(KEY, "Base64");
    }
    int size = bytes.remaining() < 4 ? 0 : bytes.order(ByteOrder.LITTLE_ENDIAN).getInt();
    if (size < 4 || size > bytes.remaining()) {
      throw part.invalid(KEY, "the rules of a SentencePiece model");
    }
    units = new int[size / 4];
    bytes.asIntBuffer().get(units);
    replacements = Arrays.copyOfRange(bytes.array(), 4 + size, bytes.limit());
  }

  @Override
  public AlignedText apply(AlignedText text) {
    int[] points = text.points;
    AlignedText out = new AlignedText(text.size);
    BitSet clusters = null;
    boolean changed = false;
    for (int i = 0, end; i < text.size; i = end) {
      end = i + 1;
      // Finding clusters is slow, and matters only where a short one would have a rule.
      if (end < text.size
          && mayJoin(points[i], points[end])
          && rule(points, i, Math.min(i + 3, text.size)) >= 0) {
        clusters = clusters == null ? Graphemes.boundaries(points, text.size) : clusters;
        int last = clusters.get(i) ? clusters.nextSetBit(end) : end;
        end = isShort(points, i, last) && rule(points, i, last) >= 0 ? last : end;
      }
      int rule = rule(points, i, end);
      if (rule < 0) {
        out.add(points[i], 1, 0);
      } else {
        replace(rule, end - i, out);
        changed = true;
      }
    }
    return changed ? out.alignByCounts(text) : text;
  }

  private static boolean mayJoin(int first, int second) {
    return (first == '\r' && second == '\n')
        || (Unicode.isExtending(second)
            && Utf8Bytes.length(first) + Utf8Bytes.length(second) <= MAX_CLUSTER_BYTES);
  }

  private static boolean isShort(int[] points, int from, int to) {
    int bytes = 0;
    for (int i = from; i < to; i++) {
      bytes += Utf8Bytes.length(points[i]);
    }
    return bytes <= MAX_CLUSTER_BYTES;
  }

  /** Adds a rule's replacement for {@code count} characters. */
  private void replace(int rule, int count, AlignedText out) {
    int end = rule;
    while (end < replacements.length && replacements[end] != 0) {
      end++;
    }
    String replacement = new String(replacements, rule, end - rule, StandardCharsets.UTF_8);
    int left = count;
    for (int i = 0; i < replacement.length(); i = replacement.offsetByCodePoints(i, 1)) {
      out.add(replacement.codePointAt(i), left-- > 0 ? 1 : 0, 0);
    }
    if (left > 0 && out.size > 0) {
      out.starts[out.size - 1] += left;
    }
  }

  /** Returns where the replacement of the shortest prefix starts, or -1. */
  private int rule(int[] points, int from, int to) {
    int node = offset(units[0]);
    for (int i = from; i < to && points[i] != 0; i++) {
      for (int b = 0; b < Utf8Bytes.length(points[i]); b++) {
        int label = Utf8Bytes.byteAt(points[i], b);
        int unit = unit(node ^ label);
        if ((unit & 0x800000FF) != label) {
          return -1;
        }
        node ^= label ^ offset(unit);
        if ((unit & 0x100) != 0) {
          return Math.min(unit(node) & Integer.MAX_VALUE, replacements.length);
        }
      }
    }
    return -1;
  }

  private int unit(int index) {
    return index < units.length ? units[index] : 0;
  }

  private static int offset(int unit) {
    return (unit >>> 10) << ((unit & 0x200) >> 6);
  }
}
