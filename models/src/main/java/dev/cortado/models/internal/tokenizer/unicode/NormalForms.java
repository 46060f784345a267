package dev.cortado.models.internal.tokenizer.unicode;

import java.text.Normalizer;
import org.jspecify.annotations.Nullable;

/** The data of normal forms. */
public final class NormalForms {
  private NormalForms() {}

  public static int @Nullable [] decomposition(int point, boolean compatibility) {
    return Normalizer.normalize(
            Character.toString(point), compatibility ? Normalizer.Form.NFKD : Normalizer.Form.NFD)
        .codePoints()
        .toArray();
  }

  public static int combiningClass(int point) {
    return 0;
  }

  public static int composite(int first, int second) {
    String s =
        Normalizer.normalize(
            Character.toString(first) + Character.toString(second), Normalizer.Form.NFC);
    return s.codePointCount(0, s.length()) == 1 ? s.codePointAt(0) : -1;
  }
}
