package dev.cortado.models.internal.tokenizer.unicode;

import java.text.Normalizer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The data of the normal forms. A character's decomposition never changes, so the JDK gives it for
 * each character that the reference knows.
 */
public final class NormalForms {
  // Bounded by the 17,000 characters that decompose.
  private static final Map<Integer, int[]> CANONICAL = new ConcurrentHashMap<>();
  private static final Map<Integer, int[]> COMPATIBLE = new ConcurrentHashMap<>();

  private NormalForms() {}

  /** Returns a character's full decomposition, which is shared, or null if it has none. */
  public static int @Nullable [] decomposition(int point, boolean compatibility) {
    if (point < 0xA0 || !PropertyTables.DECOMPOSABLE.get(point)) {
      return null;
    }
    return compatibility
        ? COMPATIBLE.computeIfAbsent(
            point, key -> normalize(Character.toString(key), Normalizer.Form.NFKD))
        : CANONICAL.computeIfAbsent(
            point, key -> normalize(Character.toString(key), Normalizer.Form.NFD));
  }

  public static int combiningClass(int point) {
    return point < 0x300 || !PropertyTables.COMBINING.get(point)
        ? 0
        : PropertyTables.COMBINING_CLASSES.getOrDefault(point, 0);
  }

  /** Returns the primary composite of two characters in canonical order, or -1. */
  public static int composite(int first, int second) {
    boolean jamo = second >= 0x1161 && second <= 0x11C2;
    if (!jamo && !Unicode.isMark(second)) {
      return -1;
    }
    int[] composed = normalize(new String(new int[] {first, second}, 0, 2), Normalizer.Form.NFC);
    return composed.length == 1 && PropertyTables.DECOMPOSABLE.get(composed[0]) ? composed[0] : -1;
  }

  private static int[] normalize(String text, Normalizer.Form form) {
    String normal = Normalizer.normalize(text, form);
    int[] points = new int[normal.codePointCount(0, normal.length())];
    for (int i = 0, at = 0; i < points.length; at += Character.charCount(points[i++])) {
      points[i] = normal.codePointAt(at);
    }
    return points;
  }
}
