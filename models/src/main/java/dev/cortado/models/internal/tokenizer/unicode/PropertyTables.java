package dev.cortado.models.internal.tokenizer.unicode;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;

/** The content of properties.txt, which is read at the first character outside ASCII. */
final class PropertyTables {
  private static final Map<String, String> LINES = read();

  static final BitSet ASSIGNED = set("assigned");
  static final BitSet CONTROL = set("control");
  static final BitSet DECOMPOSABLE = set("decomposable");
  static final BitSet EXTENDING = set("extending");
  static final BitSet MARK = set("mark");
  static final BitSet NONSPACING = set("nonspacing");
  static final BitSet NUMERIC = set("numeric");
  static final BitSet PUNCTUATION = set("punctuation");
  static final BitSet WORD = set("word");
  static final BitSet COMBINING = new BitSet();
  static final Map<Integer, Integer> COMBINING_CLASSES = map("combining", COMBINING);
  static final BitSet NEWER_UPPERCASE = new BitSet();
  static final Map<Integer, Integer> NEWER_LOWERCASE = map("lowercase", NEWER_UPPERCASE);

  private PropertyTables() {}

  private static Map<String, String> read() {
    Map<String, String> lines = new HashMap<>();
    try (InputStream in = PropertyTables.class.getResourceAsStream("properties.txt")) {
      byte[] ascii = Objects.requireNonNull(in).readAllBytes();
      for (String line : new String(ascii, StandardCharsets.ISO_8859_1).lines().toList()) {
        String[] parts = line.split(" ", 2);
        lines.put(parts[0], parts[1]);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return lines;
  }

  private static String[] items(String name) {
    return Objects.requireNonNull(LINES.get(name)).split(" ", -1);
  }

  private static BitSet set(String name) {
    BitSet set = new BitSet();
    for (String range : items(name)) {
      int dash = range.indexOf('-');
      int last = HexFormat.fromHexDigits(range, dash + 1, range.length());
      set.set(dash < 0 ? last : HexFormat.fromHexDigits(range, 0, dash), last + 1);
    }
    return set;
  }

  private static Map<Integer, Integer> map(String name, BitSet keys) {
    Map<Integer, Integer> map = new HashMap<>();
    for (String pair : items(name)) {
      int colon = pair.indexOf(':');
      int key = HexFormat.fromHexDigits(pair, 0, colon);
      map.put(key, HexFormat.fromHexDigits(pair, colon + 1, pair.length()));
      keys.set(key);
    }
    return Map.copyOf(map);
  }
}
