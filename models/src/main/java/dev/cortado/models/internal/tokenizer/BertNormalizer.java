package dev.cortado.models.internal.tokenizer;

import dev.cortado.models.internal.config.Config;
import dev.cortado.models.internal.tokenizer.unicode.Unicode;

/** BERT's cleaning: control characters, spaces around Chinese characters, accents and case. */
record BertNormalizer(boolean clean, boolean chinese, boolean stripAccents, boolean lowercase)
    implements TextNormalizer {
  private static final NormalForm NFD = new NormalForm(false, false);

  static BertNormalizer of(Config part) {
    boolean lowercase = part.flag("lowercase", true);
    return new BertNormalizer(
        part.flag("clean_text", true),
        part.flag("handle_chinese_chars", true),
        part.flag("strip_accents", lowercase),
        lowercase);
  }

  @Override
  public AlignedText apply(AlignedText text) {
    AlignedText out = new AlignedText(text.size);
    boolean ascii = true;
    for (int i = 0; i < text.size; i++) {
      int point = text.points[i];
      ascii &= point < 0x80;
      if (point >= ' ' && point < 0x7F) {
        out.add(lowercase ? Unicode.toLowerCase(point) : point, text, i);
      } else if (chinese && isChinese(point)) {
        out.add(' ', text, i);
        out.add(point, text, i);
        out.add(' ', text, i);
      } else if (!clean) {
        out.add(point, text, i);
      } else if (!Unicode.isControl(point)) {
        out.add(Unicode.isWhitespace(point) ? ' ' : point, text, i);
      }
    }
    if (stripAccents && !ascii) {
      out = NFD.apply(out).filter(point -> !Unicode.isNonspacingMark(point));
    }
    return lowercase && !ascii ? Normalizers.lowercase(out) : out;
  }

  /** The blocks of ideographs. Extension E starts at 2B820, but the reference starts it here. */
  private static boolean isChinese(int point) {
    return (point >= 0x4E00 && point <= 0x9FFF)
        || (point >= 0x3400 && point <= 0x4DBF)
        || (point >= 0xF900 && point <= 0xFAFF)
        || (point >= 0x20000 && point <= 0x2A6DF)
        || (point >= 0x2A700 && point <= 0x2B81F)
        || (point >= 0x2B920 && point <= 0x2CEAF)
        || (point >= 0x2F800 && point <= 0x2FA1F);
  }
}
