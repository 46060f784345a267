package dev.cortado.models.internal.tokenizer;

import java.text.Normalizer;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;

/** Finds the token of a language in Whisper's vocabulary, from its code or its English name. */
public final class WhisperLanguages {
  /** Names and codes that the JDK does not lead to Whisper's codes from. */
  private static final Map<String, String> ALIASES =
      Map.ofEntries(
          Map.entry("bengali", "bn"),
          Map.entry("cantonese", "yue"),
          Map.entry("castilian", "es"),
          Map.entry("fil", "tl"),
          Map.entry("filipino", "tl"),
          Map.entry("flemish", "nl"),
          Map.entry("haitian", "ht"),
          Map.entry("hawaiian", "haw"),
          Map.entry("javanese", "jw"),
          Map.entry("jv", "jw"),
          Map.entry("letzeburgesch", "lb"),
          Map.entry("mandarin", "zh"),
          Map.entry("moldavian", "ro"),
          Map.entry("moldovan", "ro"),
          Map.entry("myanmar", "my"),
          Map.entry("nb", "no"),
          Map.entry("nynorsk", "nn"),
          Map.entry("panjabi", "pa"),
          Map.entry("pushto", "ps"),
          Map.entry("sinhalese", "si"),
          Map.entry("valencian", "ca"));

  private WhisperLanguages() {}

  /** Returns {@code <|de|>} for "de", "de-AT", "German" or itself. A vocabulary may lack it. */
  public static String token(String language) {
    String name =
        plain(language)
            .replaceFirst("^<\\|(.*)\\|>$", "$1")
            .replaceFirst("^([a-z]{2,3})[-_].*", "$1");
    String code =
        ALIASES.containsKey(name) || name.length() < 3
            ? ALIASES.getOrDefault(name, name)
            : Arrays.stream(Locale.getISOLanguages())
                .map(Locale::of)
                .filter(locale -> plain(locale.getDisplayLanguage(Locale.ENGLISH)).equals(name))
                .map(Locale::getLanguage)
                .findFirst()
                .orElse(name);
    return "<|" + code + "|>";
  }

  private static String plain(String name) {
    String decomposed = Normalizer.normalize(name.strip(), Normalizer.Form.NFD);
    return decomposed.replaceAll("\\p{M}", "").toLowerCase(Locale.ROOT);
  }
}
