package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.unicode.Unicode;
import java.util.List;

/** The table of normalizers, by their type in tokenizer.json, and the short ones. */
final class Normalizers {
  private static final List<String> TYPES =
      List.of(
          "BertNormalizer",
          "Lowercase",
          "NFC",
          "NFD",
          "NFKC",
          "NFKD",
          "Nmt",
          "Precompiled",
          "Prepend",
          "Replace",
          "Sequence",
          "Strip",
          "StripAccents");

  private Normalizers() {}

  static TextNormalizer of(Config part) {
    return switch (part.string("type")) {
      case "BertNormalizer" -> BertNormalizer.of(part);
      case "Lowercase" -> Normalizers::lowercase;
      case "NFC" -> new NormalForm(false, true);
      case "NFD" -> new NormalForm(false, false);
      case "NFKC" -> new NormalForm(true, true);
      case "NFKD" -> new NormalForm(true, false);
      case "Nmt" -> Normalizers::nmt;
      case "Precompiled" -> new Precompiled(part);
      case "Prepend" -> {
        String prefix = part.string("prepend");
        yield text -> prepend(text, prefix);
      }
      case "Replace" -> {
        Finder finder = Finder.of(part);
        int[] content = part.string("content").codePoints().toArray();
        yield text -> replace(text, finder, content);
      }
      case "Strip" -> {
        boolean left = part.flag("strip_left", true);
        boolean right = part.flag("strip_right", true);
        yield text -> strip(text, left, right);
      }
      case "StripAccents" -> text -> text.filter(point -> !Unicode.isMark(point));
      default -> throw part.unsupported("type", TYPES);
    };
  }

  /** Lowercases each character by itself, so a final sigma gets no form of its own. */
  static AlignedText lowercase(AlignedText text) {
    AlignedText lower = new AlignedText(text.size);
    for (int i = 0; i < text.size; i++) {
      lower.add(Unicode.toLowerCase(text.points[i]), text, i);
      // The one character whose lower case is two: a dotted capital I keeps its dot.
      if (text.points[i] == 0x130) {
        lower.add(0x307, text, i);
      }
    }
    return lower;
  }

  static AlignedText prepend(AlignedText text, String prefix) {
    if (text.size == 0) {
      return text;
    }
    AlignedText longer = new AlignedText(text.size + prefix.length());
    for (int i = 0; i < prefix.length(); i = prefix.offsetByCodePoints(i, 1)) {
      longer.add(prefix.codePointAt(i), text, 0);
    }
    longer.addAll(text, 0, text.size);
    return longer;
  }

  /** The new characters take the offsets of the last one that they replace. */
  static AlignedText replace(AlignedText text, Finder finder, int[] content) {
    Spans matches = new Spans();
    finder.find(text.points, 0, text.size, matches);
    if (matches.size() == 0 || text.size == 0) {
      return text;
    }
    AlignedText replaced = new AlignedText(text.size);
    int at = 0;
    for (int m = 0; m < matches.size(); m++) {
      replaced.addAll(text, at, matches.start(m));
      at = matches.end(m);
      for (int point : content) {
        replaced.add(
            point, text.starts[Math.max(at - 1, 0)], at > 0 ? text.ends[at - 1] : text.starts[0]);
      }
    }
    replaced.addAll(text, at, text.size);
    return replaced;
  }

  private static AlignedText strip(AlignedText text, boolean left, boolean right) {
    int from = 0;
    int to = text.size;
    while (left && from < to && Unicode.isWhitespace(text.points[from])) {
      from++;
    }
    while (right && from < to && Unicode.isWhitespace(text.points[to - 1])) {
      to--;
    }
    return text.slice(from, to);
  }

  /** SentencePiece's cleaning for translation: drops control characters, and unifies spaces. */
  private static AlignedText nmt(AlignedText text) {
    AlignedText clean = new AlignedText(text.size);
    for (int i = 0; i < text.size; i++) {
      int point = text.points[i];
      switch (point) {
        case '\t',
            '\n',
            '\f',
            '\r',
            0x1680,
            0x200B,
            0x200C,
            0x200D,
            0x200E,
            0x200F,
            0x2028,
            0x2029,
            0x2581,
            0xFEFF,
            0xFFFD ->
            clean.add(' ', text, i);
        case 0x7F, 0x8F, 0x9F -> {}
        default -> {
          if (point == 0 || point >= ' ') {
            clean.add(point, text, i);
          }
        }
      }
    }
    return clean;
  }
}
